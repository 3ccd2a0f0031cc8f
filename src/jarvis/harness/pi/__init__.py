"""The pi harness: its folders, and the record of its parts."""

import os
from pathlib import Path

from jarvis.harness.accounts import account_folders
from jarvis.harness.record import Harness


def config_dir() -> Path:
    """Return the config folder that this environment names."""
    return Path(os.environ.get("PI_CODING_AGENT_DIR") or "~/.pi/agent").expanduser()


def config_dirs() -> list[Path]:
    return account_folders("pi", config_dir())


HARNESS = Harness(
    name="pi",
    title="pi",
    config_dirs=config_dirs,
)
