"""What becomes of a ticket after each thing that can happen to it. All of it is pure."""

from collections.abc import Callable, Sequence
from typing import Any

from msgspec.structs import replace

from jarvis.core.plural import counted
from jarvis.fleet.jobs.protocol import Attempted, Reviewed, Verified
from jarvis.fleet.merging import messages
from jarvis.fleet.tickets.model import ENDED, Checked, Go, HeldAt, Need, Ticket, TicketState
from jarvis.fleet.working.briefs import failure_on_target
from jarvis.runs.model import Run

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
    """A GO, and a hold, last only while the ticket is on its way to the target."""
    cleared: dict[str, Any] = {"hold": None, "needs_user": False}
    if state not in ("ready", "checking", "review", "merged"):
        cleared["go"] = None
    if state != "waiting":
        cleared["need"] = None
    return replace(ticket, state=state, reason=reason and reason[:_TEXT_CHARACTERS], **cleared | fields)


def sent_back(ticket: Ticket, feedback: str, rounds: int) -> Ticket:
    feedback = feedback[:_TEXT_CHARACTERS]
    if ticket.round >= rounds:
        return moved(ticket, "parked", f"After {counted(ticket.round, 'round')}: {feedback}", feedback=feedback)
    return moved(ticket, "queued", feedback=feedback, round=ticket.round + 1)


def behind(ticket: Ticket, unmet: Sequence[Ticket]) -> Ticket:
    """A cancelled ticket will never merge, so nothing is left waiting for it."""
    if gone := ", ".join(each.id for each in unmet if each.state == "cancelled"):
        return moved(ticket, "parked", f"It comes after {gone}, which was cancelled. Retry it to go on without that.")
    reason = f"It comes after {', '.join(each.id + ' (parked)' * (each.state == 'parked') for each in unmet)}."
    return ticket if reason == ticket.reason else replace(ticket, reason=reason)


def handing_over(ticket: Ticket, now: float) -> Ticket:
    return replace(ticket, hand_over_by=now + _HANDOVER_SECONDS, reason="Its worker is writing its handover.")


def after_attempt(ticket: Ticket, result: Attempted, rounds: int, now: float) -> Ticket:
    run = result.run
    gave_up = ticket.gave_up
    was_interrupted = ticket.interrupted or ticket.hand_over_by
    has_missed_a_message = ticket.answered or (run and run.unheard)
    if run and run.outcome == "success" and run.result and not result.obstacle:
        message = messages.proposed_in(run.result) or ticket.message
        ticket = replace(ticket, summary=messages.without_proposal(run.result), message=message)
    ticket = replace(
        _closed(ticket, run),
        commit=result.commit,
        base=result.base,
        files=result.files[:_FILES],
        left_out=result.left_out,
        passed_on_target=ticket.passed_on_target or bool(result.baseline and result.baseline.passed),
        verified=None,
        checked=None if run else ticket.checked,
        concerns=(),
        gave_up=None,
        answered=False,
        hand_over_by=None,
    )
    if ticket.state in ENDED:
        return ticket
    if result.baseline and not result.baseline.passed:
        return _behind_a_failing_target(moved(ticket, "queued"), result.baseline, now)
    if result.obstacle:
        return moved(ticket, "parked", result.obstacle)
    if ticket.need:
        return moved(ticket, "waiting")
    if ticket.start and ticket.jobs == 1:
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
        return sent_back(ticket, f"Nothing has changed since the commit was refused. {ticket.feedback}", rounds)
    return sent_back(ticket, result.complaint, rounds) if result.complaint else moved(ticket, "judging", tier=0)


def after_verify(ticket: Ticket, result: Verified, rounds: int, now: float) -> Ticket:
    """It stays `judging` if a judge is next. A GO that it came with, the user's or from before the queue, holds."""
    was_interrupted = ticket.interrupted
    ticket = _closed(ticket, None)
    if result.commit != ticket.commit:
        ticket = replace(ticket, commit=result.commit, files=result.files[:_FILES], go=None, concerns=())
    if ticket.state != "judging" or was_interrupted:
        return ticket
    if result.conflicts:
        return sent_back(ticket, f"It conflicts with {ticket.target}: {', '.join(result.conflicts)}", rounds)
    if result.target_failure:
        return _behind_a_failing_target(replace(ticket, checked=None), result.target_failure, now)

    assert result.checked
    ticket = replace(ticket, checked=result.checked)
    if not result.is_sound:
        feedback = f"`{result.checked.command}` failed on the merge.\n{result.checked.output}"
        if ticket.left_out:
            feedback += f"\nThese were left out of the commit, as a tool's output: {', '.join(ticket.left_out)}"
        return sent_back(ticket, feedback, rounds)
    # An approval covers what the user could see. After its first line, a concern quotes output that varies.
    known = {concern.partition("\n")[0] for concern in ticket.concerns}
    has_new_concern = any(concern.partition("\n")[0] not in known for concern in result.concerns)
    ticket = replace(ticket, verified=result.commit, message=result.message, concerns=result.concerns, reason=None)
    if ticket.is_approved and not has_new_concern:
        return moved(ticket, "ready")
    if ticket.go or result.has_secret:
        return _after_go(ticket, now)
    return ticket


