"""Types of option that take an amount as people type it."""

from typing import Any

import click

from jarvis.core.typed import SECONDS, read_number, read_span


class _Dollars(click.ParamType[float]):
    name = "dollars"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        amount = read_number(str(value))
        if amount is None or amount <= 0:
            self.fail("write an amount above zero, such as 70 or '$2.50'.", param, ctx)
        return amount


class _Span(click.ParamType[float]):
    """A length of time in `unit`, which is also what a bare number means."""

    def __init__(self, unit: str) -> None:
        self.name = unit

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        seconds = read_span(str(value))
        if seconds is not None:
            return seconds / SECONDS[self.name]
        amount = read_number(str(value))
        if amount is None:
            self.fail("write a length of time, such as 90s, 20m or 1h30m.", param, ctx)
        return amount


DOLLARS = _Dollars()
IN_SECONDS = _Span("seconds")
IN_MINUTES = _Span("minutes")
