"""Choosing a lane: an agent, a model and a way of paying."""

import os
import shutil
import time

from jarvis.core.errors import InvalidError
from jarvis.core.settings.runs import Lane, RunSettings
from jarvis.harness import ACP, find, offering
from jarvis.quota import banks, peaks


def all_lanes(settings: RunSettings) -> dict[str, Lane]:
    """Return the user's lanes and the built-in ones: each harness on its subscription, and with `-api` on its key."""
    names = offering("runner")
    built_in = {name: Lane(name) for name in names} | {f"{name}-api": Lane(name, billing="api") for name in names}
    return built_in | settings.lanes


def lanes_here(settings: RunSettings) -> dict[str, Lane]:
    """Return the lanes without the built-in ones of agents that are not installed, unless none is."""
    lanes = all_lanes(settings)
    installed = set(filter(shutil.which, offering("runner")))
    if not installed:
        return lanes
    kept = (*settings.lanes, default_lane(settings))
    return {name: lane for name, lane in lanes.items() if lane.harness in installed or name in kept}


def is_installed(lane: Lane) -> bool:
    """Return whether a lane's program is here, and so is the key that it names."""
    if lane.key_env and not os.environ.get(lane.key_env, "").strip():
        return False
    program = lane.command[0] if lane.command else lane.harness
    return bool(shutil.which(program))


def default_lane(settings: RunSettings) -> str:
    names = offering("runner")
    return settings.lane or next(filter(shutil.which, names), names[0])


def peak_notice(settings: RunSettings, name: str, now: float) -> str | None:
    """Return a sentence that says that a lane is in its peak hours, if it is."""
    lane = settings.lanes.get(name)
    if not lane:
        return None
    until = peaks.peak_until([lane], now)
    if not until:
        return None
    effect = "starts no run" if lane.avoid_peak else "uses its quota faster"
    return f"The lane {name} {effect} in its peak hours, which end at {time.strftime('%H:%M', time.localtime(until))}."


def why_avoided(settings: RunSettings, name: str, now: float) -> str | None:
    """Return why the fleet starts no run on a lane at this hour, if that is so."""
    if name in settings.lanes and settings.lanes[name].avoid_peak:
        return peak_notice(settings, name, now)
    return None


def choose_lane(settings: RunSettings, name: str | None) -> tuple[str, Lane]:
    """Return the named lane, or the default one, with its name. One that cannot work is an error."""
    lanes = all_lanes(settings)
    name = name or default_lane(settings)
    if name not in lanes:
        raise InvalidError(f"There is no lane called {name!r}. There are: {', '.join(lanes)}.")
    lane = lanes[name]
    if lane.harness not in (*offering("runner"), ACP):
        raise InvalidError(f"The harness of the lane {name} must be {', '.join(offering('runner'))} or {ACP}.")
    if lane.base_url and not find(lane.harness).takes_provider:
        able = " and ".join(each for each in offering("runner") if find(each).takes_provider)
        raise InvalidError(f"The lane {name} has a base_url, which only {able} can be given.")
    if lane.avoid_peak and not peaks.hours_of(lane):
        raise InvalidError(f"The lane {name} has avoid_peak, but its peak hours are unknown. Give it peak_hours.")
    if lane.bank:
        banks.check_name(lane.bank)
    return name, lane
