"""Codex's input box, as it looks in a terminal. Used only to refuse an unsafe keystroke."""

import re

from jarvis.harness.tmux import Composer

_OPTION = re.compile(r"› \d+\. ")
# Where its words are faint, only the names of the keys are left of a dialog's last line.
_HINT = re.compile(r"[Ee]nter (to )?(confirm|select|submit|continue)|^ *\w*enter\S*esc")


def read_composer(lines: list[str], cursor: int) -> Composer:
    """Return what is in the input box, which starts at the last prompt mark and holds the cursor.

    In a dialog, that mark points at an option instead.
    """
    start = max((number for number, line in enumerate(lines) if line.startswith("›")), default=None)
    if start is None or cursor < start or _OPTION.match(lines[start]):
        return "absent"
    # Up to the cursor is what was typed, unless a dialog has left the cursor on its last line.
    below = lines[cursor + 1 :]
    if not "".join(below).strip():
        below = lines[start + 1 :]
    if any(map(_HINT.search, below)):
        return "absent"
    end = cursor + 1
    while end < len(lines) and lines[end].startswith("  ") and lines[end].strip():
        end += 1
    if "".join(lines[start:end])[1:].strip():
        return "draft"
    return "empty"
