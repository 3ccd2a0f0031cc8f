"""Copilot CLI's input box and dialogs, as they look in a terminal."""

import re

from jarvis.harness.copilot.requests import memo_of
from jarvis.harness.keystrokes import Dialog, inner_box, last_box, letters, shows_text
from jarvis.harness.model import Request
from jarvis.harness.tmux import Composer

_PROMPT = "\u276f"
_DIFF_LINE = re.compile(r"\d+ [+-] (.*)")


def read_composer(lines: list[str], cursor: int) -> Composer:
    """Return what is in the input box, which holds the cursor. No other prompt sign stands at the left edge."""
    for number in reversed(range(min(cursor + 1, len(lines)))):
        line = lines[number].rstrip()
        if line.startswith(_PROMPT):
            below = "".join(lines[number + 1 : number + 2]).strip(" ─")
            if line == _PROMPT and number == cursor and not below:
                return "empty"
            return "draft"
        if line and not line.startswith("  "):
            break
    return "absent"


def is_on_last_option(lines: list[str], dialog: Dialog) -> bool:
    cursor = f"{_PROMPT} {max(dialog.options.values())}. "
    return any(line.startswith(cursor) for line in last_box(lines)[len(dialog.lines) :])


def is_about(dialog: Dialog, request: Request) -> bool:
    """Return whether the dialog shows this request."""
    words = letters(" ".join(dialog.lines))
    memo = memo_of(request)
    match memo.kind:
        case "commands":
            return words.endswith("Doyouwanttorunthiscommand") and shows_text(inner_box(dialog.lines), memo.subject)
        case "path":
            return "Allowpathaccess" in words and shows_text(inner_box(dialog.lines), memo.subject)
        case "write":
            changes = filter(None, map(_DIFF_LINE.fullmatch, dialog.lines))
            known = letters(request.detail)
            return words.endswith(letters(memo.subject)) and all(letters(each[1]) in known for each in changes)
    return False
