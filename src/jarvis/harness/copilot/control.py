"""Steers Copilot CLI: through Jarvis's extension where it is loaded, and otherwise by typing into tmux."""

import asyncio
import time
from abc import ABC
from typing import Any

from msgspec.structs import replace

from jarvis.core.errors import JarvisError
from jarvis.harness import keystrokes, tmux
from jarvis.harness.copilot import requests, screen
from jarvis.harness.copilot.link import ExtensionLink
from jarvis.harness.keystrokes import Dialog, KeystrokeWatcher
from jarvis.harness.link import VIA
from jarvis.harness.model import Abilities, Ability, Answer, Request, Session
from jarvis.harness.watcher import Host, Send

_FIELD_LOOKS = 10


class CopilotControl(KeystrokeWatcher, ABC):
    outside_tmux = "Run it in tmux, or type `/experimental on` in it, which loads Jarvis's extension."

    def __init__(self, host: Host) -> None:
        super().__init__(host)
        self.link = ExtensionLink(host)

    async def exchange(self, pid: int, body: bytes) -> Any:
        return await self.link.exchange(pid, self.link.parse(body))

    def abilities(self, session: Session) -> Abilities:
        abilities = super().abilities(session)
        if session.headless:
            return abilities
        if not abilities.command.via:
            abilities = replace(abilities, command=Ability(hint="Run it in tmux."))
        if not self.link.reaches(session):
            return abilities
        linked = Ability(via=VIA)
        return replace(abilities, answer=linked, reply=linked, interrupt=linked)

    async def answer(self, session: Session, request: Request, answer: Answer) -> None:
        if self.link.reaches(session):
            do, result = requests.order_for(request, answer)
            await self.link.order(session, do, key=request.key, result=result)
        else:
            await super().answer(session, request, answer)

    async def prepare_reply(self, session: Session, text: str) -> Send:
        if self.link.reaches(session):
            return await self.link.prepare_reply(session, text)
        return await super().prepare_reply(session, text)

    async def interrupt(self, session: Session) -> None:
        if self.link.reaches(session):
            await self.link.order(session, "abort")
        else:
            await asyncio.to_thread(self._cancel, session)

    def read_composer(self, lines: list[str], cursor: int) -> tmux.Composer:
        return screen.read_composer(lines, cursor)

    def read_dialog(self, lines: list[str]) -> Dialog | None:
        return keystrokes.dialog_in(keystrokes.last_box(lines))

    def is_about(self, dialog: Dialog, request: Request) -> bool:
        return screen.is_about(dialog, request)

    def key_for(self, dialog: Dialog, request: Request, answer: Answer) -> str:
        if answer.choice == "deny":
            return dialog.key_of("No")
        if answer.choice != "approve" or "Yes" not in dialog.options:
            raise JarvisError("The dialog does not offer that, so nothing was typed. Answer in its terminal.")
        return dialog.options["Yes"]

    def finish_answer(self, keyboard: tmux.Keyboard, request: Request, answer: Answer) -> None:
        """Give the reason for a denial in the dialog itself, where it has a field for that."""
        if answer.choice != "deny" or requests.memo_of(request).kind == "path":
            super().finish_answer(keyboard, request, answer)
            return
        reason = " ".join(answer.reason.split()) or requests.DENIED
        for send, keys in ((keyboard.paste, reason), (keyboard.press, "Enter")):
            self._await_field(keyboard, request)
            send(keys)
        self.await_dialog(keyboard, request, showing=False)

    def _await_field(self, keyboard: tmux.Keyboard, request: Request) -> None:
        """Wait for the cursor to be in the field for a reason. On another option, Enter would approve. It blocks."""
        for _ in range(_FIELD_LOOKS):
            time.sleep(2 * tmux.AFTER_PASTE_SECONDS)
            lines = keyboard.lines()
            dialog = self.read_dialog(lines)
            if dialog and self.is_about(dialog, request) and screen.is_on_last_option(lines, dialog):
                return
        raise JarvisError("The dialog changed during typing. Enter was not pressed.")

    def _cancel(self, session: Session) -> None:
        """Stop the turn. Esc does so in a dialog, but elsewhere it would take the prompt back into the input box."""
        keyboard = tmux.Keyboard(session.pid, self.read_composer)
        if session.status == "waiting":
            keyboard.escape()
        else:
            keyboard.check_empty()  # or Ctrl+C would clear the draft
            keyboard.press("C-c")
