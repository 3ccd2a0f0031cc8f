"""The Copilot CLI harness: its folders, and the record of its parts."""

import os
import sys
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
    return Path(os.environ.get("COPILOT_HOME") or "~/.copilot").expanduser()


def config_dirs() -> list[Path]:
    return account_folders("copilot", config_dir())


def _asks_for_trust(folder: str) -> bool:
    from jarvis.harness.copilot import startup

    return startup.asks_for_trust(folder)


def _watcher() -> "WatcherFactory":
    from jarvis.harness.copilot import watcher

    return watcher.create


def _installer() -> "type[Installer]":
    from jarvis.harness.copilot import installer

    return installer.create


def _launch() -> "Launcher":
    from jarvis.harness.copilot import launch

    return launch


def _transcripts() -> "TranscriptFolders":
    from jarvis.harness.copilot import transcripts

    return transcripts


def _history() -> "type[Reader]":
    from jarvis.harness.copilot import history

    return history.Reader


def _usage() -> "UsageReader":
    from jarvis.harness.copilot import usage

    return usage


def _runner() -> "Runner":
    from jarvis.harness.copilot import runner

    return runner


def _login() -> "Login":
    from jarvis.harness.copilot import login

    return login


HARNESS = Harness(
    name="copilot",
    title="Copilot CLI",
    config_dirs=config_dirs,
    has_sandbox=sys.platform == "linux",  # only there can its shells be replaced
    routes=Routes(answer="its extension or tmux", reply="its extension or tmux", interrupt="its extension or tmux"),
    watched_on_demand=True,
    project_config=(
        ".copilot",
        ".github/hooks",
        ".github/extensions",
        ".github/copilot",
        ".github/mcp.json",
        ".github/lsp.json",
    ),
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
