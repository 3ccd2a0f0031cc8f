"""Finds an agent that a dialog holds up as it starts. It has no session yet, so no watcher reports it."""

import contextlib
import os
import re
import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import psutil

from jarvis.core.commands import run
from jarvis.core.errors import JarvisError
from jarvis.core.processes import UNREADABLE, environment
from jarvis.harness import find, offering
from jarvis.harness.keystrokes import dialog_in, last_box
from jarvis.harness.model import Session
from jarvis.harness.record import Harness
from jarvis.harness.tmux import Pane, find_pane

START_VARIABLE = "JARVIS_START"

_CURSOR = re.compile(r"\s*[\u276f\u203a\u2192] (?=\S)")
_MARKS = "\u276f\u25cf "
_NUMBER = re.compile(r"^\d+\. ")
_AWAITS_ENTER = re.compile(r"enter (to )?(confirm|continue)|enter select", re.IGNORECASE)
_KEY_SECONDS = 5


class Dialog(NamedTuple):
    """What an agent asks. Without `options`, only its terminal can answer."""

    text: str
    options: tuple[str, ...] = ()
    selected: int = 0


def agent_asking_for_trust(sessions: Sequence[Session]) -> str | None:
    """Return the title of an agent that runs in a terminal, has no session, and does not trust its folder yet."""
    for harness, process, folder in _agents():
        with contextlib.suppress(*UNREADABLE, JarvisError):
            has_session = any(each.harness == harness.name and _is_in(each, process, folder) for each in sessions)
            if has_session or not harness.asks_for_trust:
                continue
            if harness.asks_for_trust(folder) and _has_terminal(process.pid):
                return harness.title
    return None


def agent_marked(mark: str) -> int | None:
    """Return the pid of the agent in a terminal that was started with this mark in its environment. It blocks."""
    for _, process, _ in _agents():
        with contextlib.suppress(*UNREADABLE, JarvisError):
            if environment(process.pid, START_VARIABLE).get(START_VARIABLE) == mark and _has_terminal(process.pid):
                return process.pid
    return None


def dialog_of(name: str, pid: int, folder: str) -> Dialog | None:
    """Return the dialog that an agent shows. Outside tmux, only the one about trust can be known. It blocks."""
    pane = find_pane(pid)
    if pane:
        return _dialog_in(pane)
    asks_for_trust = find(name).asks_for_trust
    if asks_for_trust and asks_for_trust(folder):
        return Dialog(f"Trust this folder?\n{folder}")
    return None


def choose(pid: int, asked: Dialog, option: int) -> None:
    """Pick an option. Enter is pressed only while that very dialog is seen with the cursor on it. It blocks."""
    pane = find_pane(pid)
    deadline = time.monotonic() + _KEY_SECONDS
    has_entered = False
    while pane and time.monotonic() < deadline:
        dialog = _dialog_in(pane)
        if not dialog or (dialog.text, dialog.options) != (asked.text, asked.options):
            if has_entered:
                return
            break
        if dialog.selected == option:
            has_entered = True
            key = "Enter"
        else:
            key = "Down" if dialog.selected < option else "Up"
        pane.tmux("send-keys", "-t", pane.id, key)
        time.sleep(1 if has_entered else 0.3)  # a dialog ignores keys for a moment after it opens
    raise JarvisError("The dialog has changed, or did not take the answer. Look at its terminal.")


def read_dialog(screen: str) -> Dialog | None:
    """Return the dialog on a screen: its text, and the options that line up with the cursor's."""
    lines = [line.rstrip() for line in screen.splitlines()]
    boxed = last_box(lines)
    numbered = dialog_in(boxed)
    if numbered:
        listed = [line for line in boxed[len(numbered.lines) :] if _NUMBER.search(line.lstrip(_MARKS))]
        selected = next((number for number, line in enumerate(listed) if line[0] in _MARKS), 0)
        return Dialog(_text_of([line.strip("│ ") for line in numbered.lines]), tuple(numbered.options), selected)
    if not any(map(_AWAITS_ENTER.search, lines)):
        return None
    cursors = [(number, found.end()) for number, found in enumerate(map(_CURSOR.match, lines)) if found]
    if not cursors:
        return Dialog(_text_of(lines))
    cursor, column = cursors[-1]
    first = cursor
    while first and lines[first - 1].startswith(" " * column):
        first -= 1
    last = cursor
    while last + 1 < len(lines) and lines[last + 1].startswith(" " * column):
        last += 1
    rows = [number for number in range(first, last + 1) if lines[number][column] != " "]
    options = tuple(_NUMBER.sub("", lines[number][column:]) for number in rows)
    return Dialog(_text_of(lines[:first]), options, rows.index(cursor))


def _text_of(lines: list[str]) -> str:
    """Return a dialog's words, without what the terminal showed above its top border."""
    borders = [number for number, line in enumerate(lines) if line.startswith("\u2500" * 10)]
    if borders:
        lines = lines[borders[0] :]
    return "\n".join(line.strip() for line in lines if re.search(r"\w", line))


def _dialog_in(pane: Pane) -> Dialog | None:
    try:
        return read_dialog(pane.tmux("capture-pane", "-p", "-t", pane.id))
    except JarvisError:  # the agent has exited
        return None


def _agents() -> Iterator[tuple[Harness, psutil.Process, str]]:
    """Yield each of this user's agent processes, with its harness and its folder."""
    harnesses = {name: find(name) for name in offering("watcher")}
    for process in psutil.process_iter():
        with contextlib.suppress(*UNREADABLE):
            programs = [os.path.basename(argument) for argument in process.cmdline()[:2]]  # a script is the second
            harness = next((harnesses[name] for name in programs if name in harnesses), None)
            if harness and environment(process.pid, "HOME").get("HOME") == os.environ.get("HOME"):
                yield harness, process, process.cwd()


def _has_terminal(pid: int) -> bool:
    """Ask `ps`, since psutil knows only the terminals that existed when it was first asked."""
    return not run("ps", "-o", "tty=", "-p", str(pid)).strip().startswith("?")


def _is_in(session: Session, process: psutil.Process, folder: str) -> bool:
    return session.pid == process.pid or os.path.realpath(session.cwd or "/") == folder
