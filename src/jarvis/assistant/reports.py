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
from jarvis.voice.alert_queue import AlertQueue
from jarvis.voice.speakable import MOST_CHARACTERS, sentences

_NAMED_SESSIONS = 6
_QUOTED_SENTENCES = 2
_FRESH_SECONDS = 900


async def status(call: Call, turn: Turn) -> None:
    if not await _needs(call, turn, None):
        turn.tell("nobody")
    working = dict.fromkeys(name_of(each) for each in await call("sessions.list") if each.status == "working")
    names = list(working)
    if names:
        listed = ", ".join(names[:_NAMED_SESSIONS])
        if len(names) > _NAMED_SESSIONS:
            listed += f" +{len(names) - _NAMED_SESSIONS}"
        turn.tell("busy", listed)


async def summary(call: Call, session: Session, turn: Turn) -> None:
    if not await _needs(call, turn, session.id):
        if session.status == "done":
            turn.tell("finished", name_of(session))
        else:
            turn.tell(session.status, name_of(session))
    if session.tasks:
        completed = [task for task in session.tasks if task.status == "completed"]
        turn.tell("tasks", len(completed), len(session.tasks))
    page = await call("sessions.conversation", session=session.id, limit=50)
    latest = next((message for message in reversed(page.messages) if message.role in ("assistant", "user")), None)
    if latest and latest.role == "assistant":
        for sentence in sentences(latest.text[:MOST_CHARACTERS])[:_QUOTED_SENTENCES]:
            turn.say(sentence)


async def usage(call: Call, slots: Slots, turn: Turn) -> None:
    name = slots.get("session")
    period = str(slots.get("period") or "")
    if not period and not name:
        period = "today"
    project = next((each.project for each in choosing.named(await call("sessions.list"), str(name or ""))), name)
    since = None
    until = None
    if period not in ("", "all"):
        since, until = (day.isoformat() for day in days_of(period, date.today()))
    total = (await call("usage.report", project=project, since=since, until=until))["total"]
    subjects = []
    if project:
        subjects.append(str(project))
    if period:
        subjects.append(_period_in_words(period, turn))
    about = ", ".join(subjects)
    if not total["requests"]:
        turn.tell("unused", about)
    elif total["cost_usd"] is None:
        turn.tell("unpriced", about)
    else:
        turn.tell("spent", about, total["cost_usd"])
    if not name:
        await _quota(call, turn)


async def _quota(call: Call, turn: Turn) -> None:
    gauges = [gauge for gauge in await call("quota.list") if not gauge.expired]
    for gauge in gauges:
        line = turn.words(gauge.window, title(gauge.harness), gauge.used_percent)
        if gauge.resets_at:
            line += turn.words("resets", _clock(gauge.resets_at, turn))
        if gauge.age_seconds > _FRESH_SECONDS:
            line += turn.words("as of", _clock(gauge.observed_at, turn))
        turn.say(f"{line}.")
    if not gauges:
        turn.tell("no quota")


async def _needs(call: Call, turn: Turn, session: str | None) -> bool:
    """Say what is in the inbox, in the words of spoken alerts, and return whether there was anything."""
    items = [item for item in await call("inbox.list") if session in (None, item.session)]
    alert_queue = AlertQueue()
    now = time.time()
    alert_queue.add_items([item.id for item in items], now)
    states = {each.id: State(each) for each in await call("sessions.list") if each.status == "limit"}
    while line := alert_queue.take(items, states, now, turn.language):
        turn.say(line.text)
    return bool(items)


def _period_in_words(period: str, turn: Turn) -> str:
    if period[0].isdigit():
        return turn.words("days", int(period.removesuffix("d")))
    if period in ("all", "today", "yesterday") or period.endswith((" week", " month")):
        return turn.words(period)
    first, _ = days_of(period, date.today())
    if period.startswith("since "):
        return turn.words("since", first)
    return turn.words("on", first)


def _clock(moment: datetime, turn: Turn) -> str:
    local = moment.astimezone()
    if local.date() == datetime.now().date():
        return local.strftime("%H:%M")
    return turn.words("time on another day", local)
