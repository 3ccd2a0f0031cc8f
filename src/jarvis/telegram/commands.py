"""The bot's commands. Each is a view of one or two actions."""

import re
from collections import Counter
from collections.abc import Awaitable, Callable
from datetime import date
from typing import Any

from jarvis.harness import TITLES

Act = Callable[..., Awaitable[Any]]

HELP = """\
/status: who needs you
/inbox: the open requests
/usage: today's cost
/quota: what is left
/chiefs: the chiefs at work
/chief TEXT: tell the chief
/report: the morning report
/stop: stop the whole fleet
Reply to a message to answer it, or to talk to its session."""

_ROWS = 30


async def answer(name: str, rest: str, act: Act) -> str:
    match name:
        case "status":
            return await _status(act)
        case "usage":
            total = (await act("usage.report", since=date.today().isoformat()))["total"]
            cost = "unpriced" if total["cost_usd"] is None else f"${total['cost_usd']:.2f} at API prices"
            return f"Today: {total['requests']:,} requests, {cost}."
        case "quota":
            return "\n".join(map(_gauge, await act("quota.list", spenders=False))) or "No quota has been read yet."
        case "chiefs":
            return (
                "\n".join(f"{c.id} {c.state}: {c.goal[:200]}" for c in (await act("chief.list"))[-10:]) or "No chiefs."
            )
        case "chief" if rest:
            first, _, others = rest.partition(" ")
            named = any(chief.id == first for chief in await act("chief.list"))
            chief = await act("chief.message", **({"id": first, "text": others} if named else {"text": rest}))
            return f"Queued for chief {chief.id}."
        case "report":
            return as_chat(await act("fleet.report"))
        case "stop":
            await act("fleet.stop")
            return "The fleet is stopped, and all its work is kept. `jarvis fleet start` lets it go on."
    return HELP


def as_chat(markdown: str) -> str:
    return re.sub(r"(?m)\\(.)|\*\*|^#+ ", r"\1", markdown)


async def _status(act: Act) -> str:
    sessions, fleet = [each for each in await act("sessions.list") if each.status != "ended"], await act("fleet.status")
    counts = ", ".join(f"{count} {status}" for status, count in Counter(each.status for each in sessions).items())
    rows = [f"{each.project}: {each.status}" for each in sessions[:_ROWS]]
    tickets = ", ".join(f"{count} {state}" for state, count in fleet.states.items())
    return "\n".join(
        [counts or "No sessions.", *rows, *[f"Fleet{' (stopped)' * fleet.stopped}: {tickets}"] * bool(tickets)]
    )


def _gauge(gauge: Any) -> str:
    used = (
        "reset since it was read"
        if gauge.expired
        else f"{gauge.used_percent:g}% used, {gauge.age_seconds // 60} min ago"
    )
    return f"{TITLES.get(gauge.harness, gauge.harness)}, {gauge.window.replace('_', '-')}: {used}"
