"""The state machine of a ticket. Each function takes a ticket and what happened to it, and returns the new ticket.

All of them are pure. `rounds` is how many attempts a ticket may have.
"""

import re
from collections.abc import Callable, Sequence
from typing import Any, assert_never

from msgspec.structs import replace

from jarvis.core.plural import counted
from jarvis.fleet.tickets.model import Checked, Go, HeldAt, Need, Ticket
from jarvis.fleet.tickets.results import Attempted, Reviewed, Verified, failure_on_target
from jarvis.fleet.tickets.states import ENDED, KEEPS_APPROVAL, TicketState
from jarvis.runs.model import Run

CONFLICT = "It conflicts with"
"""How the feedback for a conflict begins."""

_COMMIT_BLOCK = re.compile(r"^```commit[ \t]*\r?\n(.+?)\r?\n```[ \t]*\r?$", re.DOTALL | re.MULTILINE)
_AFTER_RESET_SECONDS = 60
_UNKNOWN_RESET_SECONDS = 1800
_HANDOVER_SECONDS = 90
_RED_SECONDS = 900
_FIRST_OUTAGE_SECONDS = 10
_LONGEST_OUTAGE_SECONDS = 900
_OUTAGES = 40
_TEXT_CHARACTERS = 6000
_FILES = 2000


def moved(ticket: Ticket, state: TicketState, reason: str | None = None, **fields: Any) -> Ticket:
    """Put a ticket in a state, and clear what belonged to the last one. `fields` are set afterwards."""
    if reason:
        reason = reason[:_TEXT_CHARACTERS]
    ticket = replace(ticket, state=state, reason=reason, hold=None, needs_user=False, deferred=None)
    if state not in KEEPS_APPROVAL:
        ticket = replace(ticket, go=None)
    if state != "waiting":
        ticket = replace(ticket, need=None)
    return replace(ticket, **fields)


def sent_back(ticket: Ticket, feedback: str, rounds: int) -> Ticket:
    """Queue a ticket for its next attempt, or set it aside if that was its last."""
    feedback = feedback[:_TEXT_CHARACTERS]
    if ticket.is_plain_revert:  # the user asked for an undo, and not for a model's work
        return moved(ticket, "parked", f"The revert was not merged. {feedback}", feedback=feedback)
    if ticket.round >= rounds:
        return moved(ticket, "parked", f"After {counted(ticket.round, 'attempt')}: {feedback}", feedback=feedback)
    return moved(ticket, "queued", feedback=feedback, round=ticket.round + 1)


def after_conflict(ticket: Ticket, files: str, rounds: int) -> Ticket:
    """Send a ticket back because it conflicts with its target in these files."""
    return sent_back(ticket, f"{CONFLICT} {ticket.target}: {files}", rounds)


def behind(ticket: Ticket, unmerged: Sequence[Ticket]) -> Ticket:
    """Say which tickets it waits for. If one of them was cancelled it would wait for ever, so it is set aside."""
    cancelled = ", ".join(other.id for other in unmerged if other.state == "cancelled")
    if cancelled:
        reason = f"It comes after {cancelled}, which was cancelled. Retry it to go on without that."
        return moved(ticket, "parked", reason)
    names = []
    for other in unmerged:
        if other.state == "parked":
            names.append(f"{other.id} (set aside)")
        else:
            names.append(other.id)
    return replace(ticket, reason=f"It comes after {', '.join(names)}.")


def interrupted(ticket: Ticket) -> Ticket:
    """Mark the ticket's open job, if it has one, to be cut short."""
    return replace(ticket, interrupted=ticket.job is not None)


def handing_over(ticket: Ticket, now: float) -> Ticket:
    """Mark the ticket's worker to be asked for its handover."""
    return replace(ticket, hand_over_by=now + _HANDOVER_SECONDS, reason="Its worker is writing its handover.")


def taken_over(ticket: Ticket) -> Ticket:
    """Pause a ticket for the user to work on. Whatever it waited for is theirs to settle now."""
    return moved(interrupted(ticket), "queued", "You have taken it over.", paused=True, taken_over=True)


def handed_back(ticket: Ticket) -> Ticket:
    """Queue a ticket that the user had taken over, with new attempts."""
    return moved(ticket, "queued", paused=False, taken_over=False, round=1, not_before=0, feedback="")


