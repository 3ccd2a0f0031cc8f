"""Composes the text of an alert from its subjects."""

from collections import Counter
from typing import NamedTuple

from jarvis.alerts.model import Alert
from jarvis.alerts.policy import WAITING, Need, SentAlert
from jarvis.core.invisible import reveal
from jarvis.core.languages import Phrases, choose_language
from jarvis.core.previews import preview
from jarvis.core.printable import plain, shortened
from jarvis.core.redact import redact
from jarvis.core.settings import Settings
from jarvis.harness.model import Session
from jarvis.sessions.events import InboxItem

_BODY_CHARACTERS = 200
_TITLE_CHARACTERS = 40
_NAMED_PROJECTS = 5


class Subject(NamedTuple):
    """A need, with what can be said about it."""

    need: Need
    text: str
    session: Session | None = None
    item: InboxItem | None = None


def phrases_for(settings: Settings) -> Phrases:
    return Phrases("alerts", choose_language(settings.language))


def compose(sent: SentAlert, subjects: list[Subject], settings: Settings) -> Alert:
    """Return the alert for these subjects. At the desk, while the user is presenting, it shows nothing of the work."""
    phrase = phrases_for(settings)
    first = subjects[0]
    discreet = settings.alerts.presenting and sent.place == "desk"
    body = ""
    facts = ""
    item = None
    session = None
    if len(subjects) > 1:
        title = _summary(subjects, phrase)
        if not discreet:
            body = _safe(_projects(subjects))
    else:
        item = first.item
        session = first.session
        if discreet:
            title = phrase(first.need.kind, phrase("session"))
        else:
            title = phrase(first.need.kind, first.need.project or phrase("session"))
            body = _safe(first.text)
            if item and item.format == "markdown":
                body = _safe(preview(redact(first.text), _BODY_CHARACTERS))
            facts = _safe(_facts(first, settings))
    return Alert(
        id=sent.id,
        place=sent.place,
        kind=first.need.kind,
        title=_safe(title),
        body=body,
        facts=facts,
        count=len(subjects),
        session=session.id if session else None,
        item=item.id if item else None,
        items=tuple(subject.item.id for subject in subjects if subject.item),
        approvable=item is not None and _shows_whole_command(body, item),
        deniable=item is not None and not discreet and {"approve", "deny"} <= set(item.choices),
        since=item.opened_at if item else None,
        discreet=discreet,
    )


def _projects(subjects: list[Subject]) -> str:
    projects = list(dict.fromkeys(subject.need.project for subject in subjects if subject.need.project))
    text = ", ".join(projects[:_NAMED_PROJECTS])
    if len(projects) > _NAMED_PROJECTS:
        text += "…"
    return text


def _shows_whole_command(body: str, item: InboxItem) -> bool:
    if item.risk == "destructive":  # a notification may cut off even a short body
        return False
    return "approve" in item.choices and item.format == "command" and body == item.detail == reveal(item.detail)


def _summary(subjects: list[Subject], phrase: Phrases) -> str:
    groups = {**dict.fromkeys(WAITING, "waiting"), "failure": "failed", "result": "done"}
    counts = Counter(groups.get(subject.need.kind, "other") for subject in subjects)
    present = (group for group in ("waiting", "failed", "done", "other") if counts[group])
    return ", ".join(phrase(group, counts[group]) for group in present).capitalize()


def _facts(subject: Subject, settings: Settings) -> str:
    """Return the request's risk and the fields that the user chose, on one line."""
    session = subject.session
    if not session:
        return ""
    phrase = phrases_for(settings)
    values = {"branch": session.branch, "model": session.model, "effort": session.effort}
    if session.context_tokens:
        values["tokens"] = phrase("tokens", max(session.context_tokens / 1000, 1))
    if session.turn_started_at:
        values["duration"] = _duration(max(subject.need.opened_at - session.turn_started_at, 0), phrase)
    if session.title:
        values["title"] = shortened(redact(session.title), _TITLE_CHARACTERS)
    chosen = [values.get(field) for field in settings.alerts.fields]
    if subject.item and subject.item.risk:
        chosen.insert(0, Phrases("risks", choose_language(settings.language))(subject.item.risk))
    return " · ".join(value for value in chosen if value)


def _duration(seconds: float, phrase: Phrases) -> str:
    if seconds < 90:
        return phrase("seconds", seconds)
    return phrase("minutes", seconds / 60)


def _safe(text: str) -> str:
    """Return the text redacted, on one line and cut short. Redaction comes first, as half a secret is not matched."""
    return shortened(plain(" ".join(redact(text).split())), _BODY_CHARACTERS)
