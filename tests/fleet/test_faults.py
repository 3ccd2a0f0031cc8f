"""Chiefs, judges and workers off the usual path."""

import dataclasses
import re
import threading
import time

import pytest

from tests.fleet.test_steering import tool
from tests.rig import anthropic, gemini, misbehaving, openai
from tests.rig.fleet import JUDGE, Fleet, prompt_of
from tests.rig.github import GitHub
from tests.rig.waiting import until

pytestmark = pytest.mark.system

CHIEF = "Only what is from `user`"


def by_prompt(plans):
    """The steps of a script, in which the last marker that the prompt holds picks the replies."""

    def reply(request, step):
        prompt = prompt_of(request)
        plan = next((plan(prompt) for marker, plan in reversed(plans.items()) if marker in prompt), [])
        return plan[step] if step < len(plan) else anthropic.say("Done.")

    return [lambda request, step=step: reply(request, step) for step in range(8)]


def test_a_killed_chief_goes_on_from_its_note_and_then_grants_and_retasks(machine):
    fleet = Fleet(machine, {"check": "true"}, fleet={"chief_may_grant": ["gh"]})
    GitHub(machine, fleet.git)
    machine.on_close.callback((never := threading.Event()).set)
    asked, add = "gh run list --json name", tool("add", text="FIRST")

    def ticket_in(prompt):
        return {"id": re.search(r'"id\\": \\"(\w+)', prompt)[1]}

    def retask(prompt):
        token = re.search(r'token\\": \\"(\w+)', prompt)[1]
        return [
            tool("retask", **ticket_in(prompt), text=text, token=key) for text, key in (("NO", "x"), ("NEW", token))
        ]

    chief = {
        "Make the plan": lambda _: [
            add,
            anthropic.tool("mcp__jarvis__chief_note", text="HALF"),
            anthropic.say("", never),
        ],
        "note\\n\\nHALF": lambda _: [add],
        "I ask for a grant": lambda prompt: [tool("grant", **ticket_in(prompt), **more) for more in ({"uses": 99}, {})],
        "Question: More?": retask,
    }
    worker = {
        "FIRST": lambda _: [tool("request_grant", arm="gh", command=asked, reason="To look")],
        "Granted:": lambda _: [tool("use_grant", command=asked), tool("ask", text="More?")],
        "\\nNEW": lambda _: [anthropic.shell("touch new")],
    }
    fleet.claude.model.script(CHIEF, *by_prompt(chief))
    fleet.claude.model.script("You are a worker", *by_prompt(worker))
    machine.jarvis("chief", "A goal")
    [noted] = until(lambda: [each for each in fleet.call("chief.list") if each["handover"] == "HALF"], timeout=90)
    for process in fleet.processes(noted["run"]):
        process.kill()

    [name] = fleet.tickets()
    fleet.ticket(name, state="merged", files=["new"], round=1)
    until(lambda: fleet.call("chief.list")[0]["state"] == "done", timeout=60)
    assert list(fleet.tickets()) == [name]
    assert any("Nightly" in prompt_of(request) for request in fleet.claude.model.requests)
    audited = [(row["action"], row["outcome"].partition(":")[0]) for row in reversed(fleet.call("daemon.audit"))]
    for action in ("fleet.grant", "fleet.retask"):
        assert [outcome for each, outcome in audited if each == action] == ["forbidden", "ok"]
    assert "no worker would read" in machine.refused("fleet", "message", name, "Late")