def after_attempt(ticket: Ticket, result: Attempted, rounds: int, now: float) -> Ticket:
    """Take in a worker's result. If nothing is wrong with it, the ticket goes on to `judging`."""
    run = result.run
    gave_up = ticket.gave_up
    was_interrupted = ticket.interrupted or ticket.hand_over_by
    has_missed_a_message = ticket.answered or (run and run.unheard)
    ticket = _with_work(job_closed(ticket, run), result)
    if ticket.state in ENDED or ticket.taken_over:
        return ticket
    if result.baseline and not result.baseline.passed:
        return _behind_a_failing_target(moved(ticket, "queued"), result.baseline, now)
    if result.obstacle:
        return moved(ticket, "parked", result.obstacle)
    if ticket.need:
        return moved(ticket, "waiting")
    if ticket.is_judged_as_it_is:
        return moved(ticket, "judging")
    if was_interrupted or not run or (result.handed_back and run.outcome == "cancelled"):
        return moved(ticket, "queued")
    if has_missed_a_message and run.outcome == "success":
        return moved(ticket, "queued")
    if gave_up:
        return moved(ticket, "parked", f"The worker gave up: {gave_up}")
    unable = _unable_to_run(ticket, "queued", run, now)
    if unable:
        return unable
    if run.outcome in ("budget", "cancelled"):
        return moved(ticket, "parked", run.result)
    if run.outcome != "success":
        return sent_back(ticket, f"The last run ended as {run.outcome}: {run.result}", rounds)
    if result.commit in ticket.vetoed:
        return sent_back(ticket, f"Nothing has changed since the commit was rejected. {ticket.feedback}", rounds)
    if result.complaint:
        return sent_back(ticket, result.complaint, rounds)
    return moved(ticket, "judging", tier=0)


def _with_work(ticket: Ticket, result: Attempted) -> Ticket:
    """Record what an attempt has left on the ticket's branch, and what its worker said of it."""
    run = result.run
    if run:
        ticket = replace(ticket, checked=None, worked=ticket.worked + 1)
    if run and run.outcome == "success" and run.result and not result.obstacle:
        ticket = replace(ticket, summary=_COMMIT_BLOCK.sub("", run.result).strip())
        ticket = replace(ticket, message=proposed_message(run.result) or ticket.message)
    if result.baseline and result.baseline.passed:
        ticket = replace(ticket, passed_on_target=True)
    return replace(
        ticket,
        commit=result.commit,
        base=result.base,
        files=result.files[:_FILES],
        left_out=result.left_out,
        verified=None,
        concerns=(),
    )


def proposed_message(summary: str) -> str:
    """Return the commit message that a worker's summary holds in a `commit` block, if it has one."""
    blocks: list[str] = _COMMIT_BLOCK.findall(summary)
    if not blocks:
        return ""
    return blocks[-1].strip()


def after_verify(ticket: Ticket, result: Verified, rounds: int, now: float) -> Ticket:
    """Take in the result of a ticket's checks. It stays `judging` if a judge is next.

    An approval that it came with, from the user or from before the merge queue, still holds.
    """
    was_interrupted = ticket.interrupted
    ticket = job_closed(ticket, None)
    if result.commit != ticket.commit:
        ticket = replace(ticket, commit=result.commit, files=result.files[:_FILES], go=None, concerns=())
    if ticket.state != "judging" or was_interrupted:
        return ticket
    if result.conflicts:
        return after_conflict(ticket, ", ".join(result.conflicts), rounds)
    if result.target_failure:
        return _behind_a_failing_target(replace(ticket, checked=None), result.target_failure, now)

    assert result.checked
    ticket = replace(ticket, checked=replace(result.checked, change=result.commit))
    if not result.is_sound:
        feedback = f"`{result.checked.command}` failed on the merge.\n{result.checked.output}"
        if ticket.left_out:
            feedback += f"\nThese were left out of the commit, as a tool's output: {', '.join(ticket.left_out)}"
        return sent_back(ticket, feedback, rounds)
    # An approval covers what the user could see. After its first line, a concern quotes output that varies.
    known = {concern.partition("\n")[0] for concern in ticket.concerns}
    has_new_concern = any(concern.partition("\n")[0] not in known for concern in result.concerns)
    ticket = replace(ticket, verified=result.commit, message=result.message, concerns=result.concerns, reason=None)
    ticket = replace(ticket, new_tests=result.new_tests or ticket.current_new_tests)
    if ticket.is_approved_by_user and not has_new_concern:
        return moved(ticket, "ready")
    if ticket.go or result.has_secret:
        return _after_approval(ticket, now)
    return ticket


