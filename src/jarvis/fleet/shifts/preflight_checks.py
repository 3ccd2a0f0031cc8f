"""The preflight's checks of one lane, of this machine, and of the tickets' targets."""

import asyncio
import contextlib
import os
import shutil
import time
from collections.abc import Iterator, Sequence

import psutil

from jarvis.core import confinement
from jarvis.core.errors import JarvisError
from jarvis.core.feature import Context
from jarvis.core.home import Home
from jarvis.core.settings.runs import Billing, Lane
from jarvis.fleet.admission import reserve
from jarvis.fleet.admission.shift import PreflightItem, ShiftTerms
from jarvis.fleet.tickets.model import Ticket
from jarvis.harness.login import login_of
from jarvis.harness.providers import has_gateway, provider_in
from jarvis.power.feature import PowerState
from jarvis.runs.environment import environment_for
from jarvis.runs.lanes import choose_lane
from jarvis.usage.prices import Prices
from jarvis.workspace.git import commit_of

_LEAST_GIGABYTES = 1
_LOW_GIGABYTES = 5


async def of_lane(context: Context, terms: ShiftTerms, view: reserve.LaneView) -> list[PreflightItem]:
    """Check a lane's login, who pays for it, and its quota."""
    name, lane = choose_lane(context.settings.current().runs, view.name)
    try:
        login, billing = await asyncio.to_thread(_login_of, name, lane)
    except JarvisError as error:
        return [PreflightItem("login", "stop", f"The lane {name} cannot sign in. {error}")]
    findings = [login]
    if lane.billing == "subscription" and billing == "api":
        text = f"The lane {name} is for a subscription, but is signed in with an API key."
        return [*findings, PreflightItem("billing", "stop", text)]
    if terms.budget_usd and lane.model and not await asyncio.to_thread(_has_price, context.home, lane.model):
        findings.append(PreflightItem("billing", "warning", reserve.uncounted(name, lane.model)))
    findings.append(_billing_of(name, lane, terms))
    if view.has_quota:
        findings.append(_quota_of(view, terms))
    return findings


def _login_of(name: str, lane: Lane) -> tuple[PreflightItem, Billing | None]:
    """Return whether a lane is signed in, and how that login is really billed. It blocks."""
    variables = environment_for(lane)
    if provider_in(variables):
        return PreflightItem("login", "ok", f"The lane {name} has a key for its provider."), lane.billing
    billing: Billing | None
    if has_gateway(variables) and lane.bank:
        billing = lane.billing
    elif has_gateway(variables):
        billing = "api"
    else:
        billing = login_of(lane.harness).billing(lane.command, variables)
    if not billing:
        return PreflightItem("login", "warning", f"The lane {name} cannot be asked about its login."), None
    return PreflightItem("login", "ok", f"The lane {name} is signed in."), billing


def _has_price(home: Home, model: str) -> bool:
    return Prices(home.root / "prices.json").rate(model, "", int(time.time() // 86400), 0) is not None


def _billing_of(name: str, lane: Lane, terms: ShiftTerms) -> PreflightItem:
    if lane.billing == "api" and terms.budget_usd:
        return PreflightItem("billing", "ok", f"The lane {name} bills an API key, up to ${terms.budget_usd:g}.")
    if lane.billing == "api":
        text = (
            f"The lane {name} bills an API key, and the shift has no budget. Give one with `jarvis shift --budget USD`."
        )
        return PreflightItem("billing", "stop", text)
    if lane.bank:
        return PreflightItem("billing", "ok", f"The lane {name} bills the plan of the quota account {lane.bank}.")
    return PreflightItem("billing", "ok", f"The lane {name} bills your subscription.")


def _quota_of(view: reserve.LaneView, terms: ShiftTerms) -> PreflightItem:
    now = time.time()
    idle = view._replace(running=0)
    why_not_now = reserve.why_not_start(terms, idle, now)
    if reserve.why_not_start(terms, idle, max(now, terms.stop_at - 1)):
        return PreflightItem("quota", "stop", f"{why_not_now} That is after the stop time.")
    if why_not_now:
        return PreflightItem("quota", "warning", why_not_now)
    if reserve.is_blind(view, now):
        text = f"The lane {view.name} has no fresh reading. Until then it gets {terms.blind_runs} runs, one at a time."
        return PreflightItem("quota", "warning", text)
    used = [f"{each.used_percent:g}% of its {reserve.WINDOW_NAMES[each.window]} window" for each in view.readings]
    return PreflightItem("quota", "ok", f"The lane {view.name} has used {' and '.join(used)}.")


def of_machine(home: Home, tickets: Sequence[Ticket], power: PowerState) -> Iterator[PreflightItem]:
    """Check the disk and the power."""
    folders = {str(home.root), *(ticket.repository for ticket in tickets if os.path.isdir(ticket.repository))}
    free, folder = min((shutil.disk_usage(each).free / 1e9, each) for each in folders)
    text = f"{free:.1f} GB are free for {folder}."
    if free < _LEAST_GIGABYTES:
        yield PreflightItem("disk", "stop", text)
    elif free < _LOW_GIGABYTES:
        yield PreflightItem("disk", "warning", text)
    else:
        yield PreflightItem("disk", "ok", text)

    if not power.awake:
        text = f"The machine may sleep, which pauses the shift. {power.problem or ''}"
        yield PreflightItem("power", "warning", text.strip())
    elif power.closed_lid:
        yield PreflightItem("power", "ok", "The machine is kept awake.")
    else:
        yield PreflightItem("power", "ok", "The machine is kept awake, with its lid open.")
    with contextlib.suppress(OSError):
        battery = psutil.sensors_battery()
        if battery and not battery.power_plugged:
            yield PreflightItem("power", "warning", f"It runs on a battery, at {battery.percent:.0f}%. Plug it in.")


async def of_targets(context: Context, tickets: Sequence[Ticket]) -> list[PreflightItem]:
    """Run each project's own check on its target, which needs the sandbox."""
    if not await asyncio.to_thread(confinement.is_available):
        return [PreflightItem("sandbox", "stop", confinement.MISSING)]
    being_fixed = {ticket.repository for ticket in tickets if ticket.fixes_target}
    one_of_each_target = {(ticket.repository, ticket.base_ref): ticket for ticket in tickets}
    return [await _of_target(context, each, each.repository in being_fixed) for each in one_of_each_target.values()]


async def _of_target(context: Context, ticket: Ticket, has_fix: bool) -> PreflightItem:
    from jarvis.fleet.judging import checks  # the daemon at rest does without workspaces

    place = f"{ticket.target} of {os.path.basename(ticket.repository)}"
    command = ticket.rules.check
    if not command:
        return PreflightItem("baseline", "warning", f"{place} was not checked: the project has no check of its own.")
    try:
        base = await asyncio.to_thread(commit_of, ticket.repository, ticket.base_ref) or ticket.target
        settings = context.settings.current()
        checked = await checks.check(context.home, settings, base, base, [ticket], [command], again=True)
    except JarvisError as error:
        return PreflightItem("baseline", "stop", f"{place} could not be checked. {error}")
    if checked.passed:
        return PreflightItem("baseline", "ok", f"{place} passes `{command}`.")
    failure = f"{place} fails `{checked.command}`."
    output = checked.output[-500:]
    if has_fix:
        return PreflightItem("baseline", "warning", f"{failure} Its fix is queued.\n{output}")
    advice = "Nothing would merge. Mend it, or have a ticket mend it: run `jarvis fleet add --fix`."
    return PreflightItem("baseline", "stop", f"{failure} {advice}\n{output}")
