"""Steers a harness that has no other route, by typing into its tmux pane.

A key goes to a dialog only while the screen shows that it is about the very request that was answered.
"""

import asyncio
import re
import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import takewhile
from typing import ClassVar, NamedTuple

from jarvis.core.errors import JarvisError, NotFoundError
from jarvis.harness import tmux
from jarvis.harness.model import TEXT_GUARD, Abilities, Ability, Answer, Request, Session
from jarvis.harness.watcher import HEADLESS, NotNowError, Send, Watcher

_OPTION = re.compile(r"\W*(\d)\. +(\S.*)")
_WAIT_SECONDS = 5
_SETTLE_SECONDS = 0.1


class Dialog(NamedTuple):
    """A dialog with numbered options, as the screen shows it."""

    lines: list[str]
    """What stands above the options."""
    options: dict[str, str]
    """The key of each option, by its label."""

    def key_of(self, start: str) -> str:
        """Return the key of the first option whose label starts like this."""
        for label, key in self.options.items():
            if label.startswith(start):
                return key
        raise JarvisError("The dialog does not offer that, so nothing was typed. Answer in its terminal.")


class KeystrokeWatcher(Watcher, ABC):
    """Replies, interrupts and answers in tmux. A subclass says how its harness's screen reads."""

    outside_tmux: ClassVar[str] = "Run it in tmux."
    """What the user can do for a session that is not in tmux."""

    @abstractmethod
    def read_composer(self, lines: list[str], cursor: int) -> tmux.Composer:
        """Return what is in the input box. The lines lack their faint text."""

    @abstractmethod
    def read_dialog(self, lines: list[str]) -> Dialog | None:
        """Return the dialog that has the keyboard."""

    @abstractmethod
    def is_about(self, dialog: Dialog, request: Request) -> bool:
        """Return whether the dialog shows this request."""

    @abstractmethod
    def key_for(self, dialog: Dialog, request: Request, answer: Answer) -> str:
        """Return the key that gives this answer, as tmux names it."""

    def finish_answer(self, keyboard: tmux.Keyboard, request: Request, answer: Answer) -> None:
        """Wait for the dialog to take the key, and give the reason for a denial as the next prompt. It blocks."""
        self.await_dialog(keyboard, request, showing=False)  # if it stays, it may be the next of the same
        if answer.choice == "deny" and answer.reason:
            self.submit_when_ready(keyboard, answer.reason)

    def abilities(self, session: Session) -> Abilities:
        if session.headless:
            return HEADLESS
        typed = Ability(hint=self.outside_tmux)
        jump = Ability(hint="Its process is not known.")
        if session.pid:
            jump = Ability(via="terminal")
            if tmux.server_of(session.pid):
                typed = Ability(via="tmux")
        configure = Ability(hint="Use /model in its terminal.")
        return Abilities(answer=typed, reply=typed, interrupt=typed, configure=configure, command=typed, jump=jump)

    async def answer(self, session: Session, request: Request, answer: Answer) -> None:
        keyboard = await asyncio.to_thread(tmux.Keyboard, session.pid, self.read_composer)
        # A hook can come before its dialog is drawn, and other requests can open meanwhile.
        await asyncio.to_thread(self.await_dialog, keyboard, request, showing=True)
        requests = self.host.requests(session.id)
        if all(other.key != request.key for other in requests):
            raise NotFoundError("The request is no longer open, so nothing was typed.")
        others = [other for other in requests if (other.detail, other.cwd) != (request.detail, request.cwd)]
        await asyncio.to_thread(self._answer, keyboard, request, answer, others)

    async def prepare_reply(self, session: Session, text: str) -> Send:
        if session.status == "working":  # a dialog could open just as Enter is pressed, and take it as a Yes
            raise NotNowError("a turn is under way")
        return await tmux.prepare(session, self.read_composer, as_prompt(text))

    async def interrupt(self, session: Session) -> None:
        await asyncio.to_thread(lambda: tmux.Keyboard(session.pid, self.read_composer).escape())

    async def command(self, session: Session, name: str, arguments: str) -> str:
        return await tmux.type_command(session, self.read_composer, name, arguments)

    def await_dialog(self, keyboard: tmux.Keyboard, request: Request, *, showing: bool) -> Dialog | None:
        """Wait a moment for the request's dialog to show, or to go. Return it if it shows then. It blocks."""
        deadline = time.monotonic() + _WAIT_SECONDS
        while True:
            dialog = self.read_dialog(keyboard.lines())
            if dialog and not self.is_about(dialog, request):
                dialog = None
            if bool(dialog) == showing or time.monotonic() > deadline:
                return dialog
            time.sleep(_SETTLE_SECONDS)

    def submit_when_ready(self, keyboard: tmux.Keyboard, text: str) -> None:
        """Type the reason for a denial once the input box is back. It blocks."""
        deadline = time.monotonic() + _WAIT_SECONDS
        while True:
            time.sleep(3 * _SETTLE_SECONDS)
            try:
                keyboard.submit(as_prompt(text))
                return
            except NotNowError as error:
                if time.monotonic() > deadline:
                    raise JarvisError(f"The request was denied, but not the reason given. {error}") from error

    def _answer(self, keyboard: tmux.Keyboard, request: Request, answer: Answer, others: list[Request]) -> None:
        dialog = self.read_dialog(keyboard.lines())
        shown = [other for other in others if dialog and self.is_about(dialog, other)]
        if not dialog or not self.is_about(dialog, request):
            if shown:
                raise JarvisError(f"Nothing was typed. The terminal asks about this first: {shown[0].summary}")
            raise NotFoundError("The terminal does not show this request, so nothing was typed.")
        if shown:
            raise JarvisError("The dialog could be about another request, so nothing was typed. Use its terminal.")
        keyboard.press(self.key_for(dialog, request, answer))
        self.finish_answer(keyboard, request, answer)


