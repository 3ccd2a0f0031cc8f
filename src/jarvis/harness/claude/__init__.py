"""Claude Code."""

import os
from pathlib import Path

from jarvis.harness.accounts import account_folders


def config_dir() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser()


def config_dirs() -> list[Path]:
    return account_folders("claude", config_dir())


def config_dir_of(transcript: Path) -> Path | None:
    folders = transcript.parents
    return folders[2] if len(folders) > 2 and folders[1].name == "projects" else None
