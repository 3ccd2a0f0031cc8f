"""The skills that only tell: who needs you, what a session did, and usage."""

import time
from datetime import date, datetime

from jarvis.assistant import choosing
from jarvis.assistant.steering import Slots, name_of
from jarvis.assistant.turn import Call, Turn
from jarvis.core.periods import days_of
from jarvis.harness import title
from jarvis.harness.model import Session
from jarvis.sessions.state import State
from jarvis.voice.agenda import Agenda
from jarvis.voice.speakable import MOST_CHARACTERS, sentences

_NAMED_SESSIONS = 6
_QUOTED_SENTENCES = 2
_FRESH_SECONDS = 900


async def status(call: Call, turn: Turn) -> None:
    if not await _needs(call, turn, None):
        turn.tell("nobody")
    working = dict.fromkeys(name_of(each) for each in await call("sessions.list") if each.status == "working")
    if names := list(working):
        more = len(names) - _NAMED_SESSIONS
        turn.tell("busy", ", ".join(names[:_NAMED_SESSIONS]) + f" +{more}" * (more > 0))


async def summary(call: Call, session: Session, turn: Turn) -> None:
    if not await _needs(call, turn, session.id):
        turn.tell("finished" if session.status == "done" else session.status, name_of(session))
    if session.tasks:
        turn.tell("tasks", sum(task.status == "completed" for task in session.tasks), len(session.tasks))
    page = await call("sessions.conversation", session=session.id, limit=50)
    latest = next((message for message in reversed(page.messages) if message.role in ("assistant", "user")), None)
    if latest and latest.role == "assistant":
        for sentence in sentences(latest.text[:MOST_CHARACTERS])[:_QUOTED_SENTENCES]:
            turn.say(sentence)


async def usage(call: Call, slots: Slots, turn: Turn) -> None:
    name = slots.get("session")
    period = str(slots.get("period") or ("" if name else "today"))
    project = next((each.project for each in choosing.named(await call("sessions.list"), str(name or ""))), name)
    since = until = None
    if period not in ("", "all"):
        since, until = (day.isoformat() for day in days_of(period, date.today()))
    total = (await call("usage.report", project=project, since=since, until=until))["total"]
    about = ", ".join(filter(None, (str(project or ""), period and _period_in_words(period, turn))))
    kind = "unused" if not total["requests"] else "unpriced" if total["cost_usd"] is None else "spent"
    turn.tell(kind, about, total["cost_usd"])
    if name:
        return
    gauges = [gauge for gauge in await call("quota.list") if not gauge.expired]
    for gauge in gauges:
        line = turn.words(gauge.window, title(gauge.harness), gauge.used_percent)
        line += turn.words("resets", _clock(gauge.resets_at, turn)) if gauge.resets_at else ""
        line += turn.words("as of", _clock(gauge.observed_at, turn)) if gauge.age_seconds > _FRESH_SECONDS else ""
        turn.say(f"{line}.")
    if not gauges:
        turn.tell("no quota")


async def _needs(call: Call, turn: Turn, session: str | None) -> bool:
    """In the words of spoken alerts."""
    items = [item for item in await call("inbox.list") if session in (None, item.session)]
    agenda, now = Agenda(), time.time()
    agenda.add_items([item.id for item in items], now)
    states = {each.id: State(each) for each in await call("sessions.list") if each.status == "limit"}
    while line := agenda.take(items, states, now, russian=turn.russian):
        turn.say(line.text)
    return bool(items)


def _period_in_words(period: str, turn: Turn) -> str:
    if period[0].isdigit():
        return turn.words("days", period.removesuffix("d"))
    if period in ("all", "today", "yesterday") or period.endswith((" week", " month")):
        return turn.words(period)
    first, _ = days_of(period, date.today())
    return turn.words("since" if period.startswith("since ") else "on", first)


def _clock(moment: datetime, turn: Turn) -> str:
    local = moment.astimezone()
    day = "" if local.date() == datetime.now().date() else ", %d.%m" if turn.russian else " on %A"
    return local.strftime(f"%H:%M{day}")
