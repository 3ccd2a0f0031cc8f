"""The subjects of alerts: inbox items, and news that needs no answer."""

from jarvis.alerts.policy import Need
from jarvis.alerts.spend import SPEND
from jarvis.alerts.wording import Subject, phrases_for
from jarvis.core.events import Event
from jarvis.core.settings import SettingsFile
from jarvis.harness import title
from jarvis.harness.model import Session
from jarvis.quota.feature import QuotaThreshold
from jarvis.quota.spending import BudgetReached
from jarvis.sessions.events import FileConflict
from jarvis.sessions.state import digest
from jarvis.sessions.tracker import Tracker


def from_inbox(tracker: Tracker) -> list[Subject]:
    found = []
    for item in tracker.inbox():
        if item.session == SPEND:
            continue
        text = item.summary
        # The summary of a result is cut short, and a secret that is cut in half would not be recognised.
        if item.format == "markdown" and item.detail:
            text = item.detail
        state = tracker.states.get(item.session)
        need = Need(item.id, "question" if item.asks else item.kind, item.project, item.opened_at)
        found.append(Subject(need, text, state.session if state else None, item))
    return found


def from_news(event: Event, tracker: Tracker, settings: SettingsFile, now: float) -> Subject | None:
    """Return the subject that an event raises, or None if the event is not worth an alert."""
    match event:
        case QuotaThreshold(gauge=gauge):
            phrase = phrases_for(settings.current())
            text = phrase(gauge.window, gauge.used_percent)
            return Subject(Need(digest(repr(event)), "quota", title(gauge.harness), now), text)
        case BudgetReached():
            phrase = phrases_for(settings.current())
            text = phrase(event.period, event.cost_usd, event.budget_usd)
            if event.api_equivalent:
                text += f" {phrase('equivalent')}"
            return Subject(Need(digest(repr(event)), "budget", None, now), text)
        case FileConflict() if event.sessions[1] in tracker.states:
            session = tracker.states[event.sessions[1]].session
            return Subject(Need(digest(repr(event)), "conflict", session.project, now), event.path, session)
    return None


def example(now: float) -> Subject:
    """Return a made-up permission request, for previews and test alerts."""
    command = "make test"
    session = Session(
        id="example",
        harness="example",
        since=now,
        started_at=now,
        turn_started_at=now - 240,
        title="Fix the login",
        branch="fix/login",
        model="opus",
        effort="high",
        context_tokens=48_000,
    )
    return Subject(Need("example", "permission", "example", now), command, session)
