"""A subscription that is used up, on an account that would go on for money."""

import time

import pytest

from tests.rig import anthropic, openai
from tests.rig.releases import needs_sandbox
from tests.rig.runs import Workshop

pytestmark = pytest.mark.parametrize("name", ["claude", pytest.param("codex", marks=needs_sandbox("codex"))])


def used_up(machine, name, **runs):
    """Return a workshop whose harness is on usage credits, and when its window resets."""
    shop = Workshop(machine, runs={"lanes": {}, **runs})
    resets_at = int(time.time()) + 3600
    shop.codex.config.write_text(shop.codex.config.read_text().replace('env_key = "SCRIPTED_API_KEY"', ""))
    shop.codex.model.headers = openai.credit_headers(resets_at)
    shop.claude.model.headers = anthropic.credit_headers(resets_at)
    shop.codex.model.script("WORK", *[openai.sandboxed("sleep 1")] * 3, openai.say("Done."))
    shop.claude.model.script("WORK", *[anthropic.shell("sleep 1")] * 3, anthropic.say("Done."))
    machine.start_daemon()
    return shop, resets_at


def test_a_run_stops_where_credits_begin_and_the_next_spends_none(machine, name):
    shop, resets_at = used_up(machine, name)
    model = getattr(shop, name).model
    run = shop.run(shop.start("WORK", lane=name), outcome="limit", resets_at=resets_at, on_credits=True)
    assert "runs.use_credits" in run["result"]
    sent = len(model.requests)
    assert sent <= 2

    shop.run(shop.start("WORK", lane=name), outcome="limit", resets_at=resets_at, on_credits=False)
    assert len(model.requests) == sent


def test_a_run_that_may_use_credits_says_that_they_pay(machine, name):
    shop, _ = used_up(machine, name, use_credits=True)
    run = shop.run(shop.start("WORK", lane=name), outcome="success", result="Done.", on_credits=True)
    assert shop.log(run["id"]).count("billed to usage credits") == 1
