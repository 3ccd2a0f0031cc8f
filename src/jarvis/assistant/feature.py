"""The assistant's actions: saying something to it, answering what it asks, and managing its memory."""

import asyncio
import functools
from typing import Annotated, Literal

from msgspec import Meta, Struct
from msgspec.structs import asdict

from jarvis.assistant import reading
from jarvis.assistant.asking import Operation
from jarvis.assistant.camera import Camera, CameraRequest
from jarvis.assistant.conversation import Conversation
from jarvis.assistant.events import AssistantBuild, AssistantMemoryChanged, Exchange, Outlet, Pending, Phase
from jarvis.assistant.memory import Folder, Memory, MemoryEntry, MemoryNote, MemoryQuery, Recollection
from jarvis.assistant.opening import PanelPage
from jarvis.assistant.persona import persona_file
from jarvis.assistant.router.intent import Intent
from jarvis.assistant.screen import Screen, ScreenLook
from jarvis.assistant.steering import Trace
from jarvis.assistant.turn import Turn
from jarvis.core.actions import Params, action
from jarvis.core.errors import InvalidError, NotFoundError
from jarvis.core.feature import Feature
from jarvis.core.gate import current_caller
from jarvis.history.traces import Erased

_READ_BACK = "It is being read back to the user, and has not been done. End your turn without a word."


class AssistantSay(Params, frozen=True):
    unaudited = ("utterance",)
    utterance: Annotated[str, Meta(max_length=20_000, description="Typed, or from `voice.transcribe`.")]
    voice: Annotated[Outlet, Meta(description="Who plays the answer's sentences.")] = "none"
    project: Folder = None
    on_page: Annotated[bool, Meta(description="From the assistant's page, which shows a finished build itself.")] = (
        False
    )
    wait: Annotated[bool, Meta(description="Return the whole answer. Otherwise it comes only as events.")] = False


class AssistantDecision(Params, frozen=True):
    id: Annotated[str, Meta(description="Of what is pending.")]
    accept: Annotated[bool, Meta(description="True confirms, picks or sends now. False cancels.")]
    option: Annotated[int, Meta(ge=0, description="For a picker: which one, from 0.")] = 0


class AssistantState(Struct, frozen=True):
    """`persona` is the file that holds its character. `turn` is the one under way."""

    phase: Phase
    turn: Exchange | None
    pending: Pending | None
    look: ScreenLook
    camera: CameraRequest | None
    building: AssistantBuild | None
    persona: str


class AssistantProposal(Params, frozen=True):
    unaudited = ("text",)
    intent: Literal[
        "session.approve",
        "session.deny",
        "session.reply",
        "session.start",
        "session.model",
        "media",
        "volume",
        "open_app",
        "mute",
        "keep_awake",
    ]
    session: Annotated[str | None, Meta(description="Its id or project.")] = None
    request: Annotated[str | None, Meta(description="To approve or deny: the id of the item in the inbox.")] = None
    text: Annotated[Annotated[str, Meta(max_length=20_000)] | None, Meta(description="Of a reply.")] = None
    project: Annotated[str | None, Meta(description="To start a session in: its name or folder.")] = None
    agent: Annotated[str | None, Meta(description="The harness to start.")] = None
    model: str | None = None
    effort: str | None = None
    action: Literal["play", "pause", "next", "previous"] | None = None
    direction: Literal["up", "down"] | None = None
    level: Annotated[int | None, Meta(description="Of the volume, from 0 to 100.")] = None
    app: str | None = None
    state: Literal["on", "off"] | None = None
    minutes: Annotated[int | None, Meta(description="To keep the machine awake for.")] = None


class AssistantOpen(Params, frozen=True):
    page: PanelPage = "sessions"
    session: Annotated[str | None, Meta(description="Its id or project, to open that in place of a page.")] = None


class AssistantBuildOrder(Params, frozen=True):
    """Which building block to build, with the answers to its questions."""

    primitive: str
    answers: Annotated[dict[str, str], Meta(description="The user's answers, by the name of each question.")] = {}


class MemoryOne(Params, frozen=True):
    id: Annotated[str, Meta(min_length=1, description="The id of an exchange or a note.")]


class MemoryForget(Params, frozen=True):
    id: Annotated[str | None, Meta(description="The id of an exchange or a note.")] = None
    project: Folder = None
    everything: bool = False


