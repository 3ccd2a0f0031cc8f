"""How a run on the real harnesses goes on, or ends, when it is told something, waits for a command, or is cut off."""

import json
import threading

import pytest

from jarvis.harness.background import LONG_WAIT_SECONDS, Background
from tests.rig import anthropic
from tests.rig.model_server import Reply
from tests.rig.waiting import until

TESTS = "until [ -e go ]; do sleep 0.1; done; touch tested; echo $((40 + 2)) passed"
WOKEN = {"claude": "<task-notification>", "codex": "has exited with 0"}


def test_a_message_reaches_the_model_during_a_command_and_during_the_last_response(worker):
    worker.check_out()
    gate = threading.Event()
    worker.model.script("FIRST", worker.say("Done.", gate=gate))
    for marker in ("SECOND", WOKEN["codex"]):  # a message makes Codex leave the command to run in the background
        worker.model.script(marker, worker.say("Done, with the second too."))
    worker.start(worker.shell(f"touch begun; {TESTS}"), worker.say("Done.", gate=gate))
    until((worker.tree / "begun").exists, worker.log, 90)
    worker.command("tell", "FIRST")
    (worker.tree / "go").touch()
    until(lambda: "FIRST" in worker.sent(), worker.log)
    worker.command("tell", "/SECOND")
    gate.set()

    ending = worker.ending()
    assert (ending.outcome, ending.text, ending.unheard) == ("success", "Done, with the second too.", False)
    assert worker.log().count("SECOND") == 1


def test_a_message_that_no_model_answered_is_unheard(worker):
    worker.check_out()
    gate = threading.Event()
    refusal = worker.agent.api.fail(400, "invalid_request_error", "No.")
    worker.model.script("LATE", refusal)
    worker.start(Reply(refusal.body, 400, gate=gate))
    until(lambda: worker.model.requests, worker.log, 90)
    worker.command("tell", "LATE")
    gate.set()

    ending = worker.ending()
    assert (ending.outcome, ending.unheard, ending.outage) == ("failed", True, False)


@pytest.mark.parametrize("ends", ["after the turn", "during the last response"])
def test_the_model_is_woken_by_the_command_that_it_waits_for(worker, ends):
    worker.check_out()
    gate = threading.Event()
    worker.model.script(WOKEN[worker.harness], worker.say("They pass."))
    worker.start(worker.in_background(TESTS), worker.say("The tests are under way.", gate=gate))
    until(lambda: len(worker.model.requests) == 2, worker.log, 90)
    if ends == "after the turn":
        gate.set()
        until(lambda: "under way" in worker.log(), worker.log)
    (worker.tree / "go").touch()
    until((worker.tree / "tested").exists, worker.log)
    if worker.harness == "codex":
        until(lambda: "42 passed" in worker.log(), worker.log)
    gate.set()

    assert worker.ending().text == "They pass."
    assert worker.harness == "claude" or "42 passed" in json.dumps(worker.model.requests[-1])


@pytest.mark.system
def test_a_server_that_is_left_running_neither_holds_the_run_nor_makes_it_stuck(worker):
    worker.check_out()
    worker.model.script("are still running", worker.say("The page is done."))

    ending = worker.run(worker.in_background("python3 -m http.server $PORT"), worker.say("Done."), stuck_seconds=15)
    assert (ending.outcome, ending.text) == ("success", "The page is done.")
    assert "http.server" in worker.model.user_texts()[-1]


@pytest.mark.system
@pytest.mark.parametrize("worker", ["claude"], indirect=True)
def test_a_model_that_thinks_for_longer_than_a_run_may_be_silent_is_not_stuck(worker):
    worker.check_out()
    ending = worker.run(anthropic.after_thinking(worker.say("Done."), 20, aloud=True), stuck_seconds=12)
    assert (ending.outcome, ending.text) == ("success", "Done.")


def test_a_model_that_says_it_waits_is_waited_for_and_one_that_does_not_is_asked_once():
    background = Background()
    background.running = {"1": "pytest", "2": "npm run dev"}
    assert background.patience("Done.")
    background.question()
    assert background.patience("WAITING") == LONG_WAIT_SECONDS
    assert background.patience("The waiting list is done. " * 20) is None
    background.ended("1")
    assert background.patience("Done.")


def test_only_a_provider_that_is_down_or_out_of_reach_is_an_outage(machine, worker):
    worker.check_out()
    fail = worker.agent.api.fail
    replies = {
        "error": fail(500, "api_error", "Broken."),
        "gateway": fail(502, "api_error", "Bad gateway."),
        "overloaded": fail(529, "overloaded_error", "Overloaded."),
        "dropped": Reply(None),
        "signed out": fail(401, "authentication_error", "No."),
        "limit": worker.agent.api.usage_limit(2_000_000_000),
    }
    endings = {name: worker.run(reply, reply, reply) for name, reply in replies.items()}
    worker.model.close()
    endings["unreachable"] = worker.run()

    outages = [name for name, ending in endings.items() if ending.outage]
    assert outages == ["error", "gateway", "overloaded", "dropped", "unreachable"], endings
    assert {endings[name].outcome for name in outages} == {"failed"}