def after_failure_in_queue(ticket: Ticket, failure: Checked) -> Ticket:
    """Have a ticket checked by itself, with its approval kept. The failure may be a flaky test's or the target's."""
    return moved(ticket, "judging", go=ticket.go, checked=replace(failure, change=ticket.commit), verified=None)


def _after_approval(ticket: Ticket, now: float) -> Ticket:
    """Put an approved ticket in the merge queue, unless only the user may let it through."""
    if ticket.concerns:
        return to_the_user(ticket, "\n\n".join(ticket.concerns)[:_TEXT_CHARACTERS], now)
    if ticket.awaits_review:
        return to_the_user(ticket, "It has passed its checks and the judge, and waits for your review.", now)
    return moved(ticket, "ready")


def without_detected_check(ticket: Ticket) -> Ticket:
    """Drop the check that Jarvis chose for the project, which leaves the ticket's own."""
    rules = replace(ticket.rules, check=None)
    return replace(ticket, rules=rules, check_is_detected=False, dropped_check=ticket.rules.check)


def _behind_a_failing_target(ticket: Ticket, failed: Checked, now: float) -> Ticket:
    """Stop a ticket for a failure that is not its own. That uses up no attempt."""
    if failed.is_needless and failed.stage == "set-up":
        return replace(ticket, skips_install=True)
    if failed.is_needless:
        return without_detected_check(ticket)

    retry = f"jarvis fleet retry {ticket.id}"
    advice = f"Once that is mended, run `{retry}`."
    if failed.stage == "set-up" and not ticket.rules.setup:
        advice = f"Mend that or give a `setup` in .jarvis/fleet.json, and run `{retry}`."
    if failed.stage == "check" and (ticket.check_is_detected or failed.command == ticket.check):
        advice = f"Mend that and run `{retry}`, or give another check with `{retry} --check COMMAND`."
    headline, _, output = failure_on_target(failed).partition("\n")
    reason = f"{headline} {advice} If this ticket is to mend it, run `{retry} --fix`.\n{output}"
    if ticket.state == "queued" and (failed.problem or failed.stage != "check"):
        return moved(ticket, "parked", reason)
    hold = HeldAt("red", failed.commit, now + _RED_SECONDS)
    return replace(ticket, reason=reason[:_TEXT_CHARACTERS], hold=hold, needs_user=True)


def after_review(
    ticket: Ticket, result: Reviewed, rounds: int, now: float, sign: Callable[[Ticket, str], Go]
) -> Ticket:
    """Take in a judge's verdict. An approved ticket goes on to the merge queue."""
    verdict = result.verdict
    run = result.run
    was_interrupted = ticket.interrupted
    ticket = job_closed(ticket, run)
    if ticket.state != "judging" or was_interrupted or verdict.commit != ticket.commit:
        return ticket
    if run:
        unable = _unable_to_run(ticket, "judging", run, now)
        if unable:
            return unable
    ticket = replace(ticket, verdict=verdict)
    findings = "\n".join(f"- {each}" for each in verdict.findings)
    match verdict.ruling:
        case "go":
            return _after_approval(replace(ticket, go=sign(ticket, verdict.judge)), now)
        case "above_my_tier":
            return replace(ticket, tier=ticket.tier + 1)
        case "needs_a_person":
            return to_the_user(ticket, f"The judge wants a person to look.\n{findings}", now)
        case "no_go":
            return refused(ticket, f"The judge rejected it.\n{findings or verdict.evidence}", rounds)
        case "unreadable":
            feedback = f"The judge gave no readable verdict, so the commit was not approved.\n{findings}"
            return sent_back(ticket, feedback, rounds)
        case _:
            assert_never(verdict.ruling)


def is_reconfigured(before: Ticket, ticket: Ticket) -> bool:
    """Return whether anything has changed that could make its checks end differently."""
    return any(
        getattr(before, name) != getattr(ticket, name) for name in ("checks", "project", "fixes_target", "target")
    )


