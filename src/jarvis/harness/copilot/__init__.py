"""The Copilot CLI harness: its folders, and the record of its parts."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from jarvis.harness.accounts import account_folders
from jarvis.harness.record import Harness

if TYPE_CHECKING:
    from jarvis.harness.launch import Launcher


def config_dir() -> Path:
    """Return the config folder that this environment names."""
    return Path(os.environ.get("COPILOT_HOME") or "~/.copilot").expanduser()


def config_dirs() -> list[Path]:
    return account_folders("copilot", config_dir())


def _launch() -> "Launcher":
    from jarvis.harness.copilot import launch

    return launch


HARNESS = Harness(
    name="copilot",
    title="Copilot CLI",
    config_dirs=config_dirs,
    launch=_launch,
)
