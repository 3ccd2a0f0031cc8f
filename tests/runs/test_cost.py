"""What a run of the real Claude Code has cost, while its turn goes on."""

import threading

import pytest

from tests.rig.anthropic import after_thinking, say, shell
from tests.rig.waiting import stays, until


def test_each_response_is_priced_in_full_before_the_turn_ends(shop):
    gate = threading.Event()
    shop.claude.model.script("[go]", shell("true"), shell("true"), say("Done.", gate))
    shop.claude.model.script("[one]", say("One."))
    shop.machine.start_daemon()
    each = shop.run(shop.start("[one]"), outcome="success")["cost_usd"]
    run = shop.start("[go]", tools=["Bash"])

    def cost():
        return shop.call("runs.get", id=run)["cost_usd"]

    until(lambda: cost() == pytest.approx(2 * each), lambda: f"{cost()} to be twice {each}")
    gate.set()
    assert shop.run(run, outcome="success")["cost_usd"] == pytest.approx(3 * each)


def test_a_response_that_is_cut_off_costs_its_input(shop):
    shop.claude.model.script("[think]", after_thinking(say("Never."), 600, aloud=True))
    shop.machine.start_daemon()
    run = shop.start("[think]")
    until(lambda: shop.claude.model.requests, "the request")
    stays(lambda: shop.call("runs.get", id=run)["status"] == "running", seconds=3)
    shop.call("runs.cancel", id=run)
    assert shop.run(run, status="finished")["cost_usd"] > 0
