"""What there is to be told about: the inbox, and news that needs no answer."""

from jarvis.alerts.policy import Need
from jarvis.alerts.wording import Subject, phrase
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
    return [
        # The summary of a result is cut short, and a secret that is cut in half would not be recognised.
        Subject(
            Need(item.id, item.kind, item.project, item.opened_at),
            item.detail if item.format == "markdown" and item.detail else item.summary,
            state.session if (state := tracker.states.get(item.session)) else None,
            item,
        )
        for item in tracker.inbox()
    ]


def from_news(event: Event, tracker: Tracker, settings: SettingsFile, now: float) -> Subject | None:
    match event:
        case QuotaThreshold(gauge=gauge):
            text = phrase(settings.current(), gauge.window, gauge.used_percent)
            return Subject(Need(digest(repr(event)), "quota", title(gauge.harness), now), text)
        case BudgetReached():
            text = phrase(settings.current(), event.period, event.cost_usd, event.budget_usd)
            note = f" {phrase(settings.current(), 'equivalent')}" * event.api_equivalent
            return Subject(Need(digest(repr(event)), "budget", None, now), text + note)
        case FileConflict() if state := tracker.states.get(event.sessions[1]):
            return Subject(Need(digest(repr(event)), "conflict", state.session.project, now), event.path, state.session)
    return None


def example(now: float) -> Subject:
    """For previews and tests."""
    command = "make test"
    session = Session(
        id="example",
        harness="example",
        since=now,
        started_at=now,
        turn_started_at=now - 240,
        branch="fix/login",
        model="opus",
        effort="high",
        context_tokens=48_000,
    )
    return Subject(Need("example", "permission", "example", now), command, session)
