"""The pi harness: its folders, and the record of its parts."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from jarvis.harness.accounts import account_folders
from jarvis.harness.record import Harness, Routes

if TYPE_CHECKING:
    from jarvis.harness.history import Reader
    from jarvis.harness.installer import Installer
    from jarvis.harness.launch import Launcher
    from jarvis.harness.login import Login
    from jarvis.harness.runner import Runner
    from jarvis.harness.transcripts import TranscriptFolders
    from jarvis.harness.usage import UsageReader
    from jarvis.harness.watcher import WatcherFactory


def config_dir() -> Path:
    """Return the config folder that this environment names."""
    return Path(os.environ.get("PI_CODING_AGENT_DIR") or "~/.pi/agent").expanduser()


def config_dirs() -> list[Path]:
    return account_folders("pi", config_dir())


def _asks_for_trust(folder: str) -> bool:
    from jarvis.harness.pi import startup

    return startup.asks_for_trust(folder)


def _watcher() -> "WatcherFactory":
    from jarvis.harness.pi import watcher

    return watcher.create


def _installer() -> "type[Installer]":
    from jarvis.harness.pi import installer

    return installer.create


def _launch() -> "Launcher":
    from jarvis.harness.pi import launch

    return launch


def _transcripts() -> "TranscriptFolders":
    from jarvis.harness.pi import transcripts

    return transcripts


def _history() -> "type[Reader]":
    from jarvis.harness.pi import history

    return history.Reader


def _usage() -> "UsageReader":
    from jarvis.harness.pi import usage

    return usage


def _runner() -> "Runner":
    from jarvis.harness.pi import runner

    return runner


def _login() -> "Login":
    from jarvis.harness.pi import login

    return login


HARNESS = Harness(
    name="pi",
    title="pi",
    config_dirs=config_dirs,
    has_sandbox=True,
    routes=Routes(reply="its extension", interrupt="its extension"),
    watched_on_demand=True,
    project_config=(".pi",),
    asks_for_trust=_asks_for_trust,
    watcher=_watcher,
    installer=_installer,
    launch=_launch,
    transcripts=_transcripts,
    history=_history,
    usage=_usage,
    runner=_runner,
    login=_login,
)
