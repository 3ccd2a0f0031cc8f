"""What one request of a run cost, while the run goes on."""

import functools
import time
from operator import mul
from pathlib import Path

from msgspec.structs import astuple

from jarvis.harness.runner import Tokens
from jarvis.usage.prices import Prices


def price_of(tokens: Tokens, overrides: str) -> float | None:
    """Return what one request cost in dollars, or None if its model has no price."""
    model, *amounts = astuple(tokens)
    prices = _prices(overrides)
    prompt = sum(amounts) - tokens.output
    above = max((threshold for threshold in prices.thresholds if threshold < prompt), default=0)
    rate = prices.rate(model, "", int(time.time() // 86400), above)
    if not rate:
        return None
    return float(sum(map(mul, rate, amounts)))


@functools.cache
def _prices(overrides: str) -> Prices:
    return Prices(Path(overrides))