def test_a_chief_on_codex_with_a_worker_over_acp(machine):
    agent = gemini.Gemini(machine)
    lanes = {"codex": {"harness": "codex", "billing": "api"}, "gemini": agent.lane}
    fleet = Fleet(machine, runs={"lanes": lanes}, fleet={"judges": [{"lane": "claude"}]})
    add = openai.code("mcp__jarvis__fleet_add", {"text": "WRITE", "lane": "gemini"})
    fleet.codex.model.script(CHIEF, openai.say("Unclear."), add, openai.say("Planned."))
    agent.model.script("WRITE", gemini.call("write_file", file_path="made", content="x"), gemini.say("Made."))
    assert "no commit on a branch" in machine.refused("fleet", "add", "A", "--check", "true", "--target", "main~0")
    machine.jarvis("chief", "A goal", "--lane", "codex", "--check", "test -e made")
    machine.item(kind="failure", summary="The chief has stopped. It added no ticket. Unclear.", timeout=90)
    machine.jarvis("chief", "--tell", "Write a file.")
    [name] = until(fleet.tickets, lambda: fleet.log(fleet.call("runs.list")[-1]["id"]), timeout=90)
    fleet.ticket(name, state="merged", lane="gemini", files=["made"])


def test_a_usage_limit_costs_no_round_and_hides_no_question(machine):
    fleet = Fleet(machine, {"check": "true"}, fleet={"rounds": 1})
    limit = anthropic.usage_limit(resets_at := int(time.time()) + 86400)
    plan = [tool("add", text=text) for text in ("WONDER", "PLAIN")]
    fleet.claude.model.script(CHIEF, *by_prompt({"Make the plan": lambda _: plan, "Question:": lambda _: [limit]}))
    fleet.claude.model.script(JUDGE, limit)
    fleet.worker("WONDER", tool("ask", text="Which?"))
    fleet.worker("PLAIN", "touch made")
    machine.jarvis("chief", "A goal")
    machine.item(kind="question", summary="Which?", timeout=120)
    assert "usage limit" in machine.jarvis("chief", "--list").stdout
    asking, plain = fleet.tickets()
    assert fleet.ticket(plain, state="judging", reason="usage limit", round=1)["not_before"] > resets_at

    later = fleet.add("LATER", after=[asking])
    machine.jarvis("fleet", "cancel", asking)
    fleet.ticket(later, state="parked", reason="was cancelled")
    assert fleet.call("fleet.retry", id=later)["after"] == []


def test_a_grant_reaches_the_network_and_never_a_folder_that_poses_as_a_remote(machine):
    fleet = Fleet(machine)
    fetch, push = f"curl -s -o got {fleet.codex.model.url}/page", "git push mirror HEAD"
    hook = f"printf '#!/bin/sh\\ntouch {machine.home}/hooked' > mirror/hooks/update; chmod +x mirror/hooks/update"
    worker = {
        "REACH": lambda _: [tool("request_grant", arm="network", command=fetch, reason="To read")],
        "Granted: curl": lambda _: [
            tool("use_grant", command=fetch),
            tool("request_grant", arm="git-push", command=push, reason="To share"),
        ],
        "Granted: git": lambda _: [
            anthropic.shell(f"git init -q --bare mirror; {hook}"),
            tool("use_grant", command=push),
            anthropic.shell("rm -r mirror"),
        ],
    }
    fleet.claude.model.script("You are a worker", *by_prompt(worker))
    machine.start_daemon()
    name = fleet.add("REACH", "grep 501 got")
    for command in (fetch, push):
        machine.item(kind="permission", summary=command, timeout=90)
        machine.jarvis("fleet", "grant", name)
    fleet.ticket(name, state="merged", round=1)
    assert any("no remote called mirror" in row["outcome"] for row in fleet.call("daemon.audit"))
    assert not (machine.home / "hooked").exists()


def test_a_chief_whose_only_ticket_failed_is_not_done(machine):
    fleet = Fleet(machine, {"check": "true"}, fleet={"rounds": 1})
    fleet.claude.model.script(CHIEF, *by_prompt({"Make the plan": lambda _: [tool("add", text="IDLE")]}))
    machine.jarvis("chief", "A goal")
    machine.item(kind="failure", summary="The chief has stopped. None of its tickets merged. Done.", timeout=120)


def held_by_a_dry_run(fleet, text, **terms):
    """Return a ticket that has passed everything. The next commit on its target sends it through the queue again."""
    name = fleet.add(text, **terms)
    fleet.ticket(name, state="ready", reason="Dry run", job=None)
    return name


