"""What a model's tokens cost: the table exported from genai-prices at build time, under the user's own prices."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from jarvis.core.errors import JarvisError

Rate = Sequence[Any]
"""Speed; first day, counted in UTC from 1970; the prompt size above which it applies; dollars for each amount."""
_Timeline = list[tuple[int, int, list[float]]]

_TABLE = Path(__file__).with_name("prices.json")
_BEDROCK = re.compile(r"(?:[a-z-]+\.)?(?:anthropic|openai)\.(.+?)(?:-v\d+)?(?::\w+)*")
_UNITS = (1e6, 1e6, 1e6, 1e6, 1e6, 1e3)


class Prices:
    def __init__(self, overrides: Path) -> None:
        try:
            table = json.loads(_TABLE.read_bytes())
        except FileNotFoundError as error:
            raise JarvisError(f"{_TABLE} is missing. Install Jarvis again to build it.") from error
        self._models: list[tuple[list[tuple[str, str]], list[Rate]]] = table["models"]
        self.thresholds: set[int] = set(table["thresholds"])
        self._overrides: dict[str, list[Rate]] = {}
        self._found: dict[str, list[Rate]] = {}
        self._timelines: dict[tuple[str, str, int], _Timeline] = {}
        if overrides.exists():
            from jarvis.usage.overrides import read_overrides

            self._overrides = read_overrides(overrides, self._bundled)
            self.thresholds |= {above for rates in self._overrides.values() for _, _, above, _ in rates if above}

    def rate(self, model: str, speed: str, day: int, above: int) -> list[float] | None:
        """Return the dollars for one of each amount in a prompt of more than `above` tokens, or None if unknown."""
        key = (model, speed, above)
        if key not in self._timelines:
            own = self._overrides.get(model.lower(), ())
            self._timelines[key] = _timeline(own, speed, above) + _timeline(self._bundled(model), speed, above)
        for first_day, _, dollars in self._timelines[key]:
            if first_day <= day:
                return dollars
        return None

    def _bundled(self, model: str) -> list[Rate]:
        if model not in self._found:
            name = model.lower().rpartition("/")[2].partition("[")[0]  # as in openai/gpt-5 and claude-opus-5[1m]
            bedrock = _BEDROCK.fullmatch(name)
            if bedrock:
                name = bedrock[1]
            self._found[model] = self._match(name) or self._match(re.sub(r"-(20\d\d)(\d\d)(\d\d)$", r"-\1-\2-\3", name))
        return self._found[model]

    def _match(self, name: str) -> list[Rate]:
        """Return a model's rates. Each pattern has a text that every match contains, so few need compiling."""
        for patterns, rates in self._models:
            for text, pattern in patterns:
                if text in name and re.search(pattern, name):
                    return rates
        return []


def _timeline(rates: Sequence[Rate], speed: str, above: int) -> _Timeline:
    """Return the rates that fit, the newest and then the highest tier first."""
    fitting = [
        (first_day, threshold, [price / unit for price, unit in zip(dollars, _UNITS, strict=True)])
        for rate_speed, first_day, threshold, dollars in rates
        if rate_speed == speed and threshold <= above
    ]
    return sorted(fitting, reverse=True)
