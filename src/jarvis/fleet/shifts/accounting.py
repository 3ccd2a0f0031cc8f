"""Adds what the fleet's runs cost, on this machine and on others, to the shift that is on."""

from jarvis.core.journal import Journal
from jarvis.fleet.admission import reserve
from jarvis.fleet.admission.shift import CurrentShift, HostFailure
from jarvis.fleet.jobs.protocol import RemoteAttempt
from jarvis.fleet.machines.hosts import WorkerHosts
from jarvis.runs.launcher import Launcher
from jarvis.runs.model import Run

_FAILURE_CHARACTERS = 2000


class ShiftAccounting:
    def __init__(self, journal: Journal, shift: CurrentShift, launcher: Launcher, hosts: WorkerHosts) -> None:
        self._journal = journal
        self._shift = shift
        self._hosts = hosts
        launcher.finished.connect(self._add_run)
        hosts.attempt_ended.connect(self._add_remote_attempt)

    def note_if_unpriced(self, run: Run) -> None:
        """Under a budget, close the lane of a run whose cost cannot be counted."""
        shift = self._shift.active
        if shift and shift.terms.budget_usd and run.unpriced and run.lane not in shift.unpriced_lanes:
            self._journal.report(reserve.uncounted(run.lane, run.model or ""))
            self._shift.change(unpriced_lanes=shift.unpriced_lanes | {run.lane: run.model or ""})

    def _add_run(self, run: Run) -> None:
        shift = self._shift.active
        if not shift or run.trigger != "fleet":
            return
        unpriced_runs = shift.unpriced_runs
        if run.unpriced:
            unpriced_runs += 1
        self._shift.change(cost_usd=shift.cost_usd + (run.cost_usd or 0), unpriced_runs=unpriced_runs)
        self.note_if_unpriced(run)

    def _add_remote_attempt(self, job: RemoteAttempt, run: Run | None, host_failure: str | None) -> None:
        cost_usd = 0.0
        if run:
            self._add_run(run)
            cost_usd = run.cost_usd or 0
        shift = self._shift.active
        if not shift or not job.host:
            return
        ticket = job.ticket
        failures: tuple[HostFailure, ...] = ()
        if host_failure and not shift.failure_of(job.host, ticket.repository, ticket.lane):
            failures = (HostFailure(ticket.repository, ticket.lane, host_failure[:_FAILURE_CHARACTERS]),)
        status = self._hosts.statuses.get(job.host)
        self._shift.add_to_machine(job.host, status.name if status else job.host, cost_usd=cost_usd, failures=failures)
