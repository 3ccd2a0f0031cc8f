"""What would stop the night, found before it starts."""

import asyncio
import contextlib
import os
import shutil
import time
from collections.abc import AsyncIterator, Sequence

import psutil

from jarvis.core.errors import JarvisError
from jarvis.core.feature import Context
from jarvis.core.settings.runs import Billing
from jarvis.fleet.admission import reserve
from jarvis.fleet.admission.shift import Outlook, ShiftTerms
from jarvis.fleet.tickets.model import Ticket
from jarvis.harness.login import login_of
from jarvis.harness.providers import has_gateway, provider_in
from jarvis.power.feature import PowerState
from jarvis.runs.environment import environment_for
from jarvis.runs.lanes import choose_lane
from jarvis.usage.prices import Prices
from jarvis.workspace import sandbox
from jarvis.workspace.git import commit_of

_LEAST_GIGABYTES, _LOW_GIGABYTES = 1, 5


async def of_lane(context: Context, terms: ShiftTerms, view: reserve.LaneView) -> list[Outlook]:
    lane, name, now = choose_lane(context.settings.current().runs, view.name)[1], view.name, time.time()
    try:
        provider = provider_in(variables := environment_for(lane))
        pays: Billing | None
        if provider or (has_gateway(variables) and lane.bank):
            pays = lane.billing
        elif has_gateway(variables):
            pays = "api"
        else:
            pays = await asyncio.to_thread(login_of(lane.harness).billing, lane.command, variables)
    except JarvisError as error:
        return [Outlook("login", "stop", f"The lane {name} cannot sign in. {error}")]
    login = "has a key for its provider" if provider else "is signed in" if pays else "cannot be asked about its login"
    found = [Outlook("login", "ok" if pays else "warning", f"The lane {name} {login}.")]
    if lane.billing == "subscription" and pays == "api":
        return [
            *found,
            Outlook("billing", "stop", f"The lane {name} is for a subscription, but is signed in with an API key."),
        ]
    if terms.budget_usd and lane.model and not await asyncio.to_thread(_has_price, context, lane.model):
        found.append(Outlook("billing", "warning", reserve.uncounted(name, lane.model)))
    if lane.billing == "api":
        limit = f"up to ${terms.budget_usd:g}" if terms.budget_usd else "and the shift has no budget. Give it --budget"
        found.append(
            Outlook("billing", "ok" if terms.budget_usd else "stop", f"The lane {name} bills an API key, {limit}.")
        )
    else:
        plan = f"the plan of the bank {lane.bank}" if lane.bank else "your subscription"
        found.append(Outlook("billing", "ok", f"The lane {name} bills {plan}."))
    if not view.has_quota:
        return found
    if reserve.why_not_start(terms, view._replace(running=0), max(now, terms.stop_at - 1)):
        return [
            *found,
            Outlook(
                "quota",
                "stop",
                f"{reserve.why_not_start(terms, view._replace(running=0), now)} That is after the stop time.",
            ),
        ]
    if reason := reserve.why_not_start(terms, view._replace(running=0), now):
        return [*found, Outlook("quota", "warning", reason)]
    if reserve.is_blind(view, now):
        text = f"The lane {name} has no fresh reading. Until then it gets {terms.blind_runs} runs, one at a time."
        return [*found, Outlook("quota", "warning", text)]
    used = " and ".join(
        f"{each.used_percent:g}% of its {each.window.replace('_', '-')} window" for each in view.readings
    )
    return [*found, Outlook("quota", "ok", f"The lane {name} has used {used}.")]


def _has_price(context: Context, model: str) -> bool:
    return Prices(context.home.root / "prices.json").rate(model, "", int(time.time() // 86400), 0) is not None


async def of_machine(context: Context, tickets: Sequence[Ticket], power: PowerState) -> AsyncIterator[Outlook]:
    folders = {str(context.home.root), *(ticket.repository for ticket in tickets if os.path.isdir(ticket.repository))}
    free, folder = min((shutil.disk_usage(each).free / 1e9, each) for each in folders)
    text = f"{free:.1f} GB are free for {folder}."
    yield Outlook("disk", "stop" if free < _LEAST_GIGABYTES else "warning" if free < _LOW_GIGABYTES else "ok", text)
    if not power.awake:
        yield Outlook(
            "power", "warning", f"The machine may sleep, which pauses the shift. {power.problem or ''}".strip()
        )
    else:
        yield Outlook(
            "power", "ok", "The machine is kept awake" + ("." if power.closed_lid else ", with its lid open.")
        )
    with contextlib.suppress(OSError):
        if (battery := psutil.sensors_battery()) and not battery.power_plugged:
            yield Outlook("power", "warning", f"It runs on a battery, at {battery.percent:.0f}%. Plug it in.")
    if not await asyncio.to_thread(sandbox.is_available):
        yield Outlook("sandbox", "stop", sandbox.MISSING)
        return
    for ticket in {(each.repository, each.base_ref): each for each in tickets}.values():
        yield await _baseline(
            context, ticket, any(each.fixes_target for each in tickets if each.repository == ticket.repository)
        )


async def _baseline(context: Context, ticket: Ticket, has_fix: bool) -> Outlook:
    from jarvis.fleet.judging import checks

    place = f"{ticket.target} of {os.path.basename(ticket.repository)}"
    if not (command := ticket.rules.check):
        return Outlook("baseline", "warning", f"{place} was not checked: the project has no check of its own.")
    try:
        base = await asyncio.to_thread(commit_of, ticket.repository, ticket.base_ref) or ticket.target
        checked = await checks.check(
            context.home, context.settings.current(), base, base, [ticket], [command], again=True
        )
    except JarvisError as error:
        return Outlook("baseline", "stop", f"{place} could not be checked. {error}")
    if checked.passed:
        return Outlook("baseline", "ok", f"{place} passes `{command}`.")
    advice = "Its fix is queued." if has_fix else "Nothing would merge. Mend it, or queue a ticket with --fix."
    return Outlook(
        "baseline",
        "warning" if has_fix else "stop",
        f"{place} fails `{checked.command}`. {advice}\n{checked.output[-500:]}",
    )
