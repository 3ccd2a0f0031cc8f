"""Opening a session in a terminal, with no daemon.

A harness's `launch` module holds `command(*, prompt=None, resume=None) -> list[str]`,
`is_open(session, cwd) -> bool`, `account(transcript) -> Variables`, which chooses the config folder that holds a
session, and `METERED`, the variables that would make it pay by the token in place of using its subscription.
"""

import os
from pathlib import Path

from msgspec import Struct

from jarvis.core.errors import InvalidError
from jarvis.core.home import Home
from jarvis.harness import offering, part
from jarvis.harness.windows import Variables, open_terminal


class Launch(Struct, frozen=True):
    command: list[str]
    cwd: str
    message: str
    variables: Variables = {}


def launch(command: list[str], cwd: str, here: bool, home: Home, variables: Variables | None = None) -> Launch:
    """With `here` nothing is opened: the caller runs the command in its own terminal. It blocks."""
    cwd = os.path.expanduser(cwd)
    if not os.path.isabs(cwd) or not os.path.isdir(cwd):
        raise InvalidError(f"{cwd!r} is not the full path of a folder.")
    return Launch(command, cwd, "" if here else open_terminal(command, cwd, home, variables), variables or {})


def as_before(harness: str, transcript: str | None, *, on_subscription: bool = False) -> Variables:
    """What makes a session resume under its own account, whatever environment Jarvis was started in."""
    if harness not in offering("launch"):
        return {}
    launcher = part(harness, "launch")
    account: Variables = launcher.account(Path(transcript)) if transcript else {}
    return account | dict.fromkeys(launcher.METERED if on_subscription else ())


def choosing(variable: str, folder: Path | None, usual: str) -> Variables:
    """The usual folder is chosen by naming none: naming it can move other files, such as the login."""
    if not folder:
        return {}
    is_usual = folder.resolve() == Path(usual).expanduser().resolve()
    named = os.environ.get(variable)
    if named and Path(named).expanduser().resolve() == folder.resolve():
        return {variable: named}
    return {variable: None if is_usual else str(folder)}
