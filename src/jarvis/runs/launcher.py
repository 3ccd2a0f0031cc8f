"""The one launcher. It starts a supervisor for each run, and follows it, also one that an earlier daemon started."""

import asyncio
import contextlib
import os
import secrets
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from jarvis.core.errors import InvalidError, JarvisError
from jarvis.core.feature import Context, Feature
from jarvis.core.gate import CallingRun
from jarvis.core.prefixes import by_prefix
from jarvis.core.processes import environment
from jarvis.core.projects import ORIGIN
from jarvis.core.records import Records
from jarvis.core.settings.runs import Lane
from jarvis.core.signals import Signal
from jarvis.harness.quota import Reading
from jarvis.harness.runner import RUN_VARIABLE, Ending
from jarvis.quota import payers
from jarvis.runs import bounds, family, lanes, leftovers, log, overage, placeholders
from jarvis.runs.environment import environment_for
from jarvis.runs.model import Command, Orders, Progress, Run, RunChanged
from jarvis.runs.order import Order
from jarvis.workspace.access import with_scratch
from jarvis.workspace.folders import remove_tree

_KEPT_RUNS = 500
_RESULT_CHARACTERS = 4000
_CONFIRM_SECONDS = 10
_LOST = Ending("lost", "Its supervisor was killed, or the machine restarted. It was not started again.")


