"""The text of alerts, in English and Russian."""

import os
from collections import Counter
from typing import NamedTuple

from jarvis.alerts.model import Alert
from jarvis.alerts.policy import WAITING, Need, Telling
from jarvis.core.invisible import reveal
from jarvis.core.printable import plain, shortened
from jarvis.core.redact import redact
from jarvis.core.settings import Settings
from jarvis.harness.model import Session
from jarvis.sessions.events import InboxItem

_BODY_CHARACTERS = 200
_NAMED_PROJECTS = 5
_PHRASES = {
    "permission": ("{} needs permission", "{}: нужно разрешение"),
    "question": ("{} has a question", "{}: есть вопрос"),
    "plan": ("{} has a plan to review", "{}: план ждёт решения"),
    "failure": ("{} stopped", "{}: остановка"),
    "result": ("{} is done", "{}: готово"),
    "quota": ("{} is running out of quota", "{}: квота на исходе"),
    "budget": ("A budget is used up", "Бюджет исчерпан"),
    "conflict": ("{}: two sessions edit one file", "{}: две сессии правят один файл"),
    "session": ("A session", "Сессия"),
    "waiting": ("{} waiting", "ждут ответа: {}"),
    "failed": ("{} stopped", "остановились: {}"),
    "done": ("{} done", "готово: {}"),
    "other": ("{} other", "прочее: {}"),
    "five_hour": ("{:g}% of the five-hour window is used.", "Израсходовано {:g}% пятичасового окна."),
    "seven_day": ("{:g}% of the weekly window is used.", "Израсходовано {:g}% недельного окна."),
    "day": ("Today: ${:.2f} of ${:g}.", "За сегодня: ${:.2f} из ${:g}."),
    "week": ("This week: ${:.2f} of ${:g}.", "За неделю: ${:.2f} из ${:g}."),
    "month": ("This month: ${:.2f} of ${:g}.", "За месяц: ${:.2f} из ${:g}."),
    "equivalent": ("API equivalent.", "В ценах API."),
    "tokens": ("{:.0f}k tokens", "{:.0f} тыс. токенов"),
    "seconds": ("{:.0f} s", "{:.0f} с"),
    "minutes": ("{:.0f} min", "{:.0f} мин"),
    "approve": ("Approve", "Разрешить"),
    "open": ("Open", "Открыть"),
}


class Subject(NamedTuple):
    """A need, with what can be said about it."""

    need: Need
    text: str
    session: Session | None = None
    item: InboxItem | None = None


def is_russian(settings: Settings) -> bool:
    locale = next(filter(None, map(os.environ.get, ("LC_ALL", "LC_MESSAGES", "LANG"))), "")
    return settings.language == "ru" or (settings.language == "auto" and locale.startswith("ru"))


def phrase(settings: Settings, name: str, *values: object) -> str:
    return _PHRASES[name][is_russian(settings)].format(*values)


def compose(telling: Telling, subjects: list[Subject], settings: Settings) -> Alert:
    first, discreet = subjects[0], settings.alerts.presenting and telling.place == "desk"
    title, body, facts = _summary(subjects, settings), "", ""
    if len(subjects) > 1 and not discreet:
        projects = list(dict.fromkeys(filter(None, (subject.need.project for subject in subjects))))
        body = ", ".join(projects[:_NAMED_PROJECTS]) + "…" * (len(projects) > _NAMED_PROJECTS)
    elif len(subjects) == 1:
        name = None if discreet else first.need.project
        title = phrase(settings, first.need.kind, name or phrase(settings, "session"))
        if not discreet:
            body, facts = first.text, _facts(first, settings)
    item, shown = first.item if len(subjects) == 1 else None, _safe(body)
    return Alert(
        id=telling.id,
        place=telling.place,
        kind=first.need.kind,
        title=_safe(title),
        body=shown,
        facts=_safe(facts),
        count=len(subjects),
        session=first.session.id if first.session and len(subjects) == 1 else None,
        item=item.id if item else None,
        items=tuple(subject.item.id for subject in subjects if subject.item),
        approvable=bool(item and _shows_whole_command(shown, item)),
        discreet=discreet,
    )


def _shows_whole_command(body: str, item: InboxItem) -> bool:
    return "approve" in item.choices and item.format == "command" and body == item.detail == reveal(item.detail)


def _summary(subjects: list[Subject], settings: Settings) -> str:
    groups = {**dict.fromkeys(WAITING, "waiting"), "failure": "failed", "result": "done"}
    counts = Counter(groups.get(subject.need.kind, "other") for subject in subjects)
    present = (group for group in ("waiting", "failed", "done", "other") if counts[group])
    return ", ".join(phrase(settings, group, counts[group]) for group in present).capitalize()


def _facts(subject: Subject, settings: Settings) -> str:
    if not (session := subject.session):
        return ""
    seconds = max(subject.need.opened_at - session.turn_started_at, 0) if session.turn_started_at else None
    values = {
        "branch": session.branch,
        "model": session.model,
        "effort": session.effort,
        "tokens": phrase(settings, "tokens", max(session.context_tokens / 1000, 1)) if session.context_tokens else None,
        "duration": None if seconds is None else _duration(seconds, settings),
    }
    return " · ".join(filter(None, (values[field] for field in settings.alerts.fields)))


def _duration(seconds: float, settings: Settings) -> str:
    return phrase(settings, "seconds", seconds) if seconds < 90 else phrase(settings, "minutes", seconds / 60)


def _safe(text: str) -> str:
    """Secrets go before the text is cut, since half of one would no longer be recognised."""
    return shortened(plain(" ".join(redact(text).split())), _BODY_CHARACTERS)
