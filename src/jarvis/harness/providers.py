"""Other providers that people reach through a harness, and the words in which those tell of a usage limit."""

import contextlib
import re
from collections.abc import Mapping
from datetime import datetime, timedelta, timezone
from typing import NamedTuple

from jarvis.core.errors import JarvisError
from jarvis.harness.quota import WINDOW_SECONDS, Window

_URL = "JARVIS_LANE_URL"
_MODEL = "JARVIS_LANE_MODEL"
_BANK = "JARVIS_LANE_BANK"
KEY_VARIABLE = "JARVIS_LANE_KEY"
GATEWAY_VARIABLE = "JARVIS_LANE_GATEWAY"

_CHINA = timezone(timedelta(hours=8))  # both providers' clock, which Z.ai's times leave unsaid
_PEAK_HOURS = {"api.z.ai": "Mon-Fri 14:00-18:00 UTC+8"}  # of its Coding Plan
_FURTHEST_SECONDS: dict[Window, int] = {"five_hour": WINDOW_SECONDS["five_hour"] + 300, "seven_day": 32 * 86400}
# Z.ai's, then Alibaba's. Their "Rate limit reached" and "concurrency allocated quota exceeded" pass in a moment.
_LIMITS: dict[Window, str] = {
    "five_hour": r"usage limit reached for (the past )?5 hour|5 ?小时的?使用上限|\bhour allocated quota exceeded",
    "seven_day": (
        r"usage limit reached for (the past )?\d+ (day|week|month)|(week|month)ly limit exhausted|每[周月]使用上限"
        r"|\b(week|month) allocated quota exceeded"
    ),
}


class Provider(NamedTuple):
    """Where a lane sends its requests, in place of the harness's maker."""

    url: str
    key: str
    model: str


class Limit(NamedTuple):
    """A usage limit that was hit. A month's limit is filed under the longer window."""

    window: Window
    resets_at: float | None


def variables_for(provider: Provider | None, bank: str | None) -> dict[str, str]:
    """Return the variables that tell a runner of its provider and quota account. This keeps the key off the disk."""
    variables = {}
    if provider:
        variables[_URL] = provider.url
        variables[KEY_VARIABLE] = provider.key
        variables[_MODEL] = provider.model
    if bank:
        variables[_BANK] = bank
    return variables


def provider_in(variables: Mapping[str, str]) -> Provider | None:
    """Return the provider that a run's variables name. It fails without a key, or the login would be sent there."""
    if _URL not in variables:
        return None
    if not variables[KEY_VARIABLE]:
        raise JarvisError("The variable that the lane's key_env names is not set for Jarvis's daemon.")
    return Provider(variables[_URL], variables[KEY_VARIABLE], variables[_MODEL])


def bank_in(variables: Mapping[str, str]) -> str | None:
    return variables.get(_BANK)


def has_gateway(variables: Mapping[str, str]) -> bool:
    """Return whether a run's harness is set to reach a gateway. The run may lack the key that shows it."""
    return GATEWAY_VARIABLE in variables


def peak_hours_at(url: str) -> str | None:
    """Return the peak hours of the provider at this address, in the form of a lane's `peak_hours`."""
    return _PEAK_HOURS.get(re.split("[/:]+", url.lower())[1])


def limit_in(error: str, at: float) -> Limit | None:
    """Return the usage limit that a provider's error tells of, if any."""
    for window, words in _LIMITS.items():
        if re.search(words, error, re.IGNORECASE):
            resets_at = _reset_time(error, at)
            if resets_at and 0 < resets_at - at <= _FURTHEST_SECONDS[window]:
                return Limit(window, resets_at)
            return Limit(window, None)
    return None


def _reset_time(error: str, at: float) -> float | None:
    if "week allocated quota" in error.lower():  # its weeks begin on Monday
        today = datetime.fromtimestamp(at, _CHINA).replace(hour=0, minute=0, second=0, microsecond=0)
        return (today + timedelta(7 - today.weekday())).timestamp()
    found = re.search(r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)?", error)
    if found:
        with contextlib.suppress(ValueError, OverflowError):
            moment = datetime.fromisoformat(found[0])
            return moment.replace(tzinfo=moment.tzinfo or _CHINA).timestamp()
    return None
