"""The OpenCode harness: its folders, and the record of its parts."""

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
    return Path(os.environ.get("XDG_CONFIG_HOME") or "~/.config", "opencode").expanduser()


def data_dir() -> Path:
    """Return the folder that holds its logins and its database."""
    return Path(os.environ.get("XDG_DATA_HOME") or "~/.local/share", "opencode").expanduser()


def config_dirs() -> list[Path]:
    return [*account_folders("opencode", config_dir()), data_dir()]


def _watcher() -> "WatcherFactory":
    from jarvis.harness.opencode import watcher

    return watcher.create


def _installer() -> "type[Installer]":
    from jarvis.harness.opencode import installer

    return installer.create


def _launch() -> "Launcher":
    from jarvis.harness.opencode import launch

    return launch


def _transcripts() -> "TranscriptFolders":
    from jarvis.harness.opencode import transcripts

    return transcripts


def _history() -> "type[Reader]":
    from jarvis.harness.opencode import history

    return history.Reader


def _usage() -> "UsageReader":
    from jarvis.harness.opencode import usage

    return usage


def _runner() -> "Runner":
    from jarvis.harness.opencode import runner

    return runner


def _login() -> "Login":
    from jarvis.harness.opencode import login

    return login


HARNESS = Harness(
    name="opencode",
    title="OpenCode",
    config_dirs=config_dirs,
    has_sandbox=True,
    routes=Routes(answer="its plugin", reply="its plugin", interrupt="its plugin"),
    watched_on_demand=True,
    project_config=(".opencode", "opencode.json", "opencode.jsonc"),
    watcher=_watcher,
    installer=_installer,
    launch=_launch,
    transcripts=_transcripts,
    history=_history,
    usage=_usage,
    runner=_runner,
    login=_login,
)
