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
from collections.abc import Callable, Sequence
from pathlib import Path

import msgspec
from msgspec.structs import replace

from jarvis.core.errors import InvalidError, JarvisError
from jarvis.core.feature import Context, Feature
from jarvis.core.gate import CallingRun
from jarvis.core.prefixes import by_prefix
from jarvis.core.processes import environment
from jarvis.core.projects import ORIGIN
from jarvis.core.records import Records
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

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.runs = Records(context.journal, "run", Run, order=lambda run: run.started_at)
        self.progress: dict[str, Progress] = {}
        self._pids: dict[str, int] = {}
        self.finishers: list[Callable[[Run], Run | None]] = []
        """Called as a run finishes, and saved in the same commit. One may return the run with a note added."""
        self.watchers: list[Callable[[str, Progress], None]] = []
        """Called with a run's id and each progress that it tells, once that is saved."""
        self.finished: Signal[[Run]] = Signal()
        """Sent as a run finishes, after the finishers. What its receivers change is saved in the same commit."""
        self.changing: Signal[[]] = Signal()
        """Sent before any change to a run or to its progress is committed."""
        self.progressed: Signal[[str, Progress]] = Signal()
        """Sent with a run's id and each progress that it reports, once that is saved."""
        self.on_progress: Callable[[], None] = lambda: None
        self.on_readings: Callable[[Sequence[Reading]], None] = lambda _: None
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
        """A process that has slipped out from under its supervisor is still known by the run's mark."""
        name = next((name for name, pid in self._pids.items() if pid in lineage), None)
        if not name and lineage and self._pids:
            name = environment(lineage[0], RUN_VARIABLE).get(RUN_VARIABLE)
        run = self.runs.get(name or "")
        return CallingRun(run.id, run.kind, run.subject) if run else None

    def active(self) -> list[Run]:
        return [run for run in self.runs.values() if run.status != "finished"]

    def find(self, prefix: str) -> Run:
        return by_prefix(self.runs, prefix, "runs", "jarvis runs")

    def start(self, order: Order) -> Run:
        """The run is saved before its supervisor starts, so a crash can lose it but never start it twice."""
        settings, home = self.context.settings.current().runs, self.context.home
        if order.id and order.id in self.runs:
            return self.runs[order.id]
        if len(self.active()) >= settings.at_once:
            raise InvalidError(f"{settings.at_once} runs are under way, which is the limit in runs.at_once.")
        lane_name, lane = lanes.choose_lane(settings, order.lane)
        name, job = order.id or secrets.token_hex(4), order.job
        job = replace(
            job,
            model=job.model or lane.model,
            effort=job.effort or lane.effort,
            context_window=lane.context_window if job.model in (None, lane.model) else None,
            billing=lane.billing,
            command=lane.command,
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
        orders = Orders(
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

    async def pause(self, run: Run, paused: bool) -> Run:
        command = Command("pause" if paused else "continue")
        return await self.command(run, command, lambda: (self.runs[run.id].status == "paused") == paused)

    async def command(self, run: Run, command: Command, obeyed: Callable[[], bool]) -> Run:
        """Return once the supervisor's progress shows that it has obeyed."""
        if run.status == "finished":
            raise InvalidError(f"That run has already finished: {run.outcome}.")
        try:
            async with asyncio.timeout(_CONFIRM_SECONDS):
                while run.id not in self._links and self.runs[run.id].status != "finished":  # noqa: ASYNC110
                    await asyncio.sleep(0.01)
                if link := self._links.get(run.id):
                    link.write(msgspec.json.encode(command) + b"\n")
                while not obeyed() and self.runs[run.id].status != "finished":
                    await self.context.journal.wait_past(self.context.journal.seq)
        except TimeoutError as error:
            raise JarvisError("The run's supervisor has not confirmed it.") from error
        return self.runs[run.id]

    def _folder(self, name: str) -> Path:
        return self.context.home.runs / name

    def _scratch(self, name: str) -> Path:
        """Return the folder for an unattended run's HOME and temporary files."""
        return self.context.home.root / "tmp" / name

    def _spawn(self, name: str, orders: Orders, variables: dict[str, str]) -> subprocess.Popen[bytes]:
        """The socket is made here and handed over, so "nobody listens" always means that the supervisor is gone."""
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
        folder = self._folder(name)
        while await self._listen(name, folder / "s", child):
            pass
        try:
            progress = msgspec.json.decode((folder / "ended.json").read_bytes(), type=Progress)
        except (OSError, ValueError):
            await asyncio.to_thread(family.end_all, name)
            placeholders.clear(folder)
            leftovers.clear(self.context.home, folder)
            fault = (folder / "fault").read_text(errors="replace")[-500:] if (folder / "fault").exists() else ""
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
        """Return whether there was a supervisor to listen to."""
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
        if progress.readings != self.progress.get(name, Progress()).readings:
            try:
                self.on_readings(progress.readings)
            except JarvisError as error:
                self.context.journal.report(str(error))
        if name not in self.runs or self.runs[name].status == "finished":
            return
        run, self.progress[name] = self.runs[name], progress
        if progress.session and not run.session and (run.bank or run.billing == "api"):
            with contextlib.suppress(JarvisError, OSError):  # it serves only an estimate
                payers.note(self.context.home, progress.session, run.bank)
        run = replace(
            run,
            status="paused" if progress.paused else "waiting" if progress.requests else "running",
            activity=progress.activity,
            session=progress.session or run.session,
            model=progress.model or run.model,
            cost_usd=run.cost_usd if progress.cost_usd is None else progress.cost_usd,
            unpriced=progress.unpriced,
            on_credits=progress.on_credits or run.on_credits,
            log_size=max(progress.log_size, run.log_size),
        )
        if ending := progress.ending:
            run = replace(run, status="finished", activity=None, ended_at=progress.ended_at, outcome=ending.outcome)
            run = replace(run, unpriced=run.unpriced or (run.cost_usd is None and ending.outcome == "success"))
            run = replace(
                run, result=ending.text[:_RESULT_CHARACTERS], structured=ending.structured, resets_at=ending.resets_at
            )
            run = replace(run, outage=ending.outage, unheard=ending.unheard)
            self.runs.put(name, run)
            for finish in self.finishers:
                run = finish(run) or run
            self.finished.send(run)
        self._save(run)
        for watch in self.watchers:
            watch(name, progress)
        self.progressed.send(name, progress)

    def _save(self, run: Run) -> None:
        journal = self.context.journal
        if run != self.runs.get(run.id) or run.status == "finished":
            self.runs.put(run.id, run)
            journal.emit(RunChanged(run))
        for old in list(self.runs.values())[:-_KEPT_RUNS] if len(self.runs) > _KEPT_RUNS else ():
            if old.status == "finished":
                self.runs.delete(old.id)
        self.on_progress()
        self.changing.send()
        journal.commit()
