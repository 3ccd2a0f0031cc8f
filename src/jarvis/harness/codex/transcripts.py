"""Where Codex keeps its rollouts."""

from pathlib import Path

from jarvis.harness.codex import config_dir


def folders() -> list[Path]:
    return [config_dir() / "sessions", config_dir() / "archived_sessions"]
