"""The Claude Code harness: its config folders, and the record of its parts."""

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
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser()


def config_dirs() -> list[Path]:
    return account_folders("claude", config_dir())


def config_dir_of(transcript: Path) -> Path | None:
    """Return the config folder that holds a transcript, if it lies where Claude Code puts them."""
    folders = transcript.parents
    if len(folders) > 2 and folders[1].name == "projects":
        return folders[2]
    return None


def _asks_for_trust(folder: str) -> bool:
    from jarvis.harness.claude import startup

    return startup.asks_for_trust(folder)


def _watcher() -> "WatcherFactory":
    from jarvis.harness.claude import watcher

    return watcher.create


def _installer() -> "type[Installer]":
    from jarvis.harness.claude import installer

    return installer.create


def _launch() -> "Launcher":
    from jarvis.harness.claude import launch

    return launch


def _transcripts() -> "TranscriptFolders":
    from jarvis.harness.claude import transcripts

    return transcripts


def _history() -> "type[Reader]":
    from jarvis.harness.claude import history

    return history.Reader


def _usage() -> "UsageReader":
    from jarvis.harness.claude import usage

    return usage


def _quota() -> "Source":
    from jarvis.harness.claude import quota

    return quota


def _runner() -> "Runner":
    from jarvis.harness.claude import runner

    return runner


def _login() -> "Login":
    from jarvis.harness.claude import login

    return login


def _sample() -> "SampleWriter":
    from jarvis.harness.claude import sample

    return sample


HARNESS = Harness(
    name="claude",
    title="Claude Code",
    config_dirs=config_dirs,
    project_config=(".claude",),
    routes=Routes(answer="its hook", reply="its plugin or tmux", interrupt="its plugin or tmux"),
    has_sandbox=True,
    takes_provider=True,
    asks_for_trust=_asks_for_trust,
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