def retried(before: Ticket, ticket: Ticket) -> Ticket:
    """Return a ticket that the user has retried, perhaps with another config. Work that may pass needs no new run."""
    has_changed = is_reconfigured(before, ticket)
    ticket = replace(ticket, not_before=0, paused=False, taken_over=False, outages=0)
    if ticket.state == "judging" or (ticket.go and has_changed):
        return moved(ticket, "judging", go=ticket.go, checked=None, verified=None)
    if ticket.state == "working":
        return moved(ticket, "queued")
    if ticket.state == "waiting":
        return replace(ticket, verified=None)
    if ticket.state not in ENDED:
        return moved(ticket, ticket.state)

    has_failed_a_check = ticket.checked is not None and not ticket.checked.passed
    was_judged = ticket.verdict is not None and ticket.verdict.commit == ticket.commit
    awaits_a_judge = ticket.verified is not None and ticket.verified == ticket.commit
    if ticket.files and not was_judged and (awaits_a_judge or (has_failed_a_check and has_changed)):
        return moved(ticket, "judging", round=1, tier=0, checked=None, verified=None)
    return moved(ticket, "queued", round=1)


def refused(ticket: Ticket, feedback: str, rounds: int) -> Ticket:
    """Send back a ticket whose commit was rejected. No judge is asked about that commit again."""
    return sent_back(replace(ticket, vetoed=(*ticket.vetoed, ticket.commit or "")), feedback, rounds)


def to_the_user(ticket: Ticket, why: str, now: float) -> Ticket:
    """Have a ticket wait for the user's own verdict."""
    return moved(ticket, "waiting", need=Need("verdict", f"{ticket.commit} {ticket.jobs}", why.strip(), now))


def after_fault(ticket: Ticket, error: str) -> Ticket:
    """Set a ticket aside because its job ended in an error."""
    ticket = job_closed(ticket, None)
    if ticket.state in ENDED:
        return ticket
    return moved(ticket, "parked", error)


def after_host_failure(ticket: Ticket, result: Attempted | None, rounds: int, now: float) -> Ticket:
    """Queue a ticket again because its machine could not work on it. That uses up no attempt."""
    if result:
        work = replace(result, obstacle=None, baseline=None)
        queued = after_attempt(replace(ticket, interrupted=True), work, rounds, now)
        return replace(queued, summary=ticket.summary)
    ticket = job_closed(ticket, None)
    if ticket.state in ENDED:
        return ticket
    return moved(ticket, "queued")


def job_closed(ticket: Ticket, run: Run | None) -> Ticket:
    """Clear the fields of the ticket's open job, and add what the job's run has cost."""
    ticket = replace(ticket, job=None, interrupted=False, hand_over_by=None, answered=False, gave_up=None)
    if not run:
        return ticket
    ticket = replace(ticket, cost_usd=ticket.cost_usd + (run.cost_usd or 0), unpriced=ticket.unpriced or run.unpriced)
    if run.outage:
        return replace(ticket, outages=ticket.outages + 1)
    return replace(ticket, outages=0)


def never_began(run: Run) -> bool:
    """Return whether a run failed before its model had answered once, as with no login or no program."""
    return run.outcome in ("failed", "refused") and not run.cost_usd and not run.unpriced and not run.outage


def lifts_at(run: Run, now: float) -> float:
    """Return when to try again after a run that met a usage limit."""
    if not run.resets_at:
        return now + _UNKNOWN_RESET_SECONDS
    return max(run.resets_at, now) + _AFTER_RESET_SECONDS


def _unable_to_run(ticket: Ticket, state: TicketState, run: Run, now: float) -> Ticket | None:
    """Return the ticket after a run that its lane could not carry out, which uses up no attempt."""
    if run.outcome == "limit":
        return moved(ticket, state, f"The lane {run.lane} has reached its usage limit.", not_before=lifts_at(run, now))
    if run.outage and ticket.outages < _OUTAGES:
        wait = min(_FIRST_OUTAGE_SECONDS * 2 ** (ticket.outages - 1), _LONGEST_OUTAGE_SECONDS)
        reason = f"The provider of the lane {run.lane} is down, so it will try again. {run.result}"
        return moved(ticket, state, reason, not_before=now + wait)
    if run.outage or run.outcome == "refused" or never_began(run):
        return moved(ticket, "parked", run.result)
    return None
