"""The Copilot CLI harness: its folders, and the record of its parts."""

import os
from pathlib import Path

from jarvis.harness.accounts import account_folders
from jarvis.harness.record import Harness


def config_dir() -> Path:
    """Return the config folder that this environment names."""
    return Path(os.environ.get("COPILOT_HOME") or "~/.copilot").expanduser()


def config_dirs() -> list[Path]:
    return account_folders("copilot", config_dir())


HARNESS = Harness(
    name="copilot",
    title="Copilot CLI",
    config_dirs=config_dirs,
)
