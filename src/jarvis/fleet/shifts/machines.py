"""Which worker machines a shift can use, and what each has done in it."""

import asyncio
import contextlib
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from jarvis.core.plural import counted
from jarvis.fleet.admission import reserve
from jarvis.fleet.admission.lanes import LaneViews
from jarvis.fleet.admission.shift import Outlook, Setback, Shift, Stint
from jarvis.fleet.tickets.model import Ticket
from jarvis.fleet.wiring import FleetParts

_ROLL_SECONDS = 20


async def called_over(fleet: FleetParts) -> bool:
    """Wait for the shared database to say which machines serve."""
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(_ROLL_SECONDS):
            while fleet.engine.hosts is None:  # noqa: ASYNC110
                await asyncio.sleep(0.1)
    return fleet.engine.hosts is not None


def outlook(fleet: FleetParts, views: LaneViews, shift: Shift, lanes: Iterable[str], now: float) -> Iterator[Outlook]:
    """Nothing about another machine stops the night, as this one can work without it."""
    live = fleet.outposts.live()
    for host, bulletin in live.items():
        unfit = {name: views.why_unfit(name, host) for name in lanes}
        if fit := [name for name, why in unfit.items() if not why]:
            yield Outlook("work", "ok", f"The machine {bulletin.name} takes tickets on {', '.join(fit)}.")
        yield from (Outlook("work", "warning", f"{why} It is not used there.") for why in unfit.values() if why)
        for name in fit:
            if why := reserve.why_not_start(shift.terms, views.of(name, shift, host), now):
                yield Outlook("quota", "warning", why)
    if (mute := len(fleet.engine.hosts or ()) - len(live)) > 0:
        text = f"The shift leaves out {counted(mute, 'machine')} whose Jarvis tells no cost or quota. Upgrade it there."
        yield Outlook("work", "warning", text)


def setback_for(shift: Shift, host: str, ticket: Ticket, lane: str) -> Setback | None:
    setbacks = shift.machines[host].setbacks if host in shift.machines else ()
    return next((each for each in setbacks if (each.repository, each.lane) == (ticket.repository, lane)), None)


def tallied(
    shift: Shift, host: str, name: str, *, runs: int = 0, cost_usd: float = 0, setbacks: tuple[Setback, ...] = ()
) -> dict[str, Stint]:
    stint = shift.machines.get(host) or Stint(name)
    return shift.machines | {
        host: replace(
            stint, runs=stint.runs + runs, cost_usd=stint.cost_usd + cost_usd, setbacks=stint.setbacks + setbacks
        )
    }
