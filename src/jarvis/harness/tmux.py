"""Finding a process's tmux pane, and typing into it without hitting anything else."""

import asyncio
import contextlib
import functools
import re
import secrets
import shutil
import time
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

import psutil

from jarvis.core.commands import run
from jarvis.core.errors import JarvisError
from jarvis.core.processes import environment
from jarvis.harness.model import Session
from jarvis.harness.watcher import NotNowError, Send

Composer = Literal["empty", "draft", "absent"]
ReadComposer = Callable[[list[str], int], Composer]
"""Given the lines of a screen, less their faint text, and the cursor's line: what is in the input box?"""

# Claude Code marks a paste of over 800 characters or 3 lines as pasted content, rather than the user's own words.
_PIECE = re.compile(r"(?:[^\n]{0,240}\n){1,2}|[^\n]{1,240}")
_STYLE = re.compile(r"\x1b\[([\d;:]*)m|\x1b\][^\x1b\x07]*(?:\x07|\x1b\\)")
_EXTENDED_COLOUR = re.compile(r"\b[345]8;(?:5;\d+|2;\d+;\d+;\d+)")
_NOT_A_LETTER = re.compile(r"\W+")
_OPTION = re.compile(r"\W*\d+\. ")
_OWN_LETTERS = 60  # too many for a dialog to show by chance
_PASTE_SECONDS = 3

AFTER_PASTE_SECONDS = 0.15
"""An Enter that comes sooner after a paste has shown is taken as part of it."""


class Pane(NamedTuple):
    socket: str
    id: str
    pid: int
    """The process that is expected to read this pane's keys."""

    def tmux(self, *arguments: str, stdin: str = "") -> str:
        return run("tmux", "-u", "-S", self.socket, *arguments, stdin=stdin)


@functools.lru_cache(maxsize=1024)
def server_of(pid: int) -> str | None:
    """Return the socket of the tmux server that a process says it runs under. `find_pane` checks the claim."""
    claim = environment(pid, "TMUX").get("TMUX")
    if not claim or not shutil.which("tmux"):
        return None
    return claim.rsplit(",", 2)[0]


def find_pane(pid: int) -> Pane | None:
    """Return the pane that a process runs in.

    It is found by its terminal device, as a pane id in the environment may be inherited or reused after a restart.
    """
    with contextlib.suppress(JarvisError, psutil.Error):
        socket = server_of(pid)
        if not socket:
            return None
        device = terminal_of(pid)
        for line in run("tmux", "-S", socket, "list-panes", "-aF", "#{pane_tty} #{pane_id}").splitlines():
            if device and line.startswith(f"{device} "):
                return Pane(socket, line.split()[1], pid)
    return None


def terminal_of(pid: int) -> str | None:
    """Return a process's terminal device. It asks `ps`, because psutil knows only the devices that it first saw."""
    with contextlib.suppress(JarvisError):
        name = run("ps", "-o", "tty=", "-p", str(pid)).strip()
        if not name.startswith("?"):
            return f"/dev/{name}"
    return None


