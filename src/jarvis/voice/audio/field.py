"""Typing into whichever field has the focus."""

import sys

from jarvis.core import commands
from jarvis.core.display import find_display, is_wayland
from jarvis.core.errors import JarvisError

_MAC_CHARACTERS = 10  # one key event carries at most 20 UTF-16 units


def one_line(text: str) -> str:
    """Return the text with no Enter, Tab or Escape in it."""
    return " ".join(_printable(text).split())


def _printable(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)


def type_text(text: str) -> None:
    line = _printable(text)  # a piece of a sentence keeps the spaces at its ends
    timeout = 10 + len(line) / 20
    if sys.platform == "darwin":
        _type_on_macos(line)
    elif not find_display():
        raise JarvisError("The daemon has no display to type on. Start it from your desktop, or name a session.")
    elif is_wayland():
        commands.run("wtype", "-", stdin=line, timeout=timeout)
    else:
        commands.run("xdotool", "type", "--clearmodifiers", "--file", "-", stdin=line, timeout=timeout)


def _type_on_macos(line: str) -> None:
    import Quartz

    if not Quartz.CGRequestPostEventAccess():
        raise JarvisError("Typing needs the Accessibility permission, in System Settings, Privacy & Security.")
    for start in range(0, len(line), _MAC_CHARACTERS):
        piece = line[start : start + _MAC_CHARACTERS]
        for down in (True, False):
            event = Quartz.CGEventCreateKeyboardEvent(None, 0, down)
            Quartz.CGEventSetFlags(event, 0)
            Quartz.CGEventKeyboardSetUnicodeString(event, len(piece.encode("utf-16-le")) // 2, piece)
            Quartz.CGEventPost(Quartz.kCGHIDEventTap, event)
