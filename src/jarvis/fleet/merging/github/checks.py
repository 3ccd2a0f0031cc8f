"""The checks on one commit, with the runs that no longer count set aside."""

from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from jarvis.fleet.merging.github.calls import pages, pages_if_offered
from jarvis.fleet.tickets.model import Ticket

Outcome = Literal["passed", "skipped", "pending", "failed", "cancelled", "needs_approval"]

_OUTCOMES: dict[str, Outcome] = {
    **dict.fromkeys(("success", "neutral"), "passed"),
    **dict.fromkeys(("queued", "in_progress", "requested", "pending"), "pending"),
    **dict.fromkeys(("cancelled", "stale"), "cancelled"),
    **dict.fromkeys(("action_required", "waiting"), "needs_approval"),
    "skipped": "skipped",
}


class Check(Struct, frozen=True, kw_only=True):
    """A check run, a commit status, or a workflow run that its jobs do not account for."""

    name: str
    outcome: Outcome
    id: int
    origin: str
    """The workflow that it belongs to, or else its app and its name. Two workflows may use one name for their jobs."""
    trigger: str = ""
    """A run for the push and a run for the pull request test different trees, so neither replaces the other."""
    suite: int | None = None
    in_cancelled_run: bool = False
    has_log: bool = False
    has_annotations: bool = False
    output: str = ""


class Checks(Struct, frozen=True):
    counted: list[Check]
    set_aside: list[Check]

    def having(self, outcome: Outcome) -> list[Check]:
        return [check for check in self.counted if check.outcome == outcome]


def names_of(checks: list[Check]) -> str:
    names = list(dict.fromkeys(check.name for check in checks))
    if len(names) > 10:
        names[10:] = [f"and {len(names) - 10} more"]
    return ", ".join(names)


def checks_of(ticket: Ticket, commit: str) -> Checks:
    # Workflow runs are read first, so that one which is seen to be finished has all its jobs in the next answer.
    workflow_runs = pages_if_offered(ticket, "actions/runs", "workflow_runs", head_sha=commit)
    check_runs = pages(ticket, f"commits/{commit}/check-runs", "check_runs")
    statuses = pages(ticket, f"commits/{commit}/status", "statuses")

    by_suite = {run["check_suite_id"]: run for run in workflow_runs}
    checks = [_from_check_run(run, by_suite.get(run["check_suite"]["id"])) for run in check_runs]
    for run in workflow_runs:
        whole = _from_workflow_run(run)
        outcomes = {check.outcome for check in checks if check.suite == whole.suite}
        if whole.outcome not in ("passed", "skipped", *outcomes):
            checks.append(whole)
    checks += [_from_status(status) for status in statuses]

    counted = []
    set_aside = []
    running = {_from_workflow_run(run).origin for run in workflow_runs if _outcome(run) == "pending"}
    for check in checks:
        if any(_replaces(other, check) for other in checks):
            set_aside.append(check)
        elif check.outcome == "failed" and check.origin in running:  # it may yet be cancelled or replaced
            counted.append(replace(check, outcome="pending"))
        else:
            counted.append(check)
    return Checks(counted, set_aside)


def _replaces(other: Check, check: Check) -> bool:
    """Tell whether `other` is a re-run of the check, or the run that the check was a cancelled duplicate of."""
    if other.origin != check.origin or other.outcome in ("cancelled", "skipped") or other.in_cancelled_run:
        return False
    if check.outcome == "cancelled" and other.suite != check.suite:
        return True
    if check.outcome == "pending" and other.suite != check.suite:
        return False
    return other.name == check.name and other.trigger == check.trigger and other.id > check.id


def _outcome(run: dict[str, Any]) -> Outcome:
    """Return the outcome of a check run or a workflow run. What is unknown has not passed."""
    if run["status"] == "completed":
        return _OUTCOMES.get(run["conclusion"], "failed")
    return _OUTCOMES.get(run["status"], "pending")


def _from_check_run(run: dict[str, Any], workflow_run: dict[str, Any] | None) -> Check:
    app = (run["app"] or {}).get("slug")
    output = run["output"]
    check = Check(
        name=run["name"],
        outcome=_outcome(run),
        id=run["id"],
        origin=f"app {app} {run['name']}",
        trigger=str(run["check_suite"]["id"]),
        suite=run["check_suite"]["id"],
        has_log=app == "github-actions",
        has_annotations=output["annotations_count"] > 0,
        output="\n".join(output[part] for part in ("title", "summary", "text") if output[part]),
    )
    if workflow_run is None:
        return check
    whole = _from_workflow_run(workflow_run)
    check = replace(check, origin=whole.origin, trigger=whole.trigger, in_cancelled_run=whole.in_cancelled_run)
    if check.in_cancelled_run and check.outcome == "failed":  # a job that sums up the others fails when they stop
        return replace(check, outcome="cancelled")
    return check


def _from_workflow_run(run: dict[str, Any]) -> Check:
    return Check(
        name=run["name"] or run["path"],
        outcome=_outcome(run),
        id=run["id"],
        origin=f"workflow {run['workflow_id']}",
        trigger=run["event"],
        suite=run["check_suite_id"],
        in_cancelled_run=_outcome(run) == "cancelled",
        output=f"{run['path']} ended with {run['conclusion']}, and none of its jobs says why.",
    )


def _from_status(status: dict[str, Any]) -> Check:
    return Check(
        name=status["context"],
        outcome=_OUTCOMES.get(status["state"], "failed"),
        id=status["id"],
        origin=f"status {status['context']}",
        output="\n".join(status[part] for part in ("description", "target_url") if status[part]),
    )