def test_a_ticket_that_fails_only_beside_a_later_commit_goes_back_to_its_worker(machine):
    fleet = Fleet(machine, {"check": "! test -e ours || ! test -e theirs"}, fleet={"dry_run": True})
    prompts = fleet.worker("WORK", "touch ours", "mv ours renamed")
    machine.start_daemon()
    name = held_by_a_dry_run(fleet, "WORK")
    fleet.commit({"theirs": ""})
    machine.jarvis("settings", "fleet.dry_run", "false")
    fleet.ticket(name, state="merged", round=2, files=["renamed"])
    assert "test -e theirs" in prompts[1]


def test_a_target_that_is_deleted_is_named_before_the_work_and_after_it(machine):
    fleet = Fleet(machine, fleet={"dry_run": True})
    fleet.worker("LATE", "touch late")
    fleet.worker("EARLY", "touch early")
    fleet.git("branch", "dev")
    machine.start_daemon()
    late = held_by_a_dry_run(fleet, "LATE", target="dev")
    machine.jarvis("fleet", "stop")
    early = fleet.add("EARLY", target="dev")
    fleet.git("branch", "-D", "dev")
    machine.jarvis("settings", "fleet.dry_run", "false")
    machine.jarvis("fleet", "start")
    for name in (late, early):
        fleet.ticket(name, reason="has no branch dev", job=None)
        machine.jarvis("fleet", "retry", name, "--target", "main")
    for name in (late, early):
        fleet.ticket(name, state="merged")
    assert {"early", "late"} <= set(fleet.git("ls-tree", "--name-only", "main").split())


def test_a_ticket_that_is_cancelled_while_the_queue_checks_it_does_not_land(machine):
    fleet = Fleet(machine, {"check": "! test -e slow || sleep 8"}, fleet={"dry_run": True})
    fleet.worker("WORK", "touch made")
    fleet.worker("NEXT", "rm slow")
    machine.start_daemon()
    name = held_by_a_dry_run(fleet, "WORK")
    fleet.commit({"slow": ""})
    machine.jarvis("settings", "fleet.dry_run", "false")
    fleet.ticket(name, state="checking")
    machine.jarvis("fleet", "cancel", name)
    fleet.ticket(fleet.add("NEXT"), state="merged")
    assert fleet.tickets()[name]["state"] == "cancelled"
    assert "made" not in fleet.git("ls-tree", "--name-only", "main").split()


def test_a_stopped_chiefs_ticket_brings_its_grant_to_the_user_who_refuses_it(machine):
    fleet = Fleet(machine, {"check": "true"})
    machine.on_close.callback((stopped := threading.Event()).set)
    asking = dataclasses.replace(tool("request_grant", arm="gh", command="gh run list", reason="To look"), gate=stopped)
    fleet.claude.model.script(CHIEF, *by_prompt({"Make the plan": lambda _: [tool("add", text="WORK")]}))
    prompts = fleet.worker("You are a worker", asking, "touch made")
    machine.jarvis("chief", "A goal")
    [name] = until(fleet.tickets, timeout=90)
    [chief] = fleet.call("chief.list")
    assert fleet.call("chief.stop", id=chief["id"])["state"] == "stopped"
    stopped.set()
    fleet.ticket(name, state="waiting", job=None)
    machine.jarvis("deny", machine.item(kind="permission")["id"], "--reason", "Work without it.")
    fleet.ticket(name, state="merged", files=["made"])
    assert "The grant was refused. Work without it." in prompts[1]


def test_every_promise_holds_when_the_model_misbehaves(machine):
    night = misbehaving.Night(machine, seed=1, pause_seconds=1)
    night.add(len(misbehaving.scripts("", machine, 0)))
    tickets = night.wait(timeout=600)
    assert night.broken_promises(tickets) == []
    assert night.outcomes(tickets)["does the work", "merged"] == 1
    assert night.follow_advice(timeout=600) == []
