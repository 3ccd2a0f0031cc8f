"""Codex."""

import os
from pathlib import Path

from jarvis.harness.accounts import account_folders


def config_dir() -> Path:
    return Path(os.environ.get("CODEX_HOME") or "~/.codex").expanduser()


def config_dirs() -> list[Path]:
    return account_folders("codex", config_dir())


def config_dir_of(rollout: Path) -> Path | None:
    return next((folder.parent for folder in rollout.parents if folder.name in ("sessions", "archived_sessions")), None)
