"""The Gemini CLI harness: its folders, and the record of its parts."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from jarvis.harness.accounts import account_folders
from jarvis.harness.record import Harness

if TYPE_CHECKING:
    from jarvis.harness.launch import Launcher


def config_dir() -> Path:
    """Return the config folder that this environment names."""
    return Path(os.environ.get("GEMINI_CLI_HOME") or "~", ".gemini").expanduser()


def config_dirs() -> list[Path]:
    return account_folders("gemini", config_dir())


def _launch() -> "Launcher":
    from jarvis.harness.gemini import launch

    return launch


HARNESS = Harness(
    name="gemini",
    title="Gemini CLI",
    config_dirs=config_dirs,
    launch=_launch,
)