def after_failure_in_queue(ticket: Ticket, failure: Checked) -> Ticket:
    """It is checked by itself, with its GO kept: the failure may be a flaky test's, or the target's."""
    return moved(ticket, "judging", go=ticket.go, checked=failure, verified=None)


def _after_go(ticket: Ticket, now: float) -> Ticket:
    if ticket.concerns:
        return to_the_user(ticket, "\n\n".join(ticket.concerns)[:_TEXT_CHARACTERS], now)
    return moved(ticket, "ready")


def without_detected_check(ticket: Ticket) -> Ticket:
    rules = replace(ticket.rules, check=None)
    return replace(ticket, rules=rules, check_is_detected=False, dropped_check=ticket.rules.check)


def _behind_a_failing_target(ticket: Ticket, failed: Checked, now: float) -> Ticket:
    """Stop a ticket for a failure that is not its own. That costs no round."""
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
    verdict, run, was_interrupted = result.verdict, result.run, ticket.interrupted
    ticket = _closed(ticket, run)
    if ticket.state != "judging" or was_interrupted or verdict.commit != ticket.commit:
        return ticket
    unable = _unable_to_run(ticket, "judging", run, now) if run else None
    if unable:
        return unable
    ticket, findings = replace(ticket, verdict=verdict), "\n".join(f"- {each}" for each in verdict.findings)
    match verdict.ruling:
        case "go":
            return _after_go(replace(ticket, go=sign(ticket, verdict.judge)), now)
        case "above_my_tier":
            return replace(ticket, tier=ticket.tier + 1)
        case "needs_a_person":
            return to_the_user(ticket, f"The judge wants a person to look.\n{findings}", now)
        case "no_go":
            return refused(ticket, f"The judge ruled no.\n{findings or verdict.evidence}", rounds)
    return sent_back(ticket, f"The judge gave no readable verdict, which counts as a no.\n{findings}", rounds)


def is_reconfigured(before: Ticket, ticket: Ticket) -> bool:
    return any(
        getattr(before, name) != getattr(ticket, name) for name in ("checks", "project", "fixes_target", "target")
    )


def retried(before: Ticket, ticket: Ticket) -> Ticket:
    """Return a ticket that the user has retried, perhaps with another config. Work that may pass needs no new run."""
    has_changed = is_reconfigured(before, ticket)
    ticket = replace(ticket, not_before=0, paused=False, outages=0)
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
    """No judge is asked about that commit again."""
    return sent_back(replace(ticket, vetoed=(*ticket.vetoed, ticket.commit or "")), feedback, rounds)


def to_the_user(ticket: Ticket, why: str, now: float) -> Ticket:
    return moved(ticket, "waiting", need=Need("verdict", f"{ticket.commit} {ticket.jobs}", why.strip(), now))


def after_fault(ticket: Ticket, error: str) -> Ticket:
    ticket = _closed(ticket, None)
    return ticket if ticket.state in ENDED else moved(ticket, "parked", error)


def after_mishap(ticket: Ticket, result: Attempted | None, rounds: int, now: float) -> Ticket:
    """Its machine could not work on it. That costs no round."""
    if result:
        after = after_attempt(
            replace(ticket, interrupted=True), replace(result, obstacle=None, baseline=None), rounds, now
        )
        return replace(after, summary=ticket.summary)
    ticket = replace(_closed(ticket, None), hand_over_by=None)
    return ticket if ticket.state in ENDED else moved(ticket, "queued")


def _closed(ticket: Ticket, run: Run | None) -> Ticket:
    ticket = replace(ticket, job=None, interrupted=False)
    if not run:
        return ticket
    return replace(
        ticket,
        cost_usd=ticket.cost_usd + (run.cost_usd or 0),
        unpriced=ticket.unpriced or run.unpriced,
        outages=ticket.outages + 1 if run.outage else 0,
    )


def never_began(run: Run) -> bool:
    """Return whether a run failed before its model had answered once, as with no login or no program."""
    return run.outcome in ("failed", "refused") and not run.cost_usd and not run.unpriced and not run.outage


def lifts_at(run: Run, now: float) -> float:
    return max(run.resets_at, now) + _AFTER_RESET_SECONDS if run.resets_at else now + _UNKNOWN_RESET_SECONDS


def _unable_to_run(ticket: Ticket, state: TicketState, run: Run, now: float) -> Ticket | None:
    """Return the ticket after a run that its lane could not carry out, which costs no round."""
    if run.outcome == "limit":
        return moved(ticket, state, f"The lane {run.lane} has reached its usage limit.", not_before=lifts_at(run, now))
    if run.outage and ticket.outages < _OUTAGES:
        wait = min(_FIRST_OUTAGE_SECONDS * 2 ** (ticket.outages - 1), _LONGEST_OUTAGE_SECONDS)
        reason = f"The provider of the lane {run.lane} is down, so it will try again. {run.result}"
        return moved(ticket, state, reason, not_before=now + wait)
    if run.outage or run.outcome == "refused" or never_began(run):
        return moved(ticket, "parked", run.result)
    return None
