"""What becomes of a ticket after each thing that can happen to it. All of it is pure."""

from collections.abc import Callable, Sequence
from typing import Any

from msgspec.structs import replace

from jarvis.core.plural import counted
from jarvis.fleet.jobs import Attempted, Reviewed
from jarvis.fleet.model import ENDED, Go, Need, Ticket, TicketState
from jarvis.runs.model import Run

_AFTER_RESET_SECONDS = 60
_UNKNOWN_RESET_SECONDS = 1800
_HANDOVER_SECONDS = 90
_TEXT_CHARACTERS = 6000
_FILES = 2000


def moved(ticket: Ticket, state: TicketState, reason: str | None = None, **fields: Any) -> Ticket:
    """A GO, and a hold, last only while the ticket is on its way to the target."""
    keeps_go = state in ("ready", "checking", "review", "merged")
    cleared: dict[str, Any] = (
        {"hold": None} | ({} if keeps_go else {"go": None}) | ({} if state == "waiting" else {"need": None})
    )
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
    run, gave_up, was_interrupted = (
        result.run,
        ticket.gave_up,
        ticket.interrupted or ticket.answered or ticket.hand_over_by,
    )
    summary = run.result if run and run.outcome == "success" and run.result and not result.obstacle else ticket.summary
    ticket = replace(
        _closed(ticket, run),
        commit=result.commit,
        base=result.base,
        files=result.files[:_FILES],
        summary=summary,
        gave_up=None,
        answered=False,
        hand_over_by=None,
    )
    if ticket.state in ENDED:
        return ticket
    if result.obstacle:
        return moved(ticket, "parked", result.obstacle)
    if ticket.need:
        return moved(ticket, "waiting")
    if ticket.start and ticket.jobs == 1:
        return moved(ticket, "judging")
    if was_interrupted or not run or (result.handed_back and run.outcome == "cancelled"):
        return moved(ticket, "queued")
    if gave_up:
        return moved(ticket, "parked", f"The worker gave up: {gave_up}")
    if run.outcome == "limit":
        return _limited(ticket, "queued", run, now)
    if run.outcome in ("budget", "refused", "cancelled"):
        return moved(ticket, "parked", run.result)
    if run.outcome != "success":
        return sent_back(ticket, f"The last run ended as {run.outcome}: {run.result}", rounds)
    if result.commit in ticket.vetoed:
        return sent_back(ticket, f"Nothing has changed since the commit was refused. {ticket.feedback}", rounds)
    return sent_back(ticket, result.complaint, rounds) if result.complaint else moved(ticket, "judging", tier=0)


def after_review(
    ticket: Ticket, result: Reviewed, rounds: int, now: float, sign: Callable[[Ticket, str], Go]
) -> Ticket:
    verdict, run, was_interrupted = result.verdict, result.run, ticket.interrupted
    ticket = _closed(ticket, run)
    if ticket.state != "judging" or was_interrupted or verdict.commit != ticket.commit:
        return ticket
    if run and run.outcome == "limit":
        return _limited(ticket, "judging", run, now)
    ticket, findings = replace(ticket, verdict=verdict), "\n".join(f"- {each}" for each in verdict.findings)
    match verdict.ruling:
        case "go":
            return moved(ticket, "ready", go=sign(ticket, verdict.judge))
        case "above_my_tier":
            return replace(ticket, tier=ticket.tier + 1)
        case "needs_a_person":
            return to_the_user(ticket, f"The judge wants a person to look.\n{findings}", now)
        case "no_go":
            return refused(ticket, f"The judge ruled no.\n{findings or verdict.evidence}", rounds)
    return sent_back(ticket, f"The judge gave no readable verdict, which counts as a no.\n{findings}", rounds)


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
        after = after_attempt(replace(ticket, interrupted=True), replace(result, obstacle=None), rounds, now)
        return replace(after, summary=ticket.summary)
    ticket = replace(_closed(ticket, None), hand_over_by=None)
    return ticket if ticket.state in ENDED else moved(ticket, "queued")


def _closed(ticket: Ticket, run: Run | None) -> Ticket:
    cost, unpriced = (run.cost_usd or 0, run.unpriced) if run else (0, False)
    return replace(
        ticket, job=None, interrupted=False, cost_usd=ticket.cost_usd + cost, unpriced=ticket.unpriced or unpriced
    )


def lifts_at(run: Run, now: float) -> float:
    return max(run.resets_at, now) + _AFTER_RESET_SECONDS if run.resets_at else now + _UNKNOWN_RESET_SECONDS


def _limited(ticket: Ticket, state: TicketState, run: Run, now: float) -> Ticket:
    return moved(ticket, state, f"The lane {run.lane} has reached its usage limit.", not_before=lifts_at(run, now))
