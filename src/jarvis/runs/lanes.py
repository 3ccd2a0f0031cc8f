"""Choosing a lane."""

import os
import shutil
import time

from jarvis.core.errors import InvalidError
from jarvis.core.settings.runs import Lane, RunSettings
from jarvis.harness import ACP, BUILT_IN, offering
from jarvis.quota import banks, peaks


def all_lanes(settings: RunSettings) -> dict[str, Lane]:
    """Each harness is a lane on its subscription, and with `-api` on its API key."""
    names = offering("runner")
    built_in = {name: Lane(name) for name in names} | {f"{name}-api": Lane(name, billing="api") for name in names}
    return built_in | settings.lanes


def is_installed(lane: Lane) -> bool:
    """Its program is here, and so is the key that it names."""
    has_key = not lane.key_env or os.environ.get(lane.key_env, "").strip()
    return bool(has_key and shutil.which(lane.command[0] if lane.command else lane.harness))


def default_lane(settings: RunSettings) -> str:
    names = offering("runner")
    return settings.lane or next(filter(shutil.which, names), names[0])


def peak_notice(settings: RunSettings, name: str, now: float) -> str | None:
    lane = settings.lanes.get(name)
    if not lane or not (until := peaks.peak_until([lane], now)):
        return None
    effect = "starts no run" if lane.avoid_peak else "uses its quota faster"
    return f"The lane {name} {effect} in its peak hours, which end at {time.strftime('%H:%M', time.localtime(until))}."


def why_avoided(settings: RunSettings, name: str, now: float) -> str | None:
    return peak_notice(settings, name, now) if name in settings.lanes and settings.lanes[name].avoid_peak else None


def choose_lane(settings: RunSettings, name: str | None) -> tuple[str, Lane]:
    lanes, name = all_lanes(settings), name or default_lane(settings)
    if name not in lanes:
        raise InvalidError(f"There is no lane called {name!r}. There are: {', '.join(lanes)}.")
    if lanes[name].harness not in (*offering("runner"), ACP):
        raise InvalidError(f"The harness of the lane {name} must be {', '.join(offering('runner'))} or {ACP}.")
    if lanes[name].base_url and lanes[name].harness not in BUILT_IN:
        raise InvalidError(f"The lane {name} has a base_url, which only {' and '.join(BUILT_IN)} can be given.")
    if lanes[name].avoid_peak and not peaks.hours_of(lanes[name]):
        raise InvalidError(f"The lane {name} has avoid_peak, but its peak hours are unknown. Give it peak_hours.")
    if bank := lanes[name].bank:
        banks.check_name(bank)
    return name, lanes[name]
