"""Opening a session in a terminal, with no daemon."""

import os
from pathlib import Path
from typing import Protocol

from msgspec import Struct

from jarvis.core.errors import InvalidError
from jarvis.core.home import Home
from jarvis.core.reading import real_path
from jarvis.harness import find
from jarvis.harness.windows import Variables, open_terminal


class Launcher(Protocol):
    """What a harness's `launch` module holds."""

    @property
    def METERED(self) -> tuple[str, ...]:  # noqa: N802
        """The variables that would make it pay by the token instead of using its subscription."""

    def command(self, *, prompt: str | None = None, resume: str | None = None) -> list[str]:
        """Return the command that opens a session in a terminal."""

    def is_open(self, session: str, cwd: str) -> bool:
        """Return whether a terminal still shows this session."""

    def account(self, transcript: Path) -> Variables:
        """Return the variables that choose the config folder which holds this transcript."""


def launcher_of(harness: str) -> Launcher:
    record = find(harness)
    return record.load(record.launch, "resume the sessions of")


class Launch(Struct, frozen=True):
    command: list[str]
    cwd: str
    message: str
    variables: Variables = {}


def launch(command: list[str], cwd: str, here: bool, home: Home, variables: Variables | None = None) -> Launch:
    """Open a terminal that runs the command, which blocks. With `here`, the caller runs it in its own instead."""
    cwd = os.path.expanduser(cwd)
    if not os.path.isabs(cwd) or not os.path.isdir(cwd):
        raise InvalidError(f"{cwd!r} is not the full path of a folder.")
    message = ""
    if not here:
        message = open_terminal(command, cwd, home, variables)
    return Launch(command, cwd, message, variables or {})


def as_before(harness: str, transcript: str | None, *, on_subscription: bool = False) -> Variables:
    """Return the variables that resume a session under its own account, whatever Jarvis's environment is."""
    variables: Variables = {}
    if not find(harness).has("launch"):
        return variables
    launcher = launcher_of(harness)
    if transcript:
        variables |= launcher.account(Path(transcript))
    if on_subscription:
        variables |= dict.fromkeys(launcher.METERED)
    return variables


def choosing(variable: str, folder: Path | None, usual: str) -> Variables:
    """Return the change to `variable` that makes a harness use this config folder.

    The usual folder is chosen by unsetting the variable, because naming it can move other files, such as the login.
    """
    if not folder:
        return {}
    real = real_path(folder)
    named = os.environ.get(variable)
    if named and real_path(os.path.expanduser(named)) == real:
        return {variable: named}
    if real == real_path(os.path.expanduser(usual)):
        return {variable: None}
    return {variable: str(folder)}


def folder_above(transcript: Path, name: str) -> Path | None:
    """Return the folder that holds the nearest one of this name above a transcript."""
    for folder in transcript.parents:
        if folder.name == name:
            return folder.parent
    return None
