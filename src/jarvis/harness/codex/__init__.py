"""Codex."""

import os
from pathlib import Path


def config_dir() -> Path:
    return Path(os.environ.get("CODEX_HOME") or "~/.codex").expanduser()


def config_dir_of(rollout: Path) -> Path | None:
    return next((folder.parent for folder in rollout.parents if folder.name in ("sessions", "archived_sessions")), None)
