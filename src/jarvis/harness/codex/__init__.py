"""The Codex harness: its config folders, and the record of its parts."""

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
    from jarvis.harness.quota import Source
    from jarvis.harness.runner import Runner
    from jarvis.harness.sample import SampleWriter
    from jarvis.harness.transcripts import TranscriptFolders
    from jarvis.harness.usage import UsageReader
    from jarvis.harness.watcher import WatcherFactory


def config_dir() -> Path:
    """Return the config folder that this environment names."""
    return Path(os.environ.get("CODEX_HOME") or "~/.codex").expanduser()


def config_dirs() -> list[Path]:
    return account_folders("codex", config_dir())


def config_dir_of(rollout: Path) -> Path | None:
    """Return the config folder that holds a rollout, if it lies where Codex puts them."""
    return next((folder.parent for folder in rollout.parents if folder.name in ("sessions", "archived_sessions")), None)


def _asks_for_trust(folder: str) -> bool:
    from jarvis.harness.codex import startup

    return startup.asks_for_trust(folder)


def _watcher() -> "WatcherFactory":
    from jarvis.harness.codex import watcher

    return watcher.create


def _installer() -> "type[Installer]":
    from jarvis.harness.codex import installer

    return installer.create


def _launch() -> "Launcher":
    from jarvis.harness.codex import launch

    return launch


def _transcripts() -> "TranscriptFolders":
    from jarvis.harness.codex import transcripts

    return transcripts


def _history() -> "type[Reader]":
    from jarvis.harness.codex import history

    return history.Reader


def _usage() -> "UsageReader":
    from jarvis.harness.codex import usage

    return usage


def _quota() -> "Source":
    from jarvis.harness.codex import quota

    return quota


def _runner() -> "Runner":
    from jarvis.harness.codex import runner

    return runner


def _login() -> "Login":
    from jarvis.harness.codex import login

    return login


def _sample() -> "SampleWriter":
    from jarvis.harness.codex import sample

    return sample


HARNESS = Harness(
    name="codex",
    title="Codex",
    config_dirs=config_dirs,
    project_config=(".codex",),
    routes=Routes(answer="its daemon", reply="its daemon or tmux", interrupt="its daemon or tmux"),
    has_sandbox=True,
    takes_provider=True,
    asks_for_trust=_asks_for_trust,
    resuming_a_run=("--sandbox", "workspace-write"),  # the run's permission profile no longer exists
    watcher=_watcher,
    installer=_installer,
    launch=_launch,
    transcripts=_transcripts,
    history=_history,
    usage=_usage,
    quota=_quota,
    runner=_runner,
    login=_login,
    sample=_sample,
)
