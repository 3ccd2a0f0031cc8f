"""Export Anthropic's, OpenAI's and Gemini's prices from genai-prices, which takes too long to import for every report.

The build runs this. `jarvis.usage.prices` reads the result.
"""

import json
import re
from datetime import UTC, date, datetime, time
from pathlib import Path

from genai_prices import data, types

TABLE = Path(__file__).parent.parent / "src" / "jarvis" / "usage" / "prices.json"

_MODELS = {"anthropic": "", "openai": "", "google": r"gemini-(?!1\.|flash-1|pro$|pro-1)"}
_SPEED_KEYS = ({"speed"}, {"service_tier"})
_EPOCH = date(1970, 1, 1)
# For each amount in the ledger: its price, then those that the library falls back on.
_PRICE_KEYS = (
    ("input_mtok",),
    ("output_mtok",),
    ("cache_read_mtok", "input_mtok"),
    ("cache_write_5m_mtok", "cache_write_mtok", "input_mtok"),
    ("cache_write_1h_mtok", "cache_write_mtok", "input_mtok"),
    ("web_searches_kcount",),
)


def export_prices():
    listed = [m for p in data.providers if p.id in _MODELS for m in p.models if re.match(_MODELS[p.id], m.id)]
    models = [(_patterns(model.match), list(_rates(model))) for model in listed]
    thresholds = sorted({above for _, rates in models for _, _, above, _ in rates if above})
    TABLE.write_text(json.dumps({"thresholds": thresholds, "models": models}, separators=(",", ":")))


def _patterns(clause):
    """Return the regular expressions for a clause, each with a text that all its matches contain."""
    match clause:
        case types.ClauseOr(clauses):
            return [pattern for each in clauses for pattern in _patterns(each)]
        case types.ClauseAnd(clauses):
            first, *others = map(_patterns, clauses)
            ahead = "".join(f"(?=.*(?:{'|'.join(regex for _, regex in other)}))" for other in others)
            return [(literal, f"^{ahead}.*(?:{regex})") for literal, regex in first]
        case types.ClauseRegex(regex):
            literal = re.match(r"\^((?:[\w-]|\\\.)*)(?![?*{])", regex)
            if not literal or "|" in regex:
                return [("", regex)]
            return [(literal[1].replace("\\", ""), regex)]
        case types.ClauseEquals(text):
            template = "^{}$"
        case types.ClauseStartsWith(text):
            template = "^{}"
        case types.ClauseEndsWith(text):
            template = "{}$"
        case types.ClauseContains(text):
            template = "{}"
        case _:
            raise NotImplementedError(f"genai-prices has a new way to match models: {clause!r}")
    return [(text.lower(), template.format(re.escape(text.lower())))]


def _rates(model):
    variants = [each for each in model.price_variants or () if set(each.when) in _SPEED_KEYS]
    dated = model.prices if isinstance(model.prices, list) else []
    contexts = {"": ({}, _EPOCH)}
    for variant in sorted(variants, key=_first_day):
        (speed,) = variant.when.values()
        contexts.setdefault(speed, (variant.when, _first_day(variant)))
    contexts.pop("default", None)
    for speed, (context, first_day) in contexts.items():
        previous = None
        for day in sorted({max(_first_day(each), first_day) for each in (*dated, *variants)} | {first_day}):
            prices = model.get_prices(datetime.combine(day, time(), UTC), context)
            if prices != previous and prices.input_mtok is not None:
                yield from ((speed, (day - _EPOCH).days, *tier) for tier in _tiers(prices))
            previous = prices


def _first_day(conditional):
    return conditional.constraint.start_date if conditional.constraint else _EPOCH


def _tiers(prices):
    given = [next((vars(prices)[key] for key in keys if vars(prices).get(key) is not None), 0) for keys in _PRICE_KEYS]
    steps = []
    for price in given:
        if isinstance(price, types.TieredPrices):
            steps.append({0: price.base} | {tier.start: tier.price for tier in price.tiers})
        else:
            steps.append({0: price})
    for above in sorted(set().union(*steps)):
        yield above, [float(step[max(start for start in step if start <= above)]) for step in steps]


if __name__ == "__main__":
    export_prices()