class Launcher(Feature):
    supervisor = "jarvis.runs.supervisor"
    """The module that is started for each run. The demo's starts no agent."""

    def __init__(self, context: Context, record_readings: Callable[[Sequence[Reading]], None]) -> None:
        """`record_readings` stores the readings of quota that runs report."""
        super().__init__(context)
        self.runs = Records(context.journal, "run", Run, order=lambda run: run.started_at)
        self.progress: dict[str, Progress] = {}
        self.finishers: list[Callable[[Run], Run | None]] = []
        """For this package's features: each may return a run that has just finished with a note added."""
        self.finished: Signal[[Run]] = Signal()
        """Sent as a run finishes, after the finishers. What its receivers change is saved in the same commit."""
        self.changing: Signal[[]] = Signal()
        """Sent before any change to a run or to its progress is committed."""
        self.progressed: Signal[[str, Progress]] = Signal()
        """Sent with a run's id and each progress that it reports, once that is saved."""
        self.readings_recorded: Signal[[Sequence[Reading]]] = Signal()
        self._record_readings = record_readings
        self._pids: dict[str, int] = {}
        self._commands: set[asyncio.Future[Any]] = set()
        self._followed: set[str] = set()
        self._links: dict[str, asyncio.StreamWriter] = {}
        self._unfollowed: asyncio.Queue[tuple[str, subprocess.Popen[bytes] | None]] = asyncio.Queue()

    async def run(self) -> None:
        self._followed.clear()
        for run in self.active():
            self._unfollowed.put_nowait((run.id, None))
        async with asyncio.TaskGroup() as tasks:
            while True:
                name, child = await self._unfollowed.get()
                if name not in self._followed:
                    self._followed.add(name)
                    tasks.create_task(self._follow(name, child))

    def run_of(self, lineage: list[int]) -> CallingRun | None:
        """Return the run that a process belongs to, given its id and those of its ancestors.

        A process that has slipped out from under its supervisor is still known by the run's variable.
        """
        name = next((name for name, pid in self._pids.items() if pid in lineage), None)
        if not name and lineage and self._pids:
            name = environment(lineage[0], RUN_VARIABLE).get(RUN_VARIABLE)
        run = self.runs.get(name or "")
        if not run:
            return None
        return CallingRun(run.id, run.kind, run.subject)

    def active(self) -> list[Run]:
        return [run for run in self.runs.values() if run.status != "finished"]

    def find(self, prefix: str) -> Run:
        """Find a run by the first letters of its id, or a ticket's latest run by those of the ticket's."""
        if prefix and not any(name.startswith(prefix) for name in self.runs):
            of_tickets = [run for run in self.runs.values() if run.kind in ("worker", "judge")]
            latest = {run.subject: run for run in of_tickets if run.subject.startswith(prefix)}
            if len(latest) == 1:
                return latest.popitem()[1]
        return by_prefix(self.runs, prefix, "runs", "jarvis runs")

    def start(self, order: Order) -> Run:
        """Start a run. It is saved before its supervisor starts, so a crash can lose it but never start it twice."""
        settings = self.context.settings.current().runs
        home = self.context.home
        if order.id and order.id in self.runs:
            return self.runs[order.id]
        if len(self.active()) >= settings.at_once:
            raise InvalidError(f"{settings.at_once} runs are under way, which is the limit in runs.at_once.")
        lane_name, lane = lanes.choose_lane(settings, order.lane)
        name = order.id or secrets.token_hex(4)
        orders = self._orders_for(order, name, lane)
        job = orders.job
        run = Run(
            id=name,
            kind=order.kind,
            name=order.name,
            subject=order.subject,
            project=order.project,
            trigger=order.trigger,
            lane=lane_name,
            harness=lane.harness,
            billing=lane.billing,
            bank=lane.bank,
            model=job.model,
            started_at=time.time(),
            log=orders.log,
        )
        child = None
        if job.cwd.startswith(f"{home.root.resolve()}/") and job.cwd != order.project:
            self.context.journal.put(ORIGIN, job.cwd, order.project)
        self._save(run)
        try:
            if self.context.journal.write_error:
                raise JarvisError(self.context.journal.write_error)
            log.prepare_folder(order.logs, order.log, settings.keep_logs_days)
            child = self._spawn(name, orders, environment_for(lane) | dict(order.variables))
            self._pids[name] = child.pid
        except OSError as error:
            self._note(name, Progress(ending=Ending("failed", f"Cannot start: {error}"), ended_at=time.time()))
            raise JarvisError(f"Cannot start the run: {error}") from error
        finally:
            self._unfollowed.put_nowait((name, child))
        return run

    async def cancel(self, run: Run) -> Run:
        return await self.command(run, Command("cancel"), lambda: False)

    async def tell(self, run: Run, text: str) -> Run:
        """Hand a run one more message. If its model never gets it, the finished run says `unheard`."""
        return await self.command(run, Command("tell", text=text), lambda: True)

    def cancel_soon(self, run: Run) -> None:
        """Cancel a run without waiting for it to end."""
        self._in_background(self.cancel(run))

    def tell_soon(self, run: Run, text: str) -> None:
        """Hand a run a message without waiting."""
        self._in_background(self.tell(run, text))

    def record_readings(self, readings: Sequence[Reading]) -> None:
        """Record what a run, here or on another machine, has learnt of its quota."""
        self.readings_recorded.send(readings)
        try:
            self._record_readings(readings)
        except JarvisError as error:
            self.context.journal.report(str(error))

    async def pause(self, run: Run, paused: bool) -> Run:
        command = Command("pause" if paused else "continue")
        return await self.command(run, command, lambda: (self.runs[run.id].status == "paused") == paused)

    async def command(self, run: Run, command: Command, obeyed: Callable[[], bool]) -> Run:
        """Send a command to a run's supervisor, and return once `obeyed` holds or the run has finished."""
        if run.status == "finished":
            raise InvalidError(f"That run has already finished: {run.outcome}.")
        try:
            async with asyncio.timeout(_CONFIRM_SECONDS):
                while run.id not in self._links and self.runs[run.id].status != "finished":  # noqa: ASYNC110
                    await asyncio.sleep(0.01)
                if run.id in self._links:
                    self._links[run.id].write(msgspec.json.encode(command) + b"\n")
                while not obeyed() and self.runs[run.id].status != "finished":
                    await self.context.journal.wait_past(self.context.journal.seq)
        except TimeoutError as error:
            raise JarvisError("The run's supervisor has not confirmed it.") from error
        return self.runs[run.id]

    def _orders_for(self, order: Order, name: str, lane: Lane) -> Orders:
        """Complete an order from its lane and the settings, into what a supervisor is given."""
        settings = self.context.settings.current().runs
        home = self.context.home
        job = order.job
        context_window = None
        if job.model in (None, lane.model):
            context_window = lane.context_window
        job = replace(
            job,
            model=job.model or lane.model,
            effort=job.effort or lane.effort,
            context_window=context_window,
            billing=lane.billing,
            command=lane.command,
            agent_folders=lane.folders,
            budget_usd=job.budget_usd or settings.budget_usd,
            hidden=bounds.hidden_paths(home),
            read_only=(*job.read_only, *bounds.read_only_paths(job.cwd), *bounds.projects_inside(job.cwd, home)),
        )
        check_sandbox = bounds.sandbox_for(job.cwd, home, settings)
        if not job.attended:
            runs_commands = job.declares("Bash") or bool(order.proof.check)
            sandbox = job.sandbox or bounds.unattended_sandbox(job, home, settings, runs_commands=runs_commands)
            check_sandbox = bounds.check_sandbox_within(sandbox, check_sandbox)
            try:
                job = replace(job, sandbox=with_scratch(sandbox, self._scratch(name)))
            except OSError as error:
                raise JarvisError(f"Cannot start the run: {error}") from error
        return Orders(
            harness=lane.harness,
            job=job,
            log=str(order.logs / order.log),
            prices=str(home.root / "prices.json"),
            timeout_seconds=order.timeout_seconds or settings.timeout_seconds,
            proof=order.proof,
            sandbox=check_sandbox,
            notes=order.notes,
            unpriced_turns=settings.unpriced_turns,
            stuck_seconds=settings.stuck_seconds,
            use_credits=settings.use_credits,
            held_until=overage.held_until(home, lane, self.runs.values()),
        )

    def _in_background(self, command: Awaitable[Run]) -> None:
        task = asyncio.gather(command, return_exceptions=True)  # the run may have finished meanwhile
        self._commands.add(task)
        task.add_done_callback(self._commands.discard)

    def _folder(self, name: str) -> Path:
        return self.context.home.runs / name

    def _scratch(self, name: str) -> Path:
        """Return the folder for an unattended run's HOME and temporary files."""
        return self.context.home.root / "tmp" / name

    def _spawn(self, name: str, orders: Orders, variables: dict[str, str]) -> subprocess.Popen[bytes]:
        """Start a supervisor. Its socket is made here, so that "nobody listens" always means that it is gone."""
        folder = self._folder(name)
        folder.mkdir(mode=0o700, parents=True)
        (folder / "orders.json").write_bytes(msgspec.json.encode(orders))
        with (
            socket.create_server(str(folder / "s"), family=socket.AF_UNIX) as listener,
            (folder / "fault").open("wb") as fault,
        ):
            return subprocess.Popen(
                [sys.executable, "-P", "-m", self.supervisor, folder, str(listener.fileno())],
                env=variables | {RUN_VARIABLE: name},
                cwd=folder,
                stdin=subprocess.DEVNULL,
                stdout=fault,
                stderr=fault,
                pass_fds=[listener.fileno()],
                start_new_session=True,
            )

    async def _follow(self, name: str, child: subprocess.Popen[bytes] | None) -> None:
        """Follow a run until its supervisor is gone, and then record how it ended and clear its folders away."""
        folder = self._folder(name)
        while await self._listen(name, folder / "s", child):
            pass
        try:
            progress = msgspec.json.decode((folder / "ended.json").read_bytes(), type=Progress)
        except (OSError, ValueError):
            await asyncio.to_thread(family.end_all, name)
            placeholders.clear(folder)
            leftovers.clear(self.context.home, folder)
            fault = ""
            if (folder / "fault").exists():
                fault = (folder / "fault").read_text(errors="replace")[-500:]
            ending = replace(_LOST, text=f"{_LOST.text} {fault}".strip())
            progress = replace(self.progress.get(name, Progress()), ending=ending, ended_at=time.time(), requests=())
        self._note(name, progress)
        self.progress.pop(name, None)
        self._pids.pop(name, None)
        self._followed.remove(name)
        if not self.context.journal.write_error:
            shutil.rmtree(folder, ignore_errors=True)
        await asyncio.to_thread(remove_tree, self._scratch(name))
        if child:
            await asyncio.to_thread(child.wait)

    async def _listen(self, name: str, path: Path, child: subprocess.Popen[bytes] | None) -> bool:
        """Take in a supervisor's progress until it hangs up. Return whether there was one to listen to."""
        try:
            reader, self._links[name] = await asyncio.open_unix_connection(os.fspath(path), limit=64 << 20)
        except OSError:
            return False
        with contextlib.closing(self._links[name]), contextlib.suppress(ConnectionError, ValueError):
            async for line in reader:
                progress = msgspec.json.decode(line, type=Progress)
                self._pids[name] = progress.pid
                self._note(name, progress)
        del self._links[name]
        return True

    def _note(self, name: str, progress: Progress) -> None:
        """Record a run's progress, and its end if it has come."""
        if progress.readings != self.progress.get(name, Progress()).readings:
            self.record_readings(progress.readings)
        run = self.runs.get(name)
        if not run or run.status == "finished":
            return
        self.progress[name] = progress
        if progress.session and not run.session and (run.bank or run.billing == "api"):
            with contextlib.suppress(JarvisError, OSError):  # it serves only an estimate
                payers.note(self.context.home, progress.session, run.bank)
        run = _with_progress(run, progress)
        if progress.ending:
            run = _with_ending(run, progress.ending, progress.ended_at)
            self.runs.put(name, run)
            for finish in self.finishers:
                run = finish(run) or run
            self.finished.send(run)
        self._save(run)
        self.progressed.send(name, progress)

    def _save(self, run: Run) -> None:
        if run != self.runs.get(run.id) or run.status == "finished":
            self.runs.put(run.id, run)
            self.context.journal.emit(RunChanged(run))
        for old in list(self.runs.values())[:-_KEPT_RUNS]:
            if old.status == "finished":
                self.runs.delete(old.id)
        self.changing.send()
        self.context.journal.commit()


def _with_progress(run: Run, progress: Progress) -> Run:
    if progress.paused:
        run = replace(run, status="paused")
    elif progress.requests:
        run = replace(run, status="waiting")
    else:
        run = replace(run, status="running")
    if progress.cost_usd is not None:
        run = replace(run, cost_usd=progress.cost_usd)
    return replace(
        run,
        activity=progress.activity,
        session=progress.session or run.session,
        model=progress.model or run.model,
        unpriced=progress.unpriced,
        on_credits=progress.on_credits or run.on_credits,
        log_size=max(progress.log_size, run.log_size),
    )


def _with_ending(run: Run, ending: Ending, ended_at: float | None) -> Run:
    return replace(
        run,
        status="finished",
        activity=None,
        ended_at=ended_at,
        outcome=ending.outcome,
        unpriced=run.unpriced or (run.cost_usd is None and ending.outcome == "success"),
        result=ending.text[:_RESULT_CHARACTERS],
        structured=ending.structured,
        resets_at=ending.resets_at,
        outage=ending.outage,
        unheard=ending.unheard,
    )
