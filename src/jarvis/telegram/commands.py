"""The bot's commands. Each is a view of one or two actions."""

import re
from collections import Counter
from collections.abc import Awaitable, Callable, Mapping
from datetime import date
from typing import Any

from jarvis.harness import title
from jarvis.telegram.words import Words

Act = Callable[..., Awaitable[Any]]

_ROWS = 30


async def answer(name: str, rest: str, act: Act, word: Words) -> str:
    match name:
        case "status":
            return await _status(act, word)
        case "usage":
            total = (await act("usage.report", since=date.today().isoformat()))["total"]
            if total["cost_usd"] is None:
                return word("today", total["requests"], word("unpriced"))
            partial = word("some unpriced") * bool(total["unpriced_requests"])
            return word("today", total["requests"], word("cost", total["cost_usd"]) + partial)
        case "quota":
            return "\n".join(_gauge(each, word) for each in await act("quota.list", spenders=False)) or word("no quota")
        case "chiefs":
            chiefs = (await act("chief.list"))[-10:]
            return "\n".join(f"{each.id} {word(each.state)}: {each.goal[:200]}" for each in chiefs) or word("no chiefs")
        case "chief" if rest:
            first, _, others = rest.partition(" ")
            named = any(chief.id == first for chief in await act("chief.list"))
            chief = await act("chief.message", **({"id": first, "text": others} if named else {"text": rest}))
            return word("told", chief.id)
        case "report":
            return as_chat(await act("fleet.report"))
        case "stop":
            await act("fleet.stop")
            return word("fleet is stopped")
    return word("help")


def as_chat(markdown: str) -> str:
    return re.sub(r"(?m)\\(.)|\*\*|^#+ ", r"\1", markdown)


async def _status(act: Act, word: Words) -> str:
    def counted(counts: Mapping[str, int]) -> str:
        return ", ".join(word("count", count, word(name)) for name, count in counts.items())

    sessions, fleet = [each for each in await act("sessions.list") if each.status != "ended"], await act("fleet.status")
    rows = [f"{each.project}: {word(each.status)}" for each in sessions[:_ROWS]]
    tickets = [word("stopped fleet" if fleet.stopped else "fleet", counted(fleet.states))] * bool(fleet.states)
    return "\n".join([counted(Counter(each.status for each in sessions)) or word("no sessions"), *rows, *tickets])


def _gauge(gauge: Any, word: Words) -> str:
    used = word("reset") if gauge.expired else word("used", gauge.used_percent, gauge.age_seconds // 60)
    return f"{title(gauge.harness)}, {word(gauge.window)}: {used}"
