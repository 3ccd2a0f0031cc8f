"""The brain: a headless run that stays warm between turns, and ends when it has been idle."""

import asyncio
import contextlib
import secrets
from collections.abc import Callable, Iterable
from typing import Any

from jarvis.assistant import persona, sentences
from jarvis.assistant.memory import Memory, MemoryQuery
from jarvis.assistant.provenance import Provenance, Source, source_of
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
    """A key is billed only if `assistant.lane` says so. Otherwise the same harness's subscription stands in."""
    name, lane = lanes.choose_lane(settings.runs, settings.assistant.lane)
    if settings.assistant.lane or lane.billing == "subscription":
        return name
    if (plain := lanes.all_lanes(settings.runs).get(lane.harness)) and plain.billing == "subscription":
        return lane.harness
    raise JarvisError(f"The lane {name} bills an API key. To give it the brain: jarvis settings assistant.lane {name}")


class Brain:
    def __init__(self, context: Context, launcher: Launcher, call: Call, memory: Memory) -> None:
        self._context, self._launcher, self._call = context, launcher, call
        self._memory = memory
        self._run: str | None = None
        self._basis: object = None
        self._asked = 0
        self._latest = Progress()
        self._stirred = asyncio.Event()
        self._one_at_a_time = asyncio.Lock()
        self._wanted: Turn | None = None
        self._endings: set[asyncio.Task[None]] = set()
        self._provenance = Provenance()
        self._names_its_tools = False
        self.own_actions: Iterable[str] = ()
        launcher.watchers.append(self._on_progress)

    @property
    def turn(self) -> Turn | None:
        """The one that it is answering."""
        return self._wanted

    def provenance(self) -> Provenance:
        own = self._context.settings.current().assistant
        if not self._names_its_tools and (own.web_search or own.tools):  # a harness that answers whole does not
            self._provenance.saw(Source("outside"))
        return self._provenance

    async def on_result(self, caller: Caller, action: str, given: Any, result: Any) -> None:
        if caller.run and caller.run.id == self._run:
            provenance, session = self._provenance, None
            if isinstance(given, dict) and isinstance(name := given.get("session"), str):
                listed = await self._call("sessions.list")
                session = next((each.project for each in listed if each.id.startswith(name)), name)
            provenance.called(action, result, session)

    async def answer(self, turn: Turn, on_tool: Callable[[str | None], None]) -> None:
        self._wanted = turn
        self._stirred.set()
        try:
            async with self._one_at_a_time:
                while self._wanted is turn:
                    was_warm = await self._hand_over(turn)
                    if await self._relay(turn, on_tool) or not was_warm:
                        break
        finally:
            if self._wanted is turn:
                self._wanted = None

    def interrupt(self) -> None:
        self._wanted = None
        self._stirred.set()

    async def forget(self) -> None:
        """A warm brain still knows what has been forgotten. It may finish its sentence first."""
        self._basis = None
        self._endings.add(task := asyncio.create_task(self._end_after_turn()))
        task.add_done_callback(self._endings.discard)
        if not self._wanted:  # its run's files hold what it was told, until it has ended
            await asyncio.shield(task)

    async def end(self) -> None:
        """Also one that an earlier daemon left."""
        self._run, self._provenance, self._names_its_tools = None, Provenance(), False
        for run in self._launcher.active():
            if run.kind == "assistant":
                with contextlib.suppress(JarvisError):
                    await self._launcher.cancel(run)

    async def _end_after_turn(self) -> None:
        async with self._one_at_a_time:
            if self._basis is None:
                await self.end()

    async def _hand_over(self, turn: Turn) -> bool:
        """Return whether the brain was warm."""
        project, settings = turn.exchange.project, self._context.settings.current()
        shelf = await self._call("builds.primitives", project=project)
        orders = persona.standing_orders(self._context.home, shelf, project)
        run = self._launcher.runs.get(self._run or "")
        if run and run.status != "finished" and self._basis == (orders, settings.assistant, settings.runs):
            self._asked += 1
            self._provenance.heard(turn.exchange.heard)
            await self._launcher.tell(run, turn.exchange.heard)
            return True
        await self.end()
        recalled = self._memory.recall(MemoryQuery(project, limit=_RECALLED_EXCHANGES), for_model=True)
        builds = [build for build in await self._call("builds.list") if not project or build.project == project]
        self._basis, self._asked, self._latest = (orders, settings.assistant, settings.runs), 1, Progress()
        self._provenance.recalled(recalled)
        self._provenance.heard(turn.exchange.heard)
        self._run = self._start(turn, f"{orders}\n{persona.memories(recalled, builds)}").id
        return False

    async def _relay(self, turn: Turn, on_tool: Callable[[str | None], None]) -> bool:
        """Return False if the run went idle and ended just as it was asked."""
        said = 0
        while True:
            self._stirred.clear()
            progress, run = self._latest, self._launcher.runs[self._run or ""]
            words = progress.words if progress.asked == self._asked else ""
            if self._wanted is not turn:
                with contextlib.suppress(JarvisError):
                    await self._launcher.command(run, Command("interrupt", str(self._asked)), lambda: True)
                return True
            whole, said = sentences.finished(words, said)
            for sentence in whole:
                turn.say(sentence)
            if progress.answered == self._asked:
                if rest := words[said:].strip():
                    turn.say(rest)
                return True
            if run.status == "finished":
                if run.outcome == "success" and self._asked > 1:
                    return False
                raise JarvisError(f"The brain could not answer. {run.result}")
            on_tool(progress.tool if progress.asked == self._asked else None)
            await self._stirred.wait()

    def _start(self, turn: Turn, instructions: str) -> Run:
        settings, home, name = self._context.settings.current(), self._context.home, secrets.token_hex(4)
        own, lane = settings.assistant, _lane_of(settings)
        (folder := home.root.resolve() / "assistant").mkdir(exist_ok=True)
        job = Job(
            prompt=turn.exchange.heard,
            cwd=str(folder),
            model=own.model,
            tools=(*["WebSearch"] * own.web_search, *own.tools),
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
                if all(progress.tool != name.replace(".", "_") for name in self.own_actions):
                    self._provenance.saw(source_of(progress.tool))
            if progress.read:
                self._provenance.returned(*progress.read)
            self._latest = progress
            self._stirred.set()
