"""The course of a conversation: an answer to what waits, else a direct command, else the brain."""

import asyncio
import contextlib
import logging
from collections.abc import Coroutine
from typing import Any

from jarvis.assistant import opening
from jarvis.assistant.asking import Asking
from jarvis.assistant.brain import Brain
from jarvis.assistant.building import Building
from jarvis.assistant.camera import Camera
from jarvis.assistant.events import AssistantHeard, AssistantPhase, Outlet
from jarvis.assistant.memory import Memory
from jarvis.assistant.routing import RouterProcess
from jarvis.assistant.skills import Skills
from jarvis.assistant.turn import Call, Turn
from jarvis.core.errors import JarvisError
from jarvis.core.events import Event
from jarvis.core.feature import Context, Feature
from jarvis.runs.builds.feature import BuildChanged
from jarvis.voice.events import VoiceHeard, VoiceHushed, VoiceIgnored, VoicePhase, VoiceWoke, VoiceWords
from jarvis.voice.signals import CommandSignals
from jarvis.voice.transcript import without_call

_FOLLOW_UP_SECONDS = 8
# The user may well go on after a pause in these.
_OPEN_ENDED = ("ask", "session.reply", "session.deny", "session.start", "session.model")

log = logging.getLogger(__name__)


class Conversation(Feature):
    def __init__(
        self, context: Context, call: Call, memory: Memory, camera: Camera, brain: Brain, commands: CommandSignals
    ) -> None:
        super().__init__(context)
        self._call = call
        self._memory = memory
        self._camera = camera
        self._commands = commands
        commands.begun.connect(lambda: self._spawn(self._warm_up()))
        self._is_called = False
        self._router = RouterProcess(context)
        self.asking = Asking(context)
        self.building = Building(context, call)
        self.brain = brain
        self.skills = Skills(call, self.asking)
        self.turn: Turn | None = None
        self.phase = AssistantPhase("idle")
        self._voice = VoicePhase("off")
        self._tool: str | None = None
        self._latest: Turn | None = None
        self._tasks: set[asyncio.Task[None]] = set()

    def hear(
        self, text: str, project: str | None, voice: Outlet, *, on_page: bool = False, hands_free: bool = False
    ) -> tuple[Turn, asyncio.Task[None]]:
        """Begin a turn, and return it with the task that answers it.

        The task is never cancelled, as it may be in the middle of an action.
        """
        self.stop()
        self.asking.hold()
        turn = Turn(self.context, self._memory, self._call, text, project, voice)
        turn.on_page = on_page
        turn.hands_free = hands_free
        self.turn = turn
        self._latest = turn
        self.context.journal.flash(AssistantHeard(turn.exchange.id, text))
        self._show_phase()
        return turn, self._spawn(self._answer(turn))

    async def open(self, turn: Turn, page: opening.PanelPage, session: str | None) -> None:
        """Lead the user to a session if one is named, or else to a page."""
        link = opening.link_to_page(turn, page)
        if session:
            found = await self._call("sessions.get", session=session)
            turn.sessions.add(found.id)
            link = opening.link_to_session(found)
        await opening.lead_to(self._call, turn, link)

    def stop(self) -> None:
        if self._voice.phase == "speaking":
            self.context.journal.flash(VoiceHushed())
        self._fall_silent()

    async def run(self) -> None:
        stop = self.context.journal.listen(self._on_event)
        try:
            await asyncio.Event().wait()
        finally:
            stop()
            self.asking.drop()
            for task in self._tasks:
                task.cancel()
            await self._router.close()

    async def _answer(self, turn: Turn) -> None:
        try:
            if not await self.asking.take(turn) and not await opening.open_if_asked(self._call, turn):
                intent = await self._router.route(turn.exchange.heard, await self._names())
                turn.is_for(intent.intent)
                if intent.intent != "ask":
                    await self.skills.perform(turn, intent)
                elif self.turn is turn:
                    await self.brain.answer(turn, self._show_tool)
                if turn.on_page:
                    await opening.add_links(self._call, turn)
        except JarvisError as error:
            turn.fail(error)
        except Exception as error:  # whoever waits for the answer must get one
            log.exception("The assistant failed")
            turn.fail(JarvisError(f"The assistant failed: {error!r}. See {self.context.home.log}."))
        turn.end()
        if self.turn is turn:
            self.turn = None
            self._show_tool(None)
            if turn.hands_free:
                self._spawn(self._follow_up(turn))

    async def _follow_up(self, turn: Turn) -> None:
        """Listen for the answer to a question of the assistant's, which needs no wake word."""
        if not await turn.spoken() or self._latest is not turn:
            return
        pending = self.asking.pending
        if not pending and not turn.exchange.answer.endswith("?"):
            return
        seconds: float = _FOLLOW_UP_SECONDS
        if pending and pending.kind == "staged":
            seconds = self.context.settings.current().assistant.send_after_seconds
        async with self.asking.listening:
            with contextlib.suppress(JarvisError):
                heard = await self._call("voice.listen", seconds=seconds)
                if heard.text and self._latest is turn:
                    self.hear(heard.text, turn.exchange.project, "speaker", hands_free=True)

    async def _names(self) -> tuple[str, ...]:
        listed = (*await self._call("sessions.list"), *await self._call("inbox.list"))
        return tuple(sorted({each.project for each in listed if each.project}))

    async def _warm_up(self) -> None:
        await self._router.route("", ())

    async def _look_ahead(self, words: str) -> None:
        """Say so if the words heard so far are a whole command, which need not be followed by a long pause."""
        with contextlib.suppress(JarvisError):
            intent = await self._router.route(without_call(words), await self._names())
            if intent.intent not in _OPEN_ENDED:
                self._commands.understood.send(words)

    def _on_event(self, event: Event) -> None:
        if isinstance(event, VoicePhase):
            self._voice = event
            self._show_phase()
        elif isinstance(event, VoiceWoke):
            self._is_called = True
        elif isinstance(event, VoiceWords) and self._is_called:
            self._spawn(self._look_ahead(event.text))
        elif isinstance(event, VoiceHeard):
            self._is_called = False
            if event.text.strip():
                project = self._latest.exchange.project if self._latest else None
                self.hear(event.text.strip(), project, "speaker", hands_free=True)
        elif isinstance(event, VoiceHushed):
            self.brain.interrupt()
            self._camera.close()
            if not self.asking.listening.locked():  # listening for an answer also hushes
                self.asking.hold()
        elif isinstance(event, VoiceIgnored):
            self.asking.hold()  # it may have been the user's own "cancel"
        elif isinstance(event, BuildChanged):
            self._spawn(self.building.follow(event.build))

    def _fall_silent(self) -> None:
        self.brain.interrupt()
        self._camera.close()
        self.turn = None
        self._show_tool(None)

    def _show_tool(self, tool: str | None) -> None:
        self._tool = tool
        self._show_phase()

    def _show_phase(self) -> None:
        heard = self._voice.phase
        is_busy = self.turn is not None or heard == "transcribing"
        if heard == "listening" or heard == "speaking":
            phase = AssistantPhase(heard)
        elif is_busy and self._tool:
            phase = AssistantPhase("tooling", self._tool)
        elif is_busy:
            phase = AssistantPhase("thinking")
        elif heard == "dormant":
            phase = AssistantPhase("dormant")
        else:
            phase = AssistantPhase("idle")
        if phase != self.phase:
            self.phase = phase
            self.context.journal.flash(phase)

    def _spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task
