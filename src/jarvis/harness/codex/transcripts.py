"""Where Codex keeps its rollouts."""

from pathlib import Path

from jarvis.harness.accounts import distinct
from jarvis.harness.codex import config_dirs


def folders() -> list[Path]:
    return distinct([folder / name for folder in config_dirs() for name in ("sessions", "archived_sessions")])


def spawner_of(source: object) -> str | None:
    """Return the thread that started a subagent, given the `source` in its rollout."""
    match source:
        case {"subagent": {"thread_spawn": {"parent_thread_id": str(parent)}}}:
            return parent
    return None
