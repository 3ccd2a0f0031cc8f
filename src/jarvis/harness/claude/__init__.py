"""Claude Code."""

import os
from pathlib import Path


def config_dir() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser()


def config_dir_of(transcript: Path) -> Path | None:
    folders = transcript.parents
    return folders[2] if len(folders) > 2 and folders[1].name == "projects" else None
