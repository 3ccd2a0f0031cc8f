"""The daemon's client of the engine. It starts that process while there are jobs, and passes on what it says."""

import asyncio
import contextlib
import time
from typing import NamedTuple, assert_never

from jarvis.core.events import Event
from jarvis.core.feature import Context, Feature
from jarvis.core.jsonlines import JsonLinesProcess, python_module
from jarvis.core.preferences import SettingsChanged
from jarvis.core.records import Records
from jarvis.core.redact import redact
from jarvis.core.signals import Signal
from jarvis.core.store import damage_in
from jarvis.fleet.jobs.protocol import (
    Directions,
    Done,
    FleetJob,
    Hosts,
    HostStatus,
    Launch,
    Leave,
    ToDaemon,
    ToEngine,
)
from jarvis.fleet.tickets import transitions
from jarvis.fleet.tickets.board import Board
from jarvis.fleet.tickets.model import FleetSwitched
from jarvis.runs.launcher import Launcher
from jarvis.sessions.state import digest

_IDLE_SECONDS = 60
_RESTART_SECONDS = 3


class _Sharing(NamedTuple):
    """How this machine shares a fleet. The engine starts again when any of it changes."""

    url: str | None
    serves: bool
    cap: int | None


class EngineClient(Feature):
    """Keeps the open jobs, and sends them to the engine.

    A job is saved in the same commit as the change to its ticket, which DBOS's own database cannot be part of. It is
    sent again after any restart until it is closed, and DBOS knows it by its id and carries it out only once.
    """

    def __init__(self, context: Context, board: Board, launcher: Launcher) -> None:
        super().__init__(context)
        self._board = board
        self._launcher = launcher
        self.jobs: Records[FleetJob] = Records(context.journal, "fleet job", FleetJob)  # type: ignore[arg-type]
        self.job_done: Signal[[FleetJob, Done]] = Signal()
        """The receiver that takes the result must `close` the job."""
        self.launch_requested: Signal[[Launch]] = Signal()
        self.directions_received: Signal[[Directions]] = Signal()
        self.hosts_changed: Signal[[Hosts | None]] = Signal()
        """Sent with None when the engine has ended, and the other machines are no longer known."""
        self._outbox: list[ToEngine] = []
        self._standing: dict[type, Directions | HostStatus] = {}
        self._follows_hosts = False
        self._started_with: _Sharing | None = None
        self._is_leaving = False
        self._woken = asyncio.Event()

    @property
    def serves(self) -> bool:
        """Whether this machine takes other machines' tickets now."""
        return self._sharing().serves

    def open(self, job: FleetJob) -> None:
        self.jobs.put(job.id, job)
        self.send(job)

    def close(self, job: FleetJob) -> None:
        self.jobs.delete(job.id)
        self._woken.set()

    def send(self, message: ToEngine) -> None:
        """Send a message once the journal's changes so far are saved."""
        self._outbox.append(message)
        self._woken.set()

    def keep_told(self, message: Directions | HostStatus) -> None:
        """Send a message that stands until the next of its kind. Each new engine is sent it again."""
        if message != self._standing.get(type(message)):
            self._standing[type(message)] = message
            self.send(message)

    def follow_hosts(self, on: bool) -> None:
        """Keep the engine running without a job, so that the other machines are known."""
        if on != self._follows_hosts:
            self._follows_hosts = on
            self._woken.set()

    async def run(self) -> None:
        stop_listening = self.context.journal.listen(self._on_event)
        try:
            while True:
                self._woken.clear()
                if self._is_needed():
                    await self._run_engine()
                else:
                    self._outbox.clear()
                    self._stop_hosting_if_asked()
                    await self._woken.wait()
        finally:
            stop_listening()

    def _on_event(self, event: Event) -> None:
        if isinstance(event, SettingsChanged | FleetSwitched):
            self._woken.set()

    def _is_needed(self) -> bool:
        sharing = self._sharing()
        return bool(self.jobs or self._is_leaving or sharing.serves or (sharing.url and self._follows_hosts))

    def _sharing(self) -> _Sharing:
        settings = self.context.settings.current().fleet
        if not settings.database_url:
            return _Sharing(None, False, None)
        return _Sharing(settings.database_url, settings.serves and not self._board.stopped, settings.cap)

    def _stop_hosting_if_asked(self) -> None:
        """End the runs on other machines' tickets once this one serves no more, whether or not the engine answers."""
        if self.serves:
            return
        if self._started_with and self._started_with.serves and not self._is_leaving:
            self._is_leaving = True
            self.send(Leave())
        for run in self._launcher.active():
            if run.kind == "worker" and run.subject not in self._board.tickets:
                self._launcher.cancel_soon(run)

    async def _set_damaged_store_aside(self) -> None:
        """Move a damaged fleet.db away. Each open job then starts again, so its worker is stopped first."""
        path = self.context.home.root / "private" / "fleet.db"
        damage = await asyncio.to_thread(damage_in, path)
        if not damage:
            return
        run_ids = {digest(job_id) for job_id in self.jobs}
        for ticket in self._board.open():
            self._board.save(transitions.interrupted(ticket))
        stopping = [self._launcher.cancel(run) for run in self._launcher.active() if run.id in run_ids]
        await asyncio.gather(*stopping, return_exceptions=True)
        prefix = f"damaged-{time.strftime('%Y%m%d-%H%M%S')}-"
        for file in list(path.parent.glob("fleet.db*")):
            file.rename(file.with_name(prefix + file.name))
        self.context.journal.report(
            f"{path} was damaged ({damage}), and is kept as {prefix}{path.name}. Tickets go on from their work so far."
        )

    async def _run_engine(self) -> None:
        """Run one engine process until it ends."""
        await self._set_damaged_store_aside()
        self._outbox = [*self._standing.values(), *self.jobs.values()]
        self._started_with = self._sharing()
        command = python_module("jarvis.fleet.engine", self.context.home.root)
        if self._started_with.serves:
            command.append("--serve")
        log_path = self.context.home.root / "fleet.log"
        with open(log_path, "wb") as log:
            engine = await JsonLinesProcess.start("The fleet's engine", command, log=log)
        feeder = asyncio.create_task(self._feed(engine))
        try:
            async for message in engine.messages(ToDaemon):
                self._receive(message)
        finally:
            was_asked_to_end = feeder.done()
            self._started_with = None
            self._is_leaving = False
            self.hosts_changed.send(None)
            feeder.cancel()
            await engine.stop(grace_seconds=None)
        if not was_asked_to_end:
            last_lines = redact(log_path.read_text(errors="replace"))[-300:].strip()
            self.context.journal.report(f"The fleet's engine stopped, and will start again. {last_lines}")
            self.context.journal.commit()
            await asyncio.sleep(_RESTART_SECONDS)

    async def _feed(self, engine: JsonLinesProcess) -> None:
        """Send the outbox until the engine is idle or must start again, and then close its input, which ends it."""
        with contextlib.suppress(TimeoutError):
            while True:
                self._stop_hosting_if_asked()
                self._woken.clear()
                if self._sharing() != self._started_with and not self._is_leaving:
                    break
                if not self.context.journal.commit():  # nothing is sent before it is saved
                    await asyncio.sleep(1)
                    continue
                for message in self._outbox:
                    engine.send(message)
                self._outbox.clear()
                timeout = None if self._is_needed() else _IDLE_SECONDS
                await asyncio.wait_for(self._woken.wait(), timeout)
        engine.close_input()

    def _receive(self, message: ToDaemon) -> None:
        match message:
            case Done():
                if message.id in self.jobs:
                    self.job_done.send(self.jobs[message.id], message)
            case Launch():
                self.launch_requested.send(message)
            case Directions():
                self.directions_received.send(message)
            case Hosts():
                self.hosts_changed.send(message)
            case Leave():
                self._started_with = None
                self._is_leaving = False
                self._woken.set()
            case _:
                assert_never(message)
        self.context.journal.commit()
