"""The brain: a headless run that stays warm between turns, and ends when it has been idle."""

import asyncio
import contextlib
import secrets
from collections.abc import Callable, Iterable
from typing import Any

from jarvis.assistant import persona, sentences
from jarvis.assistant.memory import Memory, MemoryQuery
from jarvis.assistant.provenance import Provenance, Source, sessions_in, source_of
from jarvis.assistant.turn import Call, Turn
from jarvis.core.errors import JarvisError
from jarvis.core.feature import Context
from jarvis.core.gate import Caller
from jarvis.core.settings import Settings
from jarvis.fleet.jobs.orders import JUDGED_LATER, with_actions
from jarvis.harness.runner import Dialogue, Job
from jarvis.runs import lanes, log
from jarvis.runs.launcher import Launcher
from jarvis.runs.model import Command, Progress, Run
from jarvis.runs.order import Order

_RECALLED_EXCHANGES = 20


def _lane_of(settings: Settings) -> str:
    """Return the brain's lane. It bills a key only if `assistant.lane` says so, and otherwise the subscription."""
    name, lane = lanes.choose_lane(settings.runs, settings.assistant.lane)
    if settings.assistant.lane or lane.billing == "subscription":
        return name
    plain = lanes.all_lanes(settings.runs).get(lane.harness)
    if plain and plain.billing == "subscription":
        return lane.harness
    raise JarvisError(f"The lane {name} bills an API key. To give it the brain: jarvis settings assistant.lane {name}")


