"""The daemon's end of the engine: it starts that process for open jobs, and launches the runs that they ask for."""

import asyncio
import contextlib
import os
import sys
import time
from collections.abc import Awaitable, Callable, Iterable
from typing import Any, NamedTuple

import msgspec

from jarvis.core.errors import JarvisError
from jarvis.core.feature import Context, Feature
from jarvis.core.preferences import SettingsChanged
from jarvis.core.redact import redact
from jarvis.core.store import damage_in
from jarvis.fleet.jobs.orders import order_for
from jarvis.fleet.jobs.protocol import (
    Bulletin,
    Bulletins,
    CallOff,
    Directions,
    Done,
    Finished,
    FleetJob,
    HandOver,
    Hosts,
    Launch,
    Leave,
    ToDaemon,
    ToEngine,
)
from jarvis.fleet.machines.hosted import Guests
from jarvis.fleet.tickets.board import Board
from jarvis.fleet.tickets.model import FleetSwitched
from jarvis.fleet.working import briefs
from jarvis.runs.launcher import Launcher
from jarvis.runs.model import Run
from jarvis.sessions.state import digest

_IDLE_SECONDS = 60
_LINE_BYTES = 256 << 20


class _Sharing(NamedTuple):
    """The engine starts again when any of this changes."""

    url: str | None
    serves: bool
    cap: int | None


