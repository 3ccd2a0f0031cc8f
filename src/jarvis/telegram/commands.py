"""The bot's commands. Each is a view of one or two actions."""

import re
from collections import Counter
from collections.abc import Awaitable, Callable, Mapping
from datetime import date
from typing import Any

from jarvis.core.languages import Phrases
from jarvis.core.printable import shortened
from jarvis.core.redact import redact
from jarvis.harness import title

Act = Callable[..., Awaitable[Any]]

_ROWS = 30
_TITLE_CHARACTERS = 60


async def answer(name: str, rest: str, act: Act, phrase: Phrases) -> str:
    """Run a command and return its answer. An unknown command gets the help."""
    match name:
        case "status":
            return await _status(act, phrase)
        case "usage":
            return await _usage(act, phrase)
        case "quota":
            gauges = await act("quota.list", spenders=False)
            return "\n".join(_gauge(gauge, phrase) for gauge in gauges) or phrase("no quota")
        case "chiefs":
            chiefs = (await act("chief.list"))[-10:]
            rows = [f"{chief.id} {phrase(chief.state)}: {chief.goal[:200]}" for chief in chiefs]
            return "\n".join(rows) or phrase("no chiefs")
        case "chief" if rest:
            first_word, _, text = rest.partition(" ")
            if any(chief.id == first_word for chief in await act("chief.list")):
                chief = await act("chief.message", id=first_word, text=text)
            else:
                chief = await act("chief.message", text=rest)
            return phrase("told", chief.id)
        case "report":
            return as_chat(await act("fleet.report"))
        case "stop":
            await act("fleet.stop")
            return phrase("fleet is stopped")
    return phrase("help")


def as_chat(markdown: str) -> str:
    """Return Markdown as plain text, without its escapes, bold marks and heading signs."""
    return re.sub(r"(?m)\\(.)|\*\*|^#+ ", r"\1", markdown)


async def _status(act: Act, phrase: Phrases) -> str:
    def counted(counts: Mapping[str, int]) -> str:
        return ", ".join(phrase("count", count, phrase(name)) for name, count in counts.items())

    sessions = [session for session in await act("sessions.list") if session.status != "ended"]
    lines = [counted(Counter(session.status for session in sessions)) or phrase("no sessions")]
    for session in sessions[:_ROWS]:
        named = shortened(redact(session.title or ""), _TITLE_CHARACTERS)
        lines.append(f"{session.project}: {phrase(session.status)} · {session.id[:13]} {named}".strip())
    fleet = await act("fleet.status")
    if fleet.states and fleet.stopped:
        lines.append(phrase("stopped fleet", counted(fleet.states)))
    elif fleet.states:
        lines.append(phrase("fleet", counted(fleet.states)))
    return "\n".join(lines)


async def _usage(act: Act, phrase: Phrases) -> str:
    total = (await act("usage.report", since=date.today().isoformat()))["total"]
    if total["cost_usd"] is None:
        return phrase("today", total["requests"], phrase("unpriced"))
    cost = phrase("cost", total["cost_usd"])
    if total["unpriced_requests"]:
        cost += phrase("some unpriced")
    return phrase("today", total["requests"], cost)


def _gauge(gauge: Any, phrase: Phrases) -> str:
    name = f"{title(gauge.harness)}, {phrase(gauge.window)}"
    if gauge.expired:
        return f"{name}: {phrase('expired quota')}"
    return f"{name}: {phrase('used', gauge.used_percent, gauge.age_seconds // 60)}"
