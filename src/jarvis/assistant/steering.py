"""The skills that act on a session. What the brain proposes is always read back and confirmed."""

import functools
from collections.abc import Awaitable, Callable, Mapping, Sequence
from pathlib import Path

from jarvis.assistant import answers, choosing, reading
from jarvis.assistant.asking import Asking, Operation
from jarvis.assistant.events import PendingOption, PendingSpan
from jarvis.assistant.router.names import mentioned
from jarvis.assistant.turn import Call, Turn
from jarvis.core.errors import InvalidError, NotFoundError
from jarvis.harness.model import Session
from jarvis.sessions.events import InboxItem

Slots = Mapping[str, str | int]
Trace = Callable[[str], tuple[PendingSpan, ...]]

_MOST_OPTIONS = 20
_FREE_SLOTS = ("app", "project", "model")


def name_of(session: Session) -> str:
    return session.project or session.harness


class SessionSkills:
    def __init__(self, call: Call, asking: Asking, slots: Slots, trace: Trace | None) -> None:
        """`trace` comes with a proposal of the brain's, and marks whatever is not in the user's own words."""
        self._call = call
        self._asking = asking
        self._trace = trace
        self._slots = {name: str(value) for name, value in slots.items()}

    async def reply(self, turn: Turn) -> None:
        if not self._slots.get("text", "").strip():
            raise InvalidError("A reply needs its text.")
        await self.with_session(turn, self._stage_reply)

    async def model(self, turn: Turn) -> None:
        wanted = {name: self._slots[name] for name in ("model", "effort") if name in self._slots}
        if not wanted:
            raise InvalidError("Name a model or an effort.")

        async def offer(session: Session, turn: Turn) -> None:
            async def switch(turn: Turn) -> None:
                await self._call("sessions.configure", session=session.id, **wanted)
                turn.tell("switched", *words)

            words = name_of(session), ", ".join(wanted.values())
            await self.directly(turn, turn.words("switch", *words), switch)

        await self.with_session(turn, offer)

    async def start(self, turn: Turn) -> None:
        known = [project.path for project in await self._call("projects.list")]
        known += [session.cwd for session in await self._call("sessions.list") if session.cwd and not session.host]
        folders = list(dict.fromkeys(map(Path, known)))
        wanted = self._slots.get("project")
        if wanted and wanted.startswith(("/", "~")):
            folders = [Path(wanted)]
        elif wanted:
            name = mentioned(wanted, [folder.name for folder in folders])
            folders = [folder for folder in folders if folder.name == name]
        elif turn.exchange.project:
            folders = [Path(turn.exchange.project)]
        if not folders and wanted:
            raise NotFoundError(turn.words("no project", wanted))
        if not folders:
            raise NotFoundError(turn.words("no projects"))

        async def offer(folder: Path, turn: Turn) -> None:
            async def begin(turn: Turn) -> None:
                await self._call("sessions.start", cwd=str(folder), harness=self._slots.get("agent"))
                turn.tell("started", folder.name)

            await self.directly(turn, turn.words("start", folder.name), begin)

        options = [PendingOption(folder.name, str(folder)) for folder in folders]
        await self._one_of(turn, options, [functools.partial(offer, folder) for folder in folders])

    async def approve(self, turn: Turn) -> None:
        await self._decide_request(turn, "approve", "approved")

    async def deny(self, turn: Turn) -> None:
        await self._decide_request(turn, "deny", "denied")

    async def directly(self, turn: Turn, title: str, operation: Operation) -> None:
        """Do it at once if the user asked for it, or ask them to confirm it if the brain proposes it."""
        if not self._trace:
            await operation(turn)
            return
        named = ", ".join(self._slots[name] for name in _FREE_SLOTS if name in self._slots)
        spans = self._trace(named)
        what = reading.Reading()
        if spans:
            what = reading.of_command(named, turn.language)._replace(spans=spans)
        self._asking.confirm(turn, title, what, operation)

    async def with_session(
        self, turn: Turn, then: Callable[[Session, Turn], Awaitable[None]], *, ended_too: bool = False
    ) -> None:
        """Call `then` with the session that the slots describe, and let the user pick if several fit."""
        name = self._slots.get("session")
        about = self._slots.get("about")
        listed: list[Session] = await self._call("sessions.list")
        if name:
            listed = choosing.named(listed, name)
        listed = [session for session in listed if self._slots.get("agent") in (None, session.harness)]
        live = [session for session in listed if session.status != "ended"]
        found = [session for session in live if not session.headless] or live
        if not found and ended_too:
            found = listed[:1]
        if not found and name:
            raise NotFoundError(turn.words("no session", name))
        if not found:
            raise NotFoundError(turn.words("no sessions"))
        if about:
            found = choosing.by_content(found, about)
        turn.sessions.update(session.id for session in found)
        options = [PendingOption(name_of(each), each.title or each.branch or each.status) for each in found]
        operations = [functools.partial(then, session) for session in found]
        await self._one_of(turn, options, operations, sure=not about or choosing.fits(found[0], about))

    async def _one_of(
        self, turn: Turn, options: Sequence[PendingOption], operations: Sequence[Operation], *, sure: bool = True
    ) -> None:
        if sure and len(operations) == 1:
            await operations[0](turn)
        else:
            self._asking.pick(turn, options[:_MOST_OPTIONS], operations[:_MOST_OPTIONS])

    async def _stage_reply(self, session: Session, turn: Turn) -> None:
        turn.sessions.add(session.id)
        text = self._slots["text"]
        items = await self._call("inbox.list")
        asked = (item for item in items if item.session == session.id and "answer" in item.choices)
        question = next((item for item in asked if len(item.questions) == 1), None)
        if question:
            labels = [option.label for option in question.questions[0].options]
            index = answers.picked(text, labels)
            if index is not None:
                text = labels[index]

        async def send(turn: Turn) -> None:
            if question:
                await self._call("inbox.answer", id=question.id, answers=[[text]])
                receipt = "delivered"
            else:
                receipt = await self._call("sessions.reply", session=session.id, text=text)
            turn.tell(receipt, name_of(session))

        if self._trace:
            what = reading.of_words(text, self._trace(text))
            self._asking.confirm(turn, turn.words("send", name_of(session)), what, send)
        else:
            self._asking.stage(turn, turn.words("sending", name_of(session)), text, send)

    async def _decide_request(self, turn: Turn, choice: str, outcome: str) -> None:
        items: list[InboxItem] = [item for item in await self._call("inbox.list") if choice in item.choices]
        name = self._slots.get("session")
        if name:
            project = mentioned(name, [item.project for item in items if item.project])
            items = [item for item in items if name == item.session or (project and item.project == project)]
        items = [item for item in items if self._slots.get("request") in (None, item.id)]
        if not items:
            raise NotFoundError(turn.words("no request"))

        turn.sessions.update(item.session for item in items)

        async def read_back(item: InboxItem, turn: Turn) -> None:
            async def decide(turn: Turn) -> None:
                await self._call(f"inbox.{choice}", id=item.id)
                turn.tell(outcome)

            turn.sessions.add(item.session)
            title = turn.words(choice, item.project or item.harness)
            text = item.summary
            if item.format == "command":
                title += turn.words("to run")
                text = item.detail or item.summary
            what = reading.of_command(text, turn.language)
            if choice == "deny":  # refusing is safe, even if not all of it can be read out
                what = what._replace(whole=True)
            self._asking.confirm(turn, title, what, decide, choice)

        options = [PendingOption(item.project or item.harness, item.summary) for item in items]
        await self._one_of(turn, options, [functools.partial(read_back, item) for item in items])
