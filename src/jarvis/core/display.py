"""The desktop that this process can reach."""

import contextlib
import os
import sys

from jarvis.core import commands
from jarvis.core.errors import JarvisError

_DISPLAYS = ("DISPLAY", "WAYLAND_DISPLAY")
_VARIABLES = (*_DISPLAYS, "XAUTHORITY")


def is_managed() -> bool:
    """Return whether systemd started this process. It does so before there is a desktop, and across logins."""
    return "MANAGERPID" in os.environ


def find_display() -> bool:
    """Return whether there is a display, after adopting the one that systemd was last told of. It blocks."""
    if is_managed():
        with contextlib.suppress(JarvisError):
            lines = commands.run("systemctl", "--user", "show-environment").splitlines()
            _adopt_display(dict(line.partition("=")[::2] for line in lines))
    return sys.platform == "darwin" or any(map(os.environ.get, _DISPLAYS))


def _adopt_display(variables: dict[str, str]) -> None:
    if not any(map(variables.get, _DISPLAYS)):
        return
    for name in _VARIABLES:
        if name not in variables:
            os.environ.pop(name, None)
        elif variables[name] != os.environ.get(name):
            os.environ[name] = (
                variables[name].removeprefix("$'").removesuffix("'")
            )  # systemd quotes a path with a space


def is_wayland() -> bool:
    return bool(os.environ.get("WAYLAND_DISPLAY"))


def has_global_keys() -> bool:
    """Return whether global hotkeys work. Under XWayland a key is heard only while an X11 window has the focus."""
    return sys.platform == "darwin" or (bool(os.environ.get("DISPLAY")) and not is_wayland())
