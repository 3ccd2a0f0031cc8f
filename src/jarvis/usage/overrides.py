"""The user's own prices, `prices.json` in Jarvis's home."""

from collections.abc import Callable
from datetime import date
from pathlib import Path
from typing import Annotated, Any

import msgspec

from jarvis.core.errors import InvalidError
from jarvis.core.jsonfile import read_json

Dollars = Annotated[float, msgspec.Meta(ge=0, le=1e6)]

_EPOCH = date(1970, 1, 1)


class _Price(msgspec.Struct, forbid_unknown_fields=True):
    """A price in dollars for a million tokens, or for a thousand searches."""

    input: Dollars
    output: Dollars
    cache_read: Dollars | None = None
    cache_write_5m: Dollars | None = None
    cache_write_1h: Dollars | None = None
    web_searches: Dollars = 10
    speed: str = ""
    since: date = _EPOCH
    above: Annotated[int, msgspec.Meta(ge=0, le=1 << 40)] = 0

    def rate(self) -> tuple[Any, ...]:
        """Return the price as a row of the price table. A cache price that is left out follows the one before it."""
        read = _given_or(self.cache_read, self.input)
        short = _given_or(self.cache_write_5m, self.input)
        long = _given_or(self.cache_write_1h, short)
        dollars = [self.input, self.output, read, short, long, self.web_searches]
        return self.speed, (self.since - _EPOCH).days, self.above, dollars


def _given_or(price: float | None, default: float) -> float:
    return default if price is None else price


def read_overrides(path: Path, bundled: Callable[[str], list[Any]]) -> dict[str, list[Any]]:
    """Return the user's rates, by the model's name in lower case."""
    overrides = {}
    for model, given in (read_json(path, dict[str, Any]) or {}).items():
        try:
            overrides[model.lower()] = _rates(given, bundled)
        except ValueError as error:
            raise InvalidError(f"{path}, the price of {model}: {error}.") from error
    return overrides


def _rates(given: Any, bundled: Callable[[str], list[Any]]) -> list[Any]:
    prices = msgspec.convert(given, str | _Price | list[_Price])
    if isinstance(prices, str):
        if not bundled(prices):
            raise ValueError(f"{prices!r} is not a model whose price Jarvis knows")
        return bundled(prices)
    if not isinstance(prices, list):
        prices = [prices]
    rates = [price.rate() for price in prices]
    if len({rate[:3] for rate in rates}) < len(rates):
        raise ValueError("two prices have the same speed, since and above")
    return rates
