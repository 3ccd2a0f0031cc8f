"""Codex's input box, as it looks in a terminal. Used only to refuse an unsafe keystroke."""

import re

from jarvis.harness.tmux import Composer

_DIALOG = re.compile(r"^› \d+\. |[Ee]nter (to )?(confirm|select|submit|continue)")


def read_composer(lines: list[str], cursor: int) -> Composer:
    """The box starts at the last prompt mark, and holds the cursor. In a dialog, that mark points at an option."""
    start = max((number for number, line in enumerate(lines) if line.startswith("›")), default=None)
    if start is None or cursor < start or any(map(_DIALOG.search, lines[start:])):
        return "absent"
    end = next(
        (n for n in range(cursor + 1, len(lines)) if not lines[n].startswith("  ") or not lines[n].strip()), None
    )
    return "draft" if "".join(lines[start:end])[1:].strip() else "empty"