class Engine(Feature):
    """A job stays open, and is sent again after any restart, until its result has been saved."""

    def __init__(self, context: Context, board: Board, launcher: Launcher, guests: Guests) -> None:
        super().__init__(context)
        self._board = board
        self._launcher = launcher
        self._guests = guests
        self.jobs: dict[str, FleetJob] = context.journal.load("fleet job", FleetJob)  # type: ignore[arg-type]
        self.handlers: dict[type, Callable[[Any, Done], None]] = {}
        self.may_launch: Callable[[str, str | None], bool] = lambda lane, host: True
        self.on_bulletins: Callable[[Bulletins], None] = lambda _: None
        self._outbox: dict[tuple[type, str], ToEngine] = {}
        self._standing: dict[type, Bulletin | Directions] = {Directions: Directions({})}
        self._keeps_watch = False
        self.hosts: tuple[str, ...] | None = None
        """The other machines that serve the shared queue."""
        self._endings: set[asyncio.Future[Any]] = set()
        self._awaited: set[str] = set()
        self._called_off: set[str] = set()
        self._started_with: _Sharing | None = None
        self._is_leaving = False
        self._woken = asyncio.Event()
        launcher.finishers.append(self._answer)

    def open(self, job: FleetJob) -> None:
        self.jobs[job.id] = job
        self.context.journal.put("fleet job", job.id, job)
        self._send(job)

    def close(self, job: FleetJob) -> None:
        del self.jobs[job.id]
        self.context.journal.put("fleet job", job.id, None)
        self._woken.set()

    def call_off(self, job_id: str) -> None:
        self._send(CallOff(job_id))

    def keep_told(self, message: Bulletin | Directions) -> None:
        """It stands until the next of its kind, and each new engine is told it again."""
        if message != self._standing.get(type(message)):
            self._standing[type(message)] = message
            self._send(message)

    def keep_watch(self, on: bool) -> None:
        """Follow the other machines even while there is no job."""
        if on != self._keeps_watch:
            self._keeps_watch = on
            self._woken.set()

    async def run(self) -> None:
        stop_listening = self.context.journal.listen(
            lambda event: self._woken.set() if isinstance(event, SettingsChanged | FleetSwitched) else None
        )
        try:
            while True:
                while not self._is_needed():
                    self._woken.clear()
                    self._end_guests()
                    await self._woken.wait()
                await self._serve()
        finally:
            stop_listening()

    def _is_needed(self) -> bool:
        sharing = self._sharing()
        return bool(self.jobs or self._is_leaving or sharing.serves or (sharing.url and self._keeps_watch))

    def _sharing(self) -> _Sharing:
        settings = self.context.settings.current().fleet
        url = settings.database_url
        return _Sharing(url, bool(url and settings.serves and not self._board.stopped), settings.cap if url else None)

    def _end_guests(self) -> None:
        """Once this machine serves no more. Their runs end whether or not the engine or its database answers."""
        if self._sharing().serves:
            return
        if self._started_with and self._started_with.serves and not self._is_leaving:
            self._is_leaving = True
            self._send(Leave())
        workers = (run for run in self._launcher.active() if run.kind == "worker")
        self._end(run for run in workers if run.subject not in self._board.tickets)

    def _end(self, runs: Iterable[Run]) -> None:
        self._begin(map(self._launcher.cancel, runs))

    def _begin(self, commands: Iterable[Awaitable[Run]]) -> None:
        self._endings.add(ending := asyncio.gather(*commands, return_exceptions=True))
        ending.add_done_callback(self._endings.discard)

    async def _set_damaged_store_aside(self) -> None:
        """Without its record each open job starts again, so the workers that it had started are stopped first."""
        path = self.context.home.root / "private" / "fleet.db"
        damage = await asyncio.to_thread(damage_in, path)
        if not damage:
            return
        runs = {digest(job) for job in self.jobs}
        for ticket in self._board.open():
            if ticket.job:
                self._board.save(msgspec.structs.replace(ticket, interrupted=True))
        stopping = (self._launcher.cancel(run) for run in self._launcher.active() if run.id in runs)
        await asyncio.gather(*stopping, return_exceptions=True)
        kept = f"damaged-{time.strftime('%Y%m%d-%H%M%S')}-"
        for file in list(path.parent.glob("fleet.db*")):
            file.rename(file.with_name(kept + file.name))
        self.context.journal.report(
            f"{path} was damaged ({damage}), and is kept as {kept}{path.name}. Tickets go on from their work so far."
        )

    async def _serve(self) -> None:
        await self._set_damaged_store_aside()
        home, pipe = self.context.home, asyncio.subprocess.PIPE
        unsent: list[ToEngine] = [*self._standing.values(), *self.jobs.values()]
        self._outbox, self._awaited = {(type(each), each.id): each for each in unsent}, set()
        self._started_with = sharing = self._sharing()
        with open(complaints := home.root / "fleet.log", "wb") as stderr:
            command = (sys.executable, "-P", "-m", "jarvis.fleet.engine", os.fspath(home.root))
            child = await asyncio.create_subprocess_exec(
                *command, *["--serve"] * sharing.serves, stdin=pipe, stdout=pipe, stderr=stderr, limit=_LINE_BYTES
            )
        assert child.stdin
        assert child.stdout
        feeder = asyncio.create_task(self._feed(child.stdin))
        try:
            async for line in child.stdout:
                self._hear(msgspec.json.decode(line, type=ToDaemon))
        finally:
            was_idle, self.hosts = feeder.done(), None
            self._started_with, self._is_leaving = None, False
            feeder.cancel()
            child.stdin.close()
            await child.wait()
        if not was_idle:
            last_words = redact(complaints.read_text(errors="replace"))[-300:].strip()
            self.context.journal.report(f"The fleet's engine stopped, and will start again. {last_words}")
            self.context.journal.commit()
            await asyncio.sleep(3)

    async def _feed(self, stdin: asyncio.StreamWriter) -> None:
        """Nothing is sent before it is saved. The engine exits when its input closes."""
        with contextlib.suppress(TimeoutError):
            while True:
                self._end_guests()
                self._woken.clear()
                if self._sharing() != self._started_with and not self._is_leaving:
                    break
                if not self.context.journal.commit():
                    await asyncio.sleep(1)
                    continue
                stdin.writelines([msgspec.json.encode(message) + b"\n" for message in self._outbox.values()])
                self._outbox.clear()
                await asyncio.wait_for(self._woken.wait(), None if self._is_needed() else _IDLE_SECONDS)
        stdin.close()

    def _hear(self, message: ToDaemon) -> None:
        if isinstance(message, Launch):
            self._launch(message)
        elif isinstance(message, Hosts):
            self.hosts = message.names
            self._board.stir()
        elif isinstance(message, CallOff):
            self._called_off.add(message.id)  # it may still be in its set-up, with no run to end
            self._end(run for run in self._launcher.active() if run.id == digest(message.id))
        elif isinstance(message, Bulletins):
            self.on_bulletins(message)
        elif isinstance(message, HandOver):
            self._called_off.add(message.id)  # if it has no run yet, it gets none
            runs = (run for run in self._launcher.active() if run.id == digest(message.id))
            self._begin(self._launcher.tell(run, briefs.HAND_OVER) for run in runs)
        elif isinstance(message, Leave):
            self._started_with, self._is_leaving = None, False
            self._woken.set()
        elif job := self.jobs.get(message.id):
            self.handlers[type(job)](job, message)
        self.context.journal.commit()

    def _launch(self, launch: Launch) -> None:
        ticket = self._board.tickets.get(launch.ticket.id)
        is_wanted = ticket and ticket.job == launch.job_id and not ticket.interrupted
        is_welcome = launch.job_id not in self._called_off and self._sharing().serves
        if launch.id not in self._launcher.runs and not (
            is_welcome if launch.is_guest else is_wanted and self.may_launch(launch.lane, None)
        ):
            if ticket and is_wanted:
                self._board.save(msgspec.structs.replace(ticket, interrupted=True))
            return self._send(Finished(launch.id, None))
        self._awaited.add(launch.id)
        is_new_guest = launch.is_guest and launch.id not in self._launcher.runs
        try:
            run = self._launcher.start(order_for(launch, self.context))
        except JarvisError as error:
            return self._send(Finished(launch.id, None, str(error)))
        if is_new_guest:
            self._guests.welcome(run.id, launch.ticket)
        if ticket and is_wanted:
            self._board.save(msgspec.structs.replace(ticket, run=run.id))
        return self._answer(run) if run.status == "finished" else None

    def _answer(self, run: Run) -> None:
        if run.id in self._awaited:
            self._awaited.remove(run.id)
            self._send(Finished(run.id, run))

    def _send(self, message: ToEngine) -> None:
        self._outbox[type(message), message.id] = message
        self._woken.set()