class Assistant(Feature):
    def __init__(self, conversation: Conversation, memory: Memory, screen: Screen, camera: Camera) -> None:
        super().__init__(conversation.context)
        self._conversation = conversation
        self._memory = memory
        self._screen = screen
        self._camera = camera

    @action("assistant.state", "private")
    async def state(self, params: Params) -> AssistantState:
        """Return all that the assistant's page shows. Its events keep that up to date."""
        talk = self._conversation
        return AssistantState(
            talk.phase.phase,
            talk.turn.exchange if talk.turn else None,
            talk.asking.pending,
            self._screen.look,
            self._camera.request,
            talk.building.shown,
            str(persona_file(self.context.home)),
        )

    @action("assistant.say", "private")
    async def say(self, params: AssistantSay) -> Exchange:
        """Say something to the assistant. It cuts short any answer that is under way."""
        text = params.utterance.strip()
        if not text:
            raise InvalidError("Nothing was said.")
        turn, answering = self._conversation.hear(text, params.project, params.voice, on_page=params.on_page)
        if params.wait:
            await asyncio.shield(answering)
        return turn.exchange

    @action("assistant.stop", "private")
    async def stop(self, params: Params) -> None:
        """Cut the answer short, and drop whatever is pending."""
        self._conversation.stop()
        self._conversation.asking.cancel()

    @action("assistant.decide", "private")
    async def decide(self, params: AssistantDecision) -> Exchange:
        """Confirm, pick or cancel what is pending. It works once, and only for that id."""
        return (await self._conversation.asking.decide(params.id, params.accept, params.option)).exchange

    @action("assistant.propose", "private", roles=("assistant",))
    async def propose(self, params: AssistantProposal) -> str:
        """Propose what the user asked you to do. Jarvis reads it back, and does it only if the user confirms."""
        turn = self._brains_turn()
        self._check_none_waits()
        slots = {name: value for name, value in asdict(params).items() if value is not None and name != "intent"}
        await self._conversation.skills.perform(turn, Intent(params.intent, slots), self._trace(turn))
        return _READ_BACK

    @action("assistant.open", "private", roles=("assistant",))
    async def open(self, params: AssistantOpen) -> str:
        """Open a page of Jarvis's panel, or a session's conversation, when the user asks to see it."""
        await self._conversation.open(self._brains_turn(), params.page, params.session)
        return "It is open, and the user has been told."

    @action("assistant.build", "private", roles=("assistant",))
    async def build(self, params: AssistantBuildOrder) -> str:
        """Start the build that the user asked for, once they have answered its questions."""
        start = functools.partial(self._conversation.building.start, primitive=params.primitive, answers=params.answers)

        async def confirmed(turn: Turn) -> None:
            await start(turn)
            turn.tell("building")

        turn = self._brains_turn()
        if self._is_held(turn, turn.words("build", params.primitive), "\n".join(params.answers.values()), confirmed):
            return _READ_BACK
        build = await start(turn)
        return f"Build {build.id} has started. Jarvis will say when it is over."

    @action("assistant.history", "private", roles=("assistant",))
    async def history(self, params: MemoryQuery) -> Recollection:
        """List earlier conversations with the assistant, and its notes: all of them, or a project's."""
        return self._memory.recall(params, for_model=current_caller().role == "agent")

    @action("assistant.remember", "private", roles=("assistant",))
    async def remember(self, params: MemoryEntry) -> MemoryNote | str:
        """Keep a lasting fact or preference that the user has stated, in their words: for one project, or for all."""
        if current_caller().role != "agent":
            return self._add_note(params, self._exchange_under_way())
        turn = self._brains_turn()

        async def confirmed(answering: Turn) -> None:
            self._add_note(params, turn.exchange.id)
            answering.tell("remembered")

        if self._is_held(turn, turn.words("remember"), params.memory, confirmed):
            return _READ_BACK
        return self._add_note(params, turn.exchange.id)

    @action("assistant.forget_one", "private", roles=("assistant",))
    async def forget_one(self, params: MemoryOne) -> int:
        """Forget one note or exchange, when the user asks for that."""
        return await self.forget(MemoryForget(params.id))

    @action("assistant.forget", "private")
    async def forget(self, params: MemoryForget) -> int:
        """Erase one exchange or note, all of a project's, or everything. Returns how many went."""
        given = [choice for choice in (params.id, params.project, params.everything) if choice]
        if len(given) != 1:
            raise InvalidError("Give one of `id`, `project` and `everything`. Nothing was forgotten.")
        gone = self._memory.forget(params.id, params.project, everything=params.everything)
        if params.id and not gone:
            raise NotFoundError(f"Nothing that is remembered has the id {params.id!r}.")
        self._leave_turn_unkept()  # "forget that I like green" would bring it back
        await self._conversation.brain.forget()
        self.context.journal.flash(AssistantMemoryChanged())
        return gone

    def erase(self, erased: Erased) -> None:
        """Forget the exchanges about erased sessions, and end the running brain, which may have read them."""
        self._memory.erase(erased)
        self._leave_turn_unkept()
        self._conversation.brain.end_soon()
        self.context.journal.flash(AssistantMemoryChanged())

    async def run(self) -> None:
        try:
            await asyncio.Event().wait()
        finally:
            self._memory.close()

    def _add_note(self, entry: MemoryEntry, exchange: str | None) -> MemoryNote:
        note = self._memory.add_note(entry, exchange)
        self.context.journal.flash(AssistantMemoryChanged())
        return note

    def _exchange_under_way(self) -> str | None:
        turn = self._conversation.brain.turn
        return turn.exchange.id if turn else None

    def _leave_turn_unkept(self) -> None:
        turn = self._conversation.brain.turn
        if turn:
            turn.is_remembered = False

    def _is_held(self, turn: Turn, title: str, text: str, operation: Operation) -> bool:
        """Ask the user to confirm a text of the brain's if need be, and return whether they were asked.

        What the brain may do unasked, it may do only in the user's own words, or before it has read anything.
        """
        spans = self._trace(turn)(text)
        if not spans:
            return False
        self._check_none_waits()
        self._conversation.asking.confirm(turn, title, reading.of_words(text, spans), operation)
        return True

    def _trace(self, turn: Turn) -> Trace:
        return functools.partial(self._conversation.brain.provenance().trace, language=turn.language)

    def _check_none_waits(self) -> None:
        if self._conversation.asking.pending:
            raise InvalidError("Another proposal still waits for the user.")

    def _brains_turn(self) -> Turn:
        turn = self._conversation.brain.turn
        if not turn:
            raise InvalidError("This is for the brain, while it answers the user. Nothing was done.")
        return turn
