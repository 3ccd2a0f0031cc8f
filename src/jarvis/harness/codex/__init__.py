"""Codex."""

import os
from pathlib import Path


def config_dir() -> Path:
    return Path(os.environ.get("CODEX_HOME") or "~/.codex").expanduser()
