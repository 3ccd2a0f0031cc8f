"""The daemon's end of the engine: it starts that process for open jobs, and launches the runs that they ask for."""

import asyncio
import contextlib
import os
import sys
from collections.abc import Callable
from typing import Any

import msgspec

from jarvis.core.errors import JarvisError
from jarvis.core.feature import Context, Feature
from jarvis.core.preferences import SettingsChanged
from jarvis.core.redact import redact
from jarvis.fleet.board import Board
from jarvis.fleet.jobs import CallOff, Done, Finished, FleetJob, Hosts, Launch
from jarvis.fleet.orders import order_for
from jarvis.runs.launcher import Launcher
from jarvis.runs.model import Run
from jarvis.sessions.state import digest

_IDLE_SECONDS = 60
_LINE_BYTES = 256 << 20


class Engine(Feature):
    """A job stays open, and is sent again after any restart, until its result has been saved."""

    def __init__(self, context: Context, board: Board, launcher: Launcher) -> None:
        super().__init__(context)
        self._board = board
        self._launcher = launcher
        self.jobs: dict[str, FleetJob] = context.journal.load("fleet job", FleetJob)  # type: ignore[arg-type]
        self.handlers: dict[type, Callable[[Any, Done], None]] = {}
        self.may_launch: Callable[[str], bool] = lambda lane: True
        self._outbox: dict[tuple[type, str], FleetJob | Finished | CallOff] = {}
        self.hosts: tuple[str, ...] | None = None
        """The other machines that serve the shared queue."""
        self._endings: set[asyncio.Future[Any]] = set()
        self._awaited: set[str] = set()
        self._called_off: set[str] = set()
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

    async def run(self) -> None:
        stop_listening = self.context.journal.listen(
            lambda event: self._woken.set() if isinstance(event, SettingsChanged) else None
        )
        try:
            while True:
                while not self._is_needed():
                    self._woken.clear()
                    await self._woken.wait()
                await self._serve()
        finally:
            stop_listening()

    def _is_needed(self) -> bool:
        return bool(self.jobs) or all(self._sharing()[:2])

    def _sharing(self) -> tuple[object, ...]:
        """The engine starts again when any of this changes."""
        settings = self.context.settings.current().fleet
        return settings.database_url, settings.serves, settings.database_url and settings.cap

    async def _serve(self) -> None:
        home, pipe = self.context.home, asyncio.subprocess.PIPE
        self._outbox, self._awaited = {(type(job), name): job for name, job in self.jobs.items()}, set()
        with open(complaints := home.root / "fleet.log", "wb") as stderr:
            command = (sys.executable, "-P", "-m", "jarvis.fleet.engine", os.fspath(home.root))
            child = await asyncio.create_subprocess_exec(
                *command, stdin=pipe, stdout=pipe, stderr=stderr, limit=_LINE_BYTES
            )
        assert child.stdin
        assert child.stdout
        feeder = asyncio.create_task(self._feed(child.stdin))
        try:
            async for line in child.stdout:
                self._hear(msgspec.json.decode(line, type=Launch | Done | Hosts | CallOff))
        finally:
            was_idle, self.hosts = feeder.done(), None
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
        sharing = self._sharing()
        with contextlib.suppress(TimeoutError):
            while self._sharing() == sharing:
                self._woken.clear()
                if not self.context.journal.commit():
                    await asyncio.sleep(1)
                    continue
                stdin.writelines([msgspec.json.encode(message) + b"\n" for message in self._outbox.values()])
                self._outbox.clear()
                await asyncio.wait_for(self._woken.wait(), None if self._is_needed() else _IDLE_SECONDS)
        stdin.close()

    def _hear(self, message: Launch | Done | Hosts | CallOff) -> None:
        if isinstance(message, Launch):
            self._launch(message)
        elif isinstance(message, Hosts):
            self.hosts = message.names
            self._board.stir()
        elif isinstance(message, CallOff):
            self._called_off.add(message.id)  # it may still be in its set-up, with no run to end
            runs = [run for run in self._launcher.active() if run.id == digest(message.id)]
            self._endings.add(ending := asyncio.gather(*map(self._launcher.cancel, runs), return_exceptions=True))
            ending.add_done_callback(self._endings.discard)
        elif job := self.jobs.get(message.id):
            self.handlers[type(job)](job, message)
        self.context.journal.commit()

    def _launch(self, launch: Launch) -> None:
        ticket = self._board.tickets.get(launch.ticket.id)
        is_wanted = ticket and ticket.job == launch.job_id and not ticket.interrupted
        if launch.id not in self._launcher.runs and not (
            launch.job_id not in self._called_off if launch.is_guest else is_wanted and self.may_launch(launch.lane)
        ):
            if ticket and is_wanted:
                self._board.save(msgspec.structs.replace(ticket, interrupted=True))
            return self._send(Finished(launch.id, None))
        self._awaited.add(launch.id)
        try:
            run = self._launcher.start(order_for(launch, self.context))
        except JarvisError as error:
            return self._send(Finished(launch.id, None, str(error)))
        if ticket and is_wanted:
            self._board.save(msgspec.structs.replace(ticket, run=run.id))
        return self._answer(run) if run.status == "finished" else None

    def _answer(self, run: Run) -> None:
        if run.id in self._awaited:
            self._awaited.remove(run.id)
            self._send(Finished(run.id, run))

    def _send(self, message: FleetJob | Finished | CallOff) -> None:
        self._outbox[type(message), message.id] = message
        self._woken.set()
