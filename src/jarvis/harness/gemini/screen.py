"""Gemini CLI's input box and dialogs, as they look in a terminal."""

import os
import re

from jarvis.harness.keystrokes import Dialog, inner_box, letters, shows_text
from jarvis.harness.model import Request
from jarvis.harness.tmux import Composer

_PROMPT = re.compile(r"│? ?[>*](?: (.*?))?│?")
_PLACEHOLDERS = ("Type your message or ", "Press 'Esc' for NORMAL mode.")
_HIDDEN = re.compile(r"\.\.\. (first |last )?\d+ (lines? )?hidden.*")
_DIFF_LINE = re.compile(r"\d+ [+-] (.*)")


def read_composer(lines: list[str], cursor: int) -> Composer:
    """Return what is in the input box, which is where the cursor is unless a dialog has taken its place."""
    for number in reversed(range(min(cursor + 1, len(lines)))):
        line = lines[number]
        prompt = _PROMPT.fullmatch(line.rstrip())
        if prompt:
            typed = (prompt[1] or "").strip()
            if number == cursor and (not typed or typed.startswith(_PLACEHOLDERS)):
                return "empty"
            return "draft"
        if line.strip() and not line.startswith(("   ", "│   ")):
            break
    return "absent"


def is_about(dialog: Dialog, request: Request) -> bool:
    """Return whether the dialog shows this request, whose memo is the kind of dialog that Gemini CLI named."""
    words = letters(" ".join(dialog.lines))
    framed = inner_box(dialog.lines)
    match request.memo:
        case "exec":
            return "Allowexecutionof" in words and _shows_command(framed, request.detail)
        case "edit":
            changes = filter(None, map(_DIFF_LINE.fullmatch, framed))
            known = letters(request.detail)
            names_the_file = letters(os.path.basename(request.paths[0])) in words
            return "Applythischange" in words and names_the_file and all(letters(each[1]) in known for each in changes)
        case "info":
            return "Doyouwanttoproceed" in words and letters(request.detail)[:200] in words
        case "mcp" | "ask_user":
            return letters(request.summary) in words
    return False


def _shows_command(lines: list[str], command: str) -> bool:
    """Return whether the lines are this command. Of one too long for the screen, its start or its end is left out."""
    start_hidden = bool(lines and _HIDDEN.fullmatch(lines[0]))
    end_hidden = bool(lines and _HIDDEN.fullmatch(lines[-1]))
    shown = lines[start_hidden : len(lines) - end_hidden]
    return shows_text(shown, command, start_hidden=start_hidden, end_hidden=end_hidden)
