"""Banks, which users know as quota accounts: quota that lanes share, and that is no harness's own."""

import re
import time

from jarvis.core.errors import InvalidError
from jarvis.core.home import Home
from jarvis.core.settings.runs import RunSettings
from jarvis.harness import ACP, offering
from jarvis.harness.providers import limit_in
from jarvis.harness.quota import (
    BANK,
    BY_HAND,
    LIMIT_ERROR,
    SAME_WINDOW_SECONDS,
    TIER,
    WINDOW_SECONDS,
    Reading,
    Window,
    end_of,
)
from jarvis.quota import ledger

_FURTHEST_SECONDS = 32 * 86400


def check_name(bank: str) -> None:
    """Refuse a name that could pass for a harness's, since banks and harnesses are listed together."""
    if bank.lower() in (*offering("runner"), ACP):
        raise InvalidError(f"The quota account {bank} needs a name that is not a harness's.")


def check_known(settings: RunSettings, bank: str) -> None:
    known = sorted({lane.bank for lane in settings.lanes.values() if lane.bank})
    if bank not in known:
        raise InvalidError(f"No lane has the quota account {bank!r}. There are: {', '.join(known) or 'none'}.")
    check_name(bank)


def by_hand(
    settings: RunSettings, bank: str, used_percent: float, window: Window, resets_at: float | None, tier: str | None
) -> Reading:
    """Return a reading that the user has typed in, after checking it."""
    check_known(settings, bank)
    if tier is not None and not re.fullmatch(TIER, tier):
        raise InvalidError("A tier is a short name, such as pro.")
    now = time.time()
    if resets_at is not None and not now < resets_at <= now + _FURTHEST_SECONDS:
        raise InvalidError("The reset must be within the next month.")
    if window == "five_hour" and resets_at and resets_at > now + WINDOW_SECONDS[window] + SAME_WINDOW_SECONDS:
        raise InvalidError("A five-hour window cannot reset that late. For the week, name the window seven_day.")
    return Reading(bank, BANK, window, used_percent, resets_at, now, BY_HAND, tier)


def after_limit(bank: str, error: str, resets_at: float | None, at: float) -> Reading:
    """Return the reading that a limit error implies for its bank."""
    limit = limit_in(error, at)
    window: Window = "five_hour"
    if limit:
        window = limit.window
    elif resets_at and resets_at - at > WINDOW_SECONDS["five_hour"]:
        window = "seven_day"
    return Reading(bank, BANK, window, 100, resets_at, at, LIMIT_ERROR)


def why_held(home: Home, bank: str, now: float) -> str | None:
    """Return why no run may start on a bank, if the latest reading of one of its windows says that it is used up."""
    ends = [end_of(each) for each in ledger.latest(home, bank, BANK) if each.used_percent >= 100]
    until = max(ends, default=0)
    if until <= now:
        return None
    return f"The quota account {bank} is at its limit until {time.strftime('%a %d %b %H:%M', time.localtime(until))}."
