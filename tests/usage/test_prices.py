"""Prices agree with genai-prices, and the user's own take their place."""

import itertools
import json
from datetime import UTC, datetime

import genai_prices
import pytest
from genai_prices import data

from jarvis.usage.prices import Prices
from tests.rig.transcripts import claude_row, write_claude

MILLION = 1_000_000


@pytest.fixture
def override(machine):
    machine.state.claim()
    path = machine.state.root / "prices.json"
    return lambda prices: path.write_text(prices if isinstance(prices, str) else json.dumps(prices))


def oracle(provider, model, when, amounts, context=None):
    fresh, output, read, short, long, searches = amounts
    usage = genai_prices.Usage(
        input_tokens=fresh + read + short + long,
        output_tokens=output,
        cache_read_tokens=read,
        cache_write_tokens=short + long,
        cache_write_1h_tokens=long,
        web_searches=searches,
    )
    options = {"provider_id": provider, "genai_request_timestamp": when, "price_context": context}
    return float(genai_prices.calc_price(usage, model, **options).total_price)


@pytest.mark.parametrize(
    ("provider", "fast"), [("anthropic", {"speed": "fast"}), ("openai", {"service_tier": "priority"})]
)
def test_every_rate_is_the_librarys(tmp_path, provider, fast):
    prices, compared = Prices(tmp_path / "none.json"), set()
    (listed,) = (each for each in data.providers if each.id == provider)
    names = [model.id + suffix for model in listed.models for suffix in ("", "-20260423")]
    days = [datetime(2026, month, 14, tzinfo=UTC) for month in (1, 10, 12)]
    for name, when, read, context in itertools.product(names, days, (5000, 150_000, 300_000), (None, fast)):
        (speed,) = context.values() if context else ("",)
        amounts, model = (100, 200, read, 30, 40, 2), listed.find_model(name)
        rate = prices.rate(name, speed, int(when.timestamp() // 86400), read)
        if not model or (not speed and model.get_prices(when).input_mtok is not None):
            assert bool(rate) == bool(model), name
        if rate:
            cost = sum(price * amount for price, amount in zip(rate, amounts, strict=True))
            assert cost == pytest.approx(oracle(provider, name, when, amounts, context)), (name, when, read, speed)
            compared.add(speed)
    assert compared == {"", *fast.values()}


def test_tiers_and_dates_are_chosen_for_each_request(machine, usage):
    cases = [
        ("claude-sonnet-4-5", "2026-11-02", 199_990),
        ("claude-sonnet-4-5", "2026-11-02", 199_991),
        ("claude-opus-4-6", "2026-02-20", 300_000),
        ("claude-opus-4-6", "2026-11-02", 300_000),
    ]
    extras = {"cache_creation": {"ephemeral_1h_input_tokens": 10}, "server_tool_use": {"web_search_requests": 3}}
    expected = 0
    for model, day, read in cases:
        row = claude_row(f"{day}{read}", model=f"{model}[1m]", at=f"{day}T12:00:00Z", read=read, output=9, usage=extras)
        write_claude(machine.home, "a", row)
        expected += oracle("anthropic", model, datetime.fromisoformat(row["timestamp"]), (0, 9, read, 0, 10, 3))
    assert usage()["total"]["cost_usd"] == pytest.approx(expected)


def test_an_unknown_model_or_speed_is_unpriced_and_never_free(machine, usage):
    rows = claude_row("a", output=MILLION), claude_row("b", model="newcomer", output=1)
    write_claude(machine.home, "a", *rows, claude_row("c", model="claude-haiku-4-5", usage={"speed": "fast"}))
    report = usage("--by", "model")
    assert [row["cost_usd"] for row in report["rows"]] == [25, None, None]
    assert (report["total"]["cost_usd"], report["total"]["unpriced_requests"]) == (25, 2)
    assert usage("--model", "newcomer")["total"]["cost_usd"] is None
    shown = machine.jarvis("usage", "--by", "model")
    assert shown.stdout.endswith("$25.00 + unpriced\n")
    assert "$0" not in shown.stdout
    assert "No price is known for claude-haiku-4-5 (fast), newcomer" in shown.stderr


def test_an_override_reprices_history_whose_transcripts_are_gone(machine, usage, override):
    def costs():
        return [row["cost_usd"] for row in usage()["rows"]]

    days = {"2026-11-01": 0, "2026-11-02": 0, "2026-11-03": 51}
    rows = [claude_row(day, at=f"{day}T00:00:00Z", output=MILLION, read=read) for day, read in days.items()]
    path = write_claude(machine.home, "a", *rows)
    listed = costs()
    path.unlink()
    price = {"input": 0, "output": 2, "since": "2026-11-02"}
    override({"Claude-Opus-4-8": [price, price | {"above": 50, "output": 3}]})
    assert costs() == [25, 2, 3]
    override({"claude-opus-4-8": "claude-haiku-4-5"})
    assert costs()[0] == 5
    override({})
    assert costs() == listed


@pytest.mark.parametrize(
    ("prices", "reason"),
    [
        ('{"a": {"input": 1,}}', "line 1, column 1"),
        ({"a": {"input": 1}}, "the price of a: Object missing required field `output`"),
        ({"a": {"input": 1, "output": -1}}, "$.output"),
        ({"a": {"input": 1, "output": 1, "cached": 1}}, "unknown field `cached`"),
        ({"a": "b"}, "'b' is not a model whose price Jarvis knows"),
        ({"a": [{"input": 1, "output": 1}] * 2}, "two prices have the same"),
    ],
)
def test_a_mistake_in_an_override_is_named(machine, override, prices, reason):
    override(prices)
    complaint = machine.refused("usage")
    assert "prices.json" in complaint
    assert reason in complaint


def test_an_hours_cache_write_costs_twice_the_input(machine, usage):
    written = {"cache_creation_input_tokens": MILLION, "cache_creation": {"ephemeral_1h_input_tokens": MILLION}}
    write_claude(machine.home, "a", claude_row("m", model="claude-sonnet-4-6", usage=written))
    assert usage()["total"]["cost_usd"] == pytest.approx(6)


@pytest.mark.parametrize(
    ("name", "model"),
    [
        ("us.anthropic.claude-sonnet-4-5-20250929-v1:0", "claude-sonnet-4-5"),
        ("global.anthropic.claude-opus-4-6-v1[1m]", "claude-opus-4-6"),
        ("anthropic.claude-opus-4-8", "claude-opus-4-8"),
        ("arn:aws:bedrock:eu-west-1:1:inference-profile/us-gov.anthropic.claude-opus-4-8", "claude-opus-4-8"),
        ("claude-sonnet-4-5@20250929", "claude-sonnet-4-5"),
        ("openai.gpt-5.5", "gpt-5.5"),
    ],
)
def test_a_clouds_name_for_a_model_has_the_models_price(tmp_path, name, model):
    prices = Prices(tmp_path / "prices.json")
    assert prices.rate(name, "", 20_800, 0) == prices.rate(model, "", 20_800, 0) is not None