class Keyboard:
    """Types into an agent's pane. Each key is sent only after checking that the agent's input box will get it."""

    def __init__(self, pid: int | None, read_composer: ReadComposer) -> None:
        pane = find_pane(pid) if pid else None
        if not pane:
            raise JarvisError("The session is not in the tmux pane that it named, so nothing was typed.")
        self._pane = pane
        self._read_composer = read_composer

    def check_empty(self) -> None:
        """Raise NotNowError unless the input box is showing and empty."""
        composer = self._composer()
        if composer == "draft":
            raise NotNowError("a draft is in the input box")
        if composer == "absent":
            raise NotNowError("a dialog is open")

    def submit(self, text: str) -> None:
        self.check_empty()
        for piece in _PIECE.findall(text):
            if self._composer(text) == "absent":
                raise JarvisError("A dialog opened during typing. Enter was not pressed.")
            self.paste(piece)
        deadline = time.monotonic() + _PASTE_SECONDS
        while self._composer(text) == "empty" and time.monotonic() < deadline:
            time.sleep(0.05)
        time.sleep(AFTER_PASTE_SECONDS)
        if self._composer(text) != "draft":
            raise JarvisError("The text did not show in the input box. Enter was not pressed.")
        self.press("Enter")

    def escape(self) -> None:
        self._capture()
        self.press("Escape")

    def lines(self) -> list[str]:
        """Return the lines of the screen, or raise NotNowError if keys would not reach the agent."""
        return _STYLE.sub("", self._capture()[0]).split("\n")

    def press(self, key: str) -> None:
        """Send a key. The caller has just read the screen."""
        self._pane.tmux("send-keys", "-t", self._pane.id, key)

    def paste(self, text: str) -> None:
        """Paste a text. The caller has just read the screen."""
        buffer = f"jarvis-{secrets.token_hex(4)}"
        paste = ("paste-buffer", "-dp", "-b", buffer, "-t", self._pane.id)
        self._pane.tmux("load-buffer", "-b", buffer, "-", ";", *paste, stdin=text)

    def _composer(self, typed: str = "") -> Composer:
        try:
            screen, cursor = self._capture()
        except NotNowError:
            return "absent"
        lines = "".join(_without_faint(screen)).split("\n")
        composer = self._read_composer(lines, cursor)
        if composer == "absent" and is_typing(lines, cursor, typed):
            return "draft"
        return composer

    def _capture(self) -> tuple[str, int]:
        """Return the styled screen and the cursor's line, or raise NotNowError if keys would not reach the agent."""
        pane = self._pane
        group, foreground, state = run("ps", "-o", "pgid=", "-o", "tpgid=", "-o", "stat=", "-p", str(pane.pid)).split()
        if group != foreground or state.startswith(("T", "Z")):
            raise NotNowError("another program has the terminal")
        about = "#{pane_in_mode} #{pane_synchronized} #{cursor_y}"
        output = pane.tmux("display", "-pt", pane.id, about, ";", "capture-pane", "-pet", pane.id)
        first, _, screen = output.partition("\n")
        in_mode, synchronized, cursor = first.split()
        if in_mode != "0" or synchronized != "0":
            raise NotNowError("the pane is in copy mode, or shares its keys with other panes")
        return screen, int(cursor)


def is_typing(lines: list[str], cursor: int, typed: str) -> bool:
    """Return whether the cursor follows our own text. An input box that has scrolled no longer looks like one."""
    before = _NOT_A_LETTER.sub("", "".join(lines[: cursor + 1]))[-_OWN_LETTERS:]
    is_ours = len(before) == _OWN_LETTERS and before in _NOT_A_LETTER.sub("", typed)
    return is_ours and not any(map(_OPTION.match, lines[cursor + 1 :]))


async def prepare(session: Session, read_composer: ReadComposer, text: str) -> Send:
    keyboard = await asyncio.to_thread(Keyboard, session.pid, read_composer)
    await asyncio.to_thread(keyboard.check_empty)
    return lambda: asyncio.to_thread(keyboard.submit, text)


async def type_command(session: Session, read_composer: ReadComposer, name: str, arguments: str) -> str:
    send = await prepare(session, read_composer, f"/{name} {arguments}".strip() + " ")
    await send()
    return f"/{name} was typed into the terminal."


def _without_faint(screen: str) -> Iterator[str]:
    """Yield the screen's text without its faint parts, such as the hint in an empty input box."""
    faint = False
    position = 0
    for style in _STYLE.finditer(screen + "\x1b[m"):
        text = screen[position : style.start()]
        if faint:
            yield "\n" * text.count("\n")
        else:
            yield text
        position = style.end()
        if style[1] is not None:
            for code in _EXTENDED_COLOUR.sub("39", style[1]).split(";"):
                if code == "2":
                    faint = True
                elif code in ("", "0", "22"):
                    faint = False
