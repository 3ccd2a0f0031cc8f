"""Opening a session in a terminal, with no daemon.

A harness's `launch` module holds `command(*, prompt=None, resume=None) -> list[str]` and
`is_open(session, cwd) -> bool`.
"""

import os

from msgspec import Struct

from jarvis.core.errors import InvalidError
from jarvis.core.home import Home
from jarvis.harness.windows import open_terminal


class Launch(Struct, frozen=True):
    command: list[str]
    cwd: str
    message: str


def launch(command: list[str], cwd: str, here: bool, home: Home) -> Launch:
    """With `here` nothing is opened: the caller runs the command in its own terminal. It blocks."""
    cwd = os.path.expanduser(cwd)
    if not os.path.isabs(cwd) or not os.path.isdir(cwd):
        raise InvalidError(f"{cwd!r} is not the full path of a folder.")
    return Launch(command, cwd, "" if here else open_terminal(command, cwd, home))
