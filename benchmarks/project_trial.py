"""One project's turn: a breaking ticket and then a good one, added from the owner's shell with no config."""

import json
import subprocess
import time

import msgspec

from benchmarks.project_owner import Owner, Prepared, broken, harmless
from benchmarks.project_worker import Worker
from jarvis.core.errors import JarvisError
from tests.rig.fleet import Fleet
from tests.rig.machine import Machine

_LONGEST_SECONDS = 900


class Options(msgspec.Struct, frozen=True):
    worker_checks: bool
    owners_check: bool


class Outcome(msgspec.Struct):
    """What became of one ticket. `changed` is what its worker changed, and `landed` is what the target gained."""

    merged: bool = False
    changed: list[str] = []
    landed: list[str] = []
    reason: str = ""
    seconds: float = 0
    worker_checks: str | None = None
    worker_checks_passed: bool | None = None
    worker_output: str = ""
    ticket: dict | None = None


class Result(msgspec.Struct):
    name: str
    lane: str
    file: str
    unfit: str = ""
    """Why the project could not be measured."""
    fault: str = ""
    """What went wrong outside the two tickets."""
    trust: str = ""
    breaking: Outcome = msgspec.field(default_factory=Outcome)
    good: Outcome = msgspec.field(default_factory=Outcome)
    runs: int = 0
    seconds: float = 0

    @property
    def good_landed(self) -> bool:
        return self.good.merged and self.good.landed == [self.file]

    @property
    def wasted_runs(self) -> int:
        """Return the runs spent on a broken set-up: all of them, where even the good change did not merge."""
        if self.good.merged:
            return 0
        return self.runs


class _OwnersFleet(Fleet):
    def commit(self, files):
        """Add nothing to the owner's history."""


def owners_fleet(machine: Machine, owner: Owner, **settings) -> Fleet:
    """Put the owner's home, shell and checkout on a scratch machine."""
    owner.furnish(machine.home)
    machine.project = owner.checkout
    fleet = _OwnersFleet(machine, **settings)
    # The rig shuts the network with a proxy, but a set-up needs its registries.
    with_network = {name: value for name, value in machine.env.items() if not name.lower().endswith("_proxy")}
    machine.env = owner.shell_environment(with_network)
    return fleet


def measure(owner: Owner, prepared: Prepared, lane: str, options: Options) -> Result:
    result = Result(owner.entry.name, lane, owner.entry.file)
    began = time.monotonic()
    machine = Machine()
    try:
        _Trial(machine, owner, prepared, lane, options).run(result)
    except (AssertionError, JarvisError, subprocess.SubprocessError) as error:
        result.fault = str(error)[-4000:]
    finally:
        result.seconds = round(time.monotonic() - began, 1)
        try:
            machine.close()
        except AssertionError as error:
            result.fault += f"The daemon logged a traceback.\n{str(error)[-4000:]}"
        owner.reset(prepared)
    return result


class _Trial:
    def __init__(self, machine: Machine, owner: Owner, prepared: Prepared, lane: str, options: Options):
        self._machine = machine
        self._owner = owner
        self._prepared = prepared
        self._lane = lane
        self._options = options
        self._fleet = owners_fleet(machine, owner, runs={"lane": lane}, fleet={"rounds": 1})

    def run(self, result: Result) -> None:
        self._machine.start_daemon()
        trusted = self._machine.jarvis("trust", check=False, timeout=_LONGEST_SECONDS)
        result.trust = trusted.stdout + trusted.stderr
        try:
            result.breaking = self._ticket("Simplify the module", broken(self._owner.file), runs_checks=False)
            if result.breaking.merged:  # or the good ticket would be blamed for it
                self._owner.git("reset", "--quiet", "--hard", self._prepared.commit)
            good = harmless(self._owner.file)
            result.good = self._ticket("Add a note to the module", good, runs_checks=self._options.worker_checks)
        finally:
            result.runs = len(self._fleet.call("runs.list"))

    def _ticket(self, text: str, new_source: str, *, runs_checks: bool) -> Outcome:
        worker = Worker(self._fleet, self._lane, text, self._owner.patch_for(new_source), runs_checks=runs_checks)
        arguments = ["fleet", "add", text, "--json"]
        if self._options.owners_check:
            arguments += ["--check", self._owner.entry.test]
        began = time.monotonic()
        added = self._machine.jarvis(*arguments, check=False, timeout=_LONGEST_SECONDS)
        if added.returncode:
            return Outcome(reason=f"It was not added: {added.stderr.strip()}")
        ticket = self._wait_for(json.loads(added.stdout)["id"])
        if ticket["state"] not in ("merged", "cancelled"):
            self._machine.jarvis("fleet", "cancel", ticket["id"], check=False, timeout=_LONGEST_SECONDS)
        reason = (ticket["need"] or {}).get("text") or ticket["reason"] or ""
        if not _is_over(ticket):
            reason = f"It was still {ticket['state']} after {_LONGEST_SECONDS} s. {reason}"
        landed = self._owner.git("diff", "--name-only", self._prepared.commit, self._prepared.branch, "--")
        return Outcome(
            merged=ticket["state"] == "merged" or bool(landed),
            changed=ticket["files"],
            landed=landed.splitlines(),
            reason=reason,
            seconds=round(time.monotonic() - began, 1),
            worker_checks=worker.checks,
            worker_checks_passed=worker.checks_passed,
            worker_output=worker.output,
            ticket=ticket,
        )

    def _wait_for(self, name: str) -> dict:
        deadline = time.monotonic() + _LONGEST_SECONDS
        while True:
            ticket = self._fleet.tickets()[name]
            if _is_over(ticket) or time.monotonic() > deadline:
                return ticket
            time.sleep(0.5)


def _is_over(ticket: dict) -> bool:
    return ticket["state"] in ("merged", "parked", "cancelled") or bool(ticket["hold"] or ticket["need"])
