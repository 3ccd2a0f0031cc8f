"""The desktop that this process can reach."""

import contextlib
import os
import sys

from jarvis.core import commands
from jarvis.core.errors import JarvisError

_DISPLAYS = ("DISPLAY", "WAYLAND_DISPLAY")
_VARIABLES = (*_DISPLAYS, "XAUTHORITY")


def is_managed() -> bool:
    """By systemd, which starts the login service before there is a desktop, and may keep it into the next login."""
    return "MANAGERPID" in os.environ


def find_display() -> bool:
    """Return whether there is one, having taken on the one that systemd was last told of. It blocks."""
    if is_managed():
        with contextlib.suppress(JarvisError):
            lines = commands.run("systemctl", "--user", "show-environment").splitlines()
            _take_on(dict(line.partition("=")[::2] for line in lines))
    return sys.platform == "darwin" or any(map(os.environ.get, _DISPLAYS))


def _take_on(told: dict[str, str]) -> None:
    if not any(map(told.get, _DISPLAYS)):
        return
    for name in _VARIABLES:
        if name not in told:
            os.environ.pop(name, None)
        elif told[name] != os.environ.get(name):
            os.environ[name] = told[name].removeprefix("$'").removesuffix("'")  # as it quotes a path with a space


def is_wayland() -> bool:
    return bool(os.environ.get("WAYLAND_DISPLAY"))


def has_global_keys() -> bool:
    """A key that is taken through XWayland is heard only while another X11 window has the focus."""
    return sys.platform == "darwin" or (bool(os.environ.get("DISPLAY")) and not is_wayland())