def as_prompt(text: str) -> str:
    """Return the keys that make this text a prompt, and never a command or a choice from a list of completions."""
    if not text[0].isalpha() or len(text.split()) == 1:  # a word such as `exit` is a command too
        text = TEXT_GUARD + text
    return f"{text} "


def last_box(lines: Sequence[str]) -> list[str]:
    """Return the lines inside the last box on a screen, if nothing but blank lines follow it."""
    shown = [line.strip() for line in lines if line.strip()]
    if not shown or not shown[-1].startswith("╰"):
        return []
    inside = takewhile(lambda line: line.startswith("│"), reversed(shown[:-1]))
    return inner_box(list(inside)[::-1])


def inner_box(lines: Sequence[str]) -> list[str]:
    """Return the lines in a dialog's inner frame."""
    return [line[1:].removesuffix("│").strip() for line in lines if line.startswith("│")]


def letters(text: str) -> str:
    """Return a text without the spaces and signs that wrapping may change."""
    return re.sub(r"\W+", "", text)


def dialog_in(lines: Sequence[str]) -> Dialog | None:
    """Return the dialog in these lines, whose options are the last list that is numbered from 1."""
    options: dict[str, str] = {}
    for number in reversed(range(len(lines))):
        option = _OPTION.fullmatch(lines[number])
        if option and not lines[number].startswith("│"):
            options = {option[2]: option[1]} | options
            if option[1] == "1":
                return Dialog(list(lines[:number]), options)
    return None


def shows_text(lines: Sequence[str], text: str, *, start_hidden: bool = False, end_hidden: bool = False) -> bool:
    """Return whether these lines are a text, wrapped. Only where a line ends may a space be missing."""
    pieces = [re.escape(" ".join(line.split())) for line in lines if line.strip()]
    pattern = " ?".join(pieces)
    if not start_hidden:
        pattern = rf"\A{pattern}"
    if not end_hidden:
        pattern = rf"{pattern}\Z"
    return bool(pieces) and bool(re.search(pattern, " ".join(text.split())))