class Brain:
    def __init__(
        self, context: Context, launcher: Launcher, call: Call, memory: Memory, own_actions: Iterable[str]
    ) -> None:
        """`own_actions` names the daemon's actions, which tells the brain's use of them from that of other tools."""
        self._context = context
        self._launcher = launcher
        self._call = call
        self._own_actions = own_actions
        self._memory = memory
        self._run: str | None = None
        self._started_with: object = None
        """The instructions and settings of the running brain. When they change, a new one is started."""
        self._asked = 0
        self._latest = Progress()
        self._changed = asyncio.Event()
        self._one_at_a_time = asyncio.Lock()
        self._wanted: Turn | None = None
        self._endings: set[asyncio.Task[None]] = set()
        self._provenance = Provenance()
        self._names_its_tools = False
        self._sessions_read: set[str] = set()
        """The sessions that the running brain has read of, and so may quote."""
        launcher.progressed.connect(self._on_progress)

    @property
    def turn(self) -> Turn | None:
        """The turn that it is answering."""
        return self._wanted

    def provenance(self) -> Provenance:
        own = self._context.settings.current().assistant
        if not self._names_its_tools and (own.web_search or own.tools):  # a harness that answers whole does not
            self._provenance.saw(Source("outside"))
        return self._provenance

    async def on_result(self, caller: Caller, action: str, given: Any, result: Any) -> None:
        """Note what an action has told the brain."""
        if not caller.run or caller.run.id != self._run:
            return
        provenance = self._provenance
        self._sessions_read |= sessions_in(action, result)
        project = None
        if isinstance(given, dict) and isinstance(given.get("session"), str):
            name = given["session"]
            listed = await self._call("sessions.list")
            project = next((each.project for each in listed if each.id.startswith(name)), name)
            self._sessions_read.add(name)
            self._sessions_read.update(each.id for each in listed if each.id.startswith(name) or each.project == name)
        provenance.called(action, result, project)

    async def answer(self, turn: Turn, on_tool: Callable[[str | None], None]) -> None:
        self._wanted = turn
        self._changed.set()
        try:
            async with self._one_at_a_time:
                while self._wanted is turn:
                    was_warm = await self._hand_over(turn)
                    if await self._relay(turn, on_tool) or not was_warm:
                        break
        finally:
            turn.sessions |= self._sessions_read
            if self._wanted is turn:
                self._wanted = None

    def interrupt(self) -> None:
        self._wanted = None
        self._changed.set()

    async def forget(self) -> None:
        """End the running brain, which still knows what has been forgotten. It may finish its turn first."""
        task = self.end_soon()
        if not self._wanted:  # its run's files hold what it was told, until it has ended
            await asyncio.shield(task)

    def end_soon(self) -> asyncio.Task[None]:
        """Start a task that ends the running brain once it has finished its turn."""
        self._started_with = None
        task = asyncio.create_task(self._end_after_turn())
        self._endings.add(task)
        task.add_done_callback(self._endings.discard)
        return task

    async def end(self) -> None:
        """End the brain's run, and also any that an earlier daemon left."""
        self._run = None
        self._provenance = Provenance()
        self._names_its_tools = False
        self._sessions_read = set()
        for run in self._launcher.active():
            if run.kind == "assistant":
                with contextlib.suppress(JarvisError):
                    await self._launcher.cancel(run)

    async def _end_after_turn(self) -> None:
        async with self._one_at_a_time:
            if self._started_with is None:
                await self.end()

    async def _hand_over(self, turn: Turn) -> bool:
        """Give the turn to the running brain or to a new one, and return whether one was running."""
        project = turn.exchange.project
        settings = self._context.settings.current()
        blocks = await self._call("builds.primitives", project=project)
        instructions = persona.instructions(self._context.home, blocks, project)
        configuration = (instructions, settings.assistant, settings.runs)
        run = self._launcher.runs.get(self._run or "")
        if run and run.status != "finished" and self._started_with == configuration:
            self._asked += 1
            self._provenance.heard(turn.exchange.heard)
            await self._launcher.tell(run, turn.exchange.heard)
            return True
        await self.end()
        recalled = self._memory.recall(MemoryQuery(project, limit=_RECALLED_EXCHANGES), for_model=True)
        builds = [build for build in await self._call("builds.list") if not project or build.project == project]
        self._started_with = configuration
        self._asked = 1
        self._latest = Progress()
        self._provenance.recalled(recalled)
        self._provenance.heard(turn.exchange.heard)
        self._run = self._start(turn, f"{instructions}\n{persona.memories(recalled, builds)}").id
        return False

    async def _relay(self, turn: Turn, on_tool: Callable[[str | None], None]) -> bool:
        """Say the answer as it is written. Return False if the run went idle and ended just as it was asked."""
        said = 0
        while True:
            self._changed.clear()
            run = self._launcher.runs[self._run or ""]
            progress = self._latest
            words = ""
            tool = None
            if progress.asked == self._asked:
                words = progress.words
                tool = progress.tool
            if self._wanted is not turn:
                with contextlib.suppress(JarvisError):
                    await self._launcher.command(run, Command("interrupt", str(self._asked)), lambda: True)
                return True
            whole, said = sentences.finished(words, said)
            for sentence in whole:
                turn.say(sentence)
            if progress.answered == self._asked:
                rest = words[said:].strip()
                if rest:
                    turn.say(rest)
                return True
            if run.status == "finished":
                if run.outcome == "success" and self._asked > 1:
                    return False
                raise JarvisError(f"The brain could not answer. {run.result}")
            on_tool(tool)
            await self._changed.wait()

    def _start(self, turn: Turn, instructions: str) -> Run:
        settings = self._context.settings.current()
        home = self._context.home
        name = secrets.token_hex(4)
        own = settings.assistant
        lane = _lane_of(settings)
        folder = home.root.resolve() / "assistant"
        folder.mkdir(exist_ok=True)
        tools = own.tools
        if own.web_search:
            tools = ("WebSearch", *tools)
        job = Job(
            prompt=turn.exchange.heard,
            cwd=str(folder),
            model=own.model,
            tools=tools,
            attended=False,
            dialogue=Dialogue(instructions, own.idle_seconds, own.own_servers, str(home.receipts)),
        )
        order = Order(
            kind="assistant",
            name="Assistant",
            subject="assistant",
            project=str(folder),
            job=with_actions(job, name, home),
            logs=home.root / "run-logs",
            log=f"{log.stamp()}_{name}.jsonl",
            lane=lane,
            proof=JUDGED_LATER,
            id=name,
        )
        return self._launcher.start(order)

    def _on_progress(self, run: str, progress: Progress) -> None:
        if run == self._run:
            if progress.tool and progress.tool != self._latest.tool:
                self._names_its_tools = True
                if all(progress.tool != name.replace(".", "_") for name in self._own_actions):
                    self._provenance.saw(source_of(progress.tool))
            if progress.read:
                self._provenance.returned(*progress.read)
            self._latest = progress
            self._changed.set()
