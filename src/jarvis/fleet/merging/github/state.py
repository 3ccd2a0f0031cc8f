"""Where a ticket's pull request stands."""

import time
from typing import Any, Literal

from jarvis.fleet.merging.github.calls import api
from jarvis.fleet.merging.github.checks import Checks, checks_of, names_of
from jarvis.fleet.merging.github.logs import failure_report
from jarvis.fleet.merging.github.opening import expected_head, foreign_head_advice, forget_pushes, remote_head
from jarvis.fleet.merging.github.rules import Removal, Standing, changes_are_asked_for, has_open_thread, standing_of
from jarvis.fleet.tickets.model import Ticket

PullState = Literal["waiting", "green", "behind", "red", "blocked", "merged", "closed"]
"""`behind` needs a new head on the current target, `red` needs the worker, and `blocked` needs a person."""
_Finding = tuple[PullState, str]

_PATIENCE_SECONDS = 15 * 60


def pull_state(ticket: Ticket, *, private_only: bool = False) -> tuple[PullState, str]:
    """Return the pull request's state, with the merge commit or the reason. Anything unknown is not green."""
    pull = api(ticket, f"pulls/{ticket.pull}")
    if pull["head"]["sha"] != expected_head(ticket) or pull["base"]["ref"] != ticket.target:
        return _not_as_judged(ticket, pull)
    forget_pushes(ticket)
    if pull["merged"]:
        return "merged", pull["merge_commit_sha"]
    if pull["state"] != "open":
        return "closed", "Its pull request was closed."
    standing = standing_of(ticket, pull)
    if standing.is_queued:
        return "waiting", "Its pull request is in GitHub's merge queue."
    checks = checks_of(ticket, expected_head(ticket))
    if checks.having("failed"):
        return "red", failure_report(ticket, checks.having("failed"), "on its pull request")
    if pull["mergeable_state"] == "dirty":
        return "red", f"It conflicts with {ticket.target}."
    finding = _unfinished_checks(ticket, checks, standing)
    if finding:
        return finding
    if standing.removal:
        return _after_removal(ticket, standing.removal)
    advice = _advice_for_a_person(ticket, pull, standing, private_only)
    if advice:
        return "blocked", advice
    return _mergeability(ticket, pull, checks, standing)


def _not_as_judged(ticket: Ticket, pull: dict[str, Any]) -> _Finding:
    if pull["state"] != "open":
        forget_pushes(ticket)
        if pull["merged"]:
            return "closed", "Its pull request was merged with a head or a base that was not judged."
        return "closed", "Its pull request was closed."
    if pull["base"]["ref"] != ticket.target:
        return "blocked", f"Its pull request's base was changed. Set it back to {ticket.target}, or merge it yourself."
    found = remote_head(ticket)
    if found and found != expected_head(ticket):
        return "blocked", foreign_head_advice(ticket, found)
    return "waiting", "Its pull request does not show the latest push yet."


def _unfinished_checks(ticket: Ticket, checks: Checks, standing: Standing) -> _Finding | None:
    unapproved = checks.having("needs_approval")
    if unapproved:
        return "blocked", f"These checks wait for a person: {names_of(unapproved)}. Approve them on its pull request."
    if checks.having("pending"):
        return "waiting", "Its pull request waits for checks."
    cancelled = checks.having("cancelled")
    if cancelled:
        return "blocked", f"These checks were cancelled: {names_of(cancelled)}. Run them again on its pull request."
    missing = standing.required_checks - {check.name for check in checks.counted}
    if checks.counted and not missing:
        return None
    if not _is_overdue(ticket):
        return "waiting", "Its pull request waits for checks."
    if missing:
        return "blocked", (
            f"These required checks have not started on its pull request: {', '.join(sorted(missing))}. "
            f"Start them, or correct the rules of {ticket.target}."
        )
    return "blocked", "No check has started on its pull request. Start one, or merge it yourself."


def _after_removal(ticket: Ticket, removal: Removal) -> _Finding:
    """Decide what follows when the merge queue gives a pull request up. Jarvis never queues the same head twice."""
    if removal.reason == "failed_checks":
        if removal.commit is None:
            return "red", f"Its checks failed in the merge queue, on top of the latest {ticket.target}."
        checks = checks_of(ticket, removal.commit)
        if checks.having("failed"):
            return "red", failure_report(ticket, checks.having("failed"), "in the merge queue")
        if checks.having("pending"):
            return "waiting", "Its pull request left the merge queue, whose checks have yet to say why."
    return "blocked", (
        f"Its pull request was taken out of the merge queue ({removal.reason.replace('_', ' ')}), "
        "with no failure for a worker to mend. Add it to the queue again on GitHub, or cancel the ticket."
    )


def _advice_for_a_person(ticket: Ticket, pull: dict[str, Any], standing: Standing, private_only: bool) -> str | None:
    if pull["draft"]:
        return "Its pull request was made a draft. Mark it as ready for review."
    if changes_are_asked_for(ticket):
        return "A reviewer has asked for changes. Have them approve its pull request, or dismiss their review."
    if has_open_thread(ticket, pull):
        return "A review thread on its pull request is not resolved. Resolve it on GitHub."
    if standing.needs_review:
        return "Its pull request needs an approving review. Ask for one on GitHub."
    if private_only and (pull["base"]["repo"] or {}).get("private") is not True:
        return "Its pull request is green, and yours to merge: the repository is not known to be private."
    return None


def _mergeability(ticket: Ticket, pull: dict[str, Any], checks: Checks, standing: Standing) -> _Finding:
    """Go by GitHub's own word, once Jarvis has found nothing in the way."""
    word = pull["mergeable_state"]
    good = ["clean", "has_hooks"]
    if checks.set_aside:  # GitHub still counts them
        good.append("unstable")
    if standing.has_queue:  # the queue brings it up to date, and refuses it if a rule is not met
        good += ["behind", "blocked"]
    if word in good:
        return "green", "Its pull request is green."
    if word == "behind":
        return "behind", f"Its pull request must be brought up to date with {ticket.target}."
    if word == "unknown" or not _is_overdue(ticket):
        return "waiting", f"GitHub calls its pull request {word}."
    return "blocked", f"Its checks pass, but GitHub calls its pull request {word}. Open it to see which rule is unmet."


def _is_overdue(ticket: Ticket) -> bool:
    return time.time() - ticket.since > _PATIENCE_SECONDS
