"""What a run of the real Claude Code has cost, while its turn goes on."""

import threading

import pytest

from tests.rig.anthropic import say, shell
from tests.rig.waiting import until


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
