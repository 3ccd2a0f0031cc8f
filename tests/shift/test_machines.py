import dataclasses
import os
import threading
import time

import psutil
import pytest
from playwright.sync_api import expect

from tests.quota.test_banks import provider_for, used
from tests.rig import anthropic, openai
from tests.rig.browser import Panel
from tests.rig.cluster import Cluster
from tests.rig.fleet import Fleet
from tests.rig.runs import Workshop
from tests.rig.waiting import stays, until

pytestmark = [pytest.mark.system, pytest.mark.skipif(not psutil.LINUX or os.geteuid(), reason="needs root on Linux")]


class Pair:
    """Two machines with a slot each. The first one's is taken by a worker that ends at `release`."""

    def __init__(self, machine, rules=None, *, share=True, timeout=60, own_lanes=None, **settings):
        self.cluster = cluster = Cluster(machine)
        shared = {"cap": 1, "host_timeout_seconds": timeout}
        self.fleet = Fleet(
            machine, rules, fleet=shared | {"database_url": cluster.url}, runs={"lanes": own_lanes or {}}
        )
        self.away = Workshop(cluster.add_host(), fleet=shared, **settings)
        self.here, self.there = self.fleet.claude.model, self.away.claude.model
        self.resets_at = int(time.time()) + 7200
        self.here.headers = anthropic.limit_headers(self.resets_at - 3600 * (not share), 0.2)
        self.there.headers = anthropic.limit_headers(self.resets_at, 0.2)
        machine.on_close.callback((gate := threading.Event()).set)
        self.release, self.gate = gate.set, gate
        self.here.script("BLOCKER", anthropic.shell("touch blocker"), anthropic.say("Done.", gate))
        for shop in (self.fleet, self.away):
            cluster.forward(shop.machine, shop.claude.model.url)
            cluster.start_daemon(shop.machine)
        self.away.machine.jarvis("fleet", "worker", cluster.url, timeout=120)
        machine.jarvis("fleet", "stop")
        self.blocker = self.fleet.add("BLOCKER")

    def outcomes(self):
        return [run["outcome"] for run in self.away.call("runs.list")]


def test_a_shift_uses_another_machine_and_reports_its_work(machine):
    pair = Pair(machine)
    pair.there.script("WORK", anthropic.shell("mktemp far-XXXXXX"), anthropic.say("Done."))
    names = [pair.fleet.add("WORK") for _ in range(2)]
    assert "takes tickets on claude" in machine.jarvis("shift", "--budget", "5").stdout
    for name in names:
        pair.fleet.ticket(name, state="merged", round=1)
    pair.release()
    until(lambda: machine.json("shift")["state"] == "over", pair.fleet.tickets, timeout=60)
    shift, far = machine.json("shift"), sum(run["cost_usd"] for run in pair.away.call("runs.list"))
    assert shift["runs"] == 6
    assert shift["cost_usd"] == pytest.approx(far + sum(run["cost_usd"] for run in pair.fleet.call("runs.list")))
    [share] = shift["machines"].values()
    assert share["cost_usd"] == pytest.approx(far)
    report = machine.jarvis("fleet", "report").stdout
    assert "3 merged" in report
    assert "for 2 runs." in report.partition("Of that, on ")[2].splitlines()[0]


@pytest.mark.parametrize("share", [True, False])
def test_a_worker_elsewhere_hands_over_at_the_reserve_and_so_does_one_on_its_account_here(machine, share):
    pair = Pair(machine, share=share)
    headers = anthropic.limit_headers(pair.resets_at, 0.68 if share else 0.69)

    def near_the_cap(_):
        until(lambda: len(pair.here.requests) == 2 and machine.json("quota"), timeout=60)
        pair.there.headers = {}
        return dataclasses.replace(anthropic.shell("touch half; sleep 8"), headers=headers)

    pair.there.script("LONG", near_the_cap, anthropic.shell("sleep 60"))
    pair.there.script("Answer with your handover", anthropic.say("HANDOVER: half is done."))
    name = pair.fleet.add("LONG")
    machine.jarvis("shift", "--reserve", "30")
    ticket = pair.fleet.ticket(name, state="queued", jobs=1, round=1, reason="keeps its five-hour reserve", timeout=60)
    assert (ticket["files"], ticket["summary"]) == (["half"], "HANDOVER: half is done.")
    assert bool(pair.fleet.tickets()[pair.blocker]["hand_over_by"]) == share
    if not share:
        pair.fleet.worker("LONG", "touch whole")
        pair.release()
        pair.fleet.ticket(name, state="merged", files=["half", "whole"])
    assert pair.outcomes() == ["success"]


def test_what_a_run_elsewhere_has_cost_so_far_closes_the_shift(machine):
    pair = Pair(machine)
    # Its fifth response and the blocker's one come to 97% of the budget.
    steps = [anthropic.shell(f"touch step{number}; sleep {1 if number < 4 else 12}") for number in range(100)]
    pair.there.script("COSTLY", *steps)
    pair.there.script("Answer with your handover", anthropic.say("HANDOVER"))
    pair.here.script("PRICE", anthropic.shell("sleep 60"))
    priced = pair.fleet.start("PRICE", tools=["Bash"])
    each = until(lambda: pair.fleet.call("runs.get", id=priced)["cost_usd"], timeout=60)  # while it is under way
    pair.fleet.call("runs.cancel", id=priced)
    name = pair.fleet.add("COSTLY")
    machine.jarvis("shift", "--budget", str(each * 6.2))
    pair.fleet.ticket(name, state="queued", jobs=1, summary="HANDOVER")
    assert "budget" in machine.json("shift")["reason"]
    assert len(pair.there.requests) < 15


def test_no_run_starts_elsewhere_after_the_stop_time(machine):
    pair = Pair(machine, {"setup": "sleep 15"})
    name = pair.fleet.add("LATE")
    machine.jarvis("shift", "--until", "14s")
    until(lambda: machine.json("shift")["state"] == "over", timeout=60)
    pair.fleet.ticket(name, state="queued", jobs=1, round=1)
    assert pair.outcomes() == []


@pytest.mark.parametrize("silent", ["daemon", "network"])
def test_a_run_elsewhere_ends_once_the_shift_is_out_of_reach(machine, silent):
    pair = Pair(machine, timeout=5)
    pair.there.script("WORK", anthropic.shell("touch begun"), anthropic.say("Done.", pair.gate))
    name = pair.fleet.add("WORK")
    machine.jarvis("shift", "start")
    until(lambda: len(pair.there.requests) == 2, pair.fleet.tickets, timeout=60)
    stays(lambda: pair.outcomes() == [None], 6)
    machine.stop_daemon(kill=True) if silent == "daemon" else pair.cluster.connect(pair.away.machine, up=False)
    until(lambda: pair.outcomes() == ["cancelled"], timeout=30)
    [run] = pair.away.call("runs.list")
    if silent == "daemon":
        pair.cluster.start_daemon(machine)
        pair.fleet.ticket(name, files=["begun"], round=1)
    assert until(lambda: pair.fleet.tickets()[name]["cost_usd"], timeout=30) >= run["cost_usd"]
    assert machine.json("shift")["cost_usd"] >= run["cost_usd"]


def test_a_run_that_outlived_its_daemon_and_was_given_up_ends_when_that_daemon_is_back(machine):
    pair = Pair(machine, timeout=5)
    pair.there.script("WORK", anthropic.say("Done.", pair.gate))
    name = pair.fleet.add("WORK")
    machine.jarvis("shift", "start")
    until(lambda: pair.there.requests, pair.fleet.tickets, timeout=60)
    pair.away.machine.stop_daemon(kill=True)
    pair.fleet.ticket(name, state="queued", jobs=1, round=1)
    machine.jarvis("shift", "stop")
    pair.cluster.start_daemon(pair.away.machine)
    until(lambda: pair.outcomes() == ["cancelled"], pair.outcomes, timeout=30)


def test_codex_works_on_two_other_machines_and_the_panel_counts_it(machine):
    cluster = Cluster(machine)
    fleet = Fleet(machine, fleet={"cap": 1, "database_url": cluster.url})
    shops = [fleet, *(Workshop(cluster.add_host()) for _ in range(2))]
    machine.on_close.callback((gate := threading.Event()).set)
    for shop in shops:
        shop.codex.model.script("WORK", openai.sandboxed("mktemp work-XXXXXX"), openai.say("Done.", gate))
        cluster.forward(shop.machine, shop.codex.model.url)
        cluster.start_daemon(shop.machine)
    for shop in shops[1:]:
        shop.machine.jarvis("fleet", "worker", cluster.url, timeout=120)
    cluster.expose(machine, machine.jarvis("url").stdout)
    machine.jarvis("fleet", "stop")
    for _ in shops:
        fleet.add("WORK", lane="codex")
    page = Panel(machine).page
    page.keyboard.type("gn")

    def costs():
        return [run["cost_usd"] or 0 for shop in shops for run in shop.call("runs.list")]

    machine.jarvis("shift", "--budget", "5")
    expect(page.get_by_role("listitem").filter(has_text="Runs at work").locator(".figure")).to_have_text("3")
    until(lambda: all(len(shop.codex.model.requests) == 2 for shop in shops), fleet.tickets, timeout=60)
    until(lambda: 0 < fleet.call("fleet.machines")["cost_usd"] == pytest.approx(sum(costs()[1:])))
    gate.set()
    until(lambda: machine.json("shift")["state"] == "over", fleet.tickets, timeout=90)
    assert len(fleet.merges()) == 3
    assert machine.json("shift")["cost_usd"] == pytest.approx(sum(costs()))
    assert [share["runs"] for share in machine.json("shift")["machines"].values()] == [1, 1]


def test_a_lane_that_names_no_bank_elsewhere_is_not_used_there(machine):
    lane = {"harness": "claude"}
    pair = Pair(machine, own_lanes={"team": lane | {"bank": "team"}}, runs={"lanes": {"team": lane}})
    machine.jarvis("quota", "--bank", "team", "--used", "100", "--resets", "1h")
    name = pair.fleet.add("WORK", lane="team")
    assert "names no bank on" in machine.jarvis("shift", "start").stdout
    pair.fleet.ticket(name, jobs=0, reason="names no bank on")


def test_a_lane_that_is_billed_otherwise_elsewhere_is_not_used_there(machine):
    pair = Pair(machine, runs={"lanes": {"claude": {"harness": "claude", "billing": "api"}}})
    name = pair.fleet.add("WORK")
    assert "has another harness or billing on" in machine.jarvis("shift", "start").stdout
    pair.fleet.ticket(name, jobs=0, reason="another harness or billing")


@pytest.mark.parametrize("fault", ["login", "remote"])
def test_a_machine_that_cannot_work_costs_no_ticket_a_round(machine, fault):
    pair = Pair(machine)
    if fault == "remote":
        pair.fleet.git("remote", "remove", "origin")
    pair.there.script("WORK", *[anthropic.fail(401, "authentication_error", "Invalid token.")] * 20)
    pair.fleet.worker("WORK", "mktemp near-XXXXXX")
    first, second = (pair.fleet.add("WORK") for _ in range(2))
    machine.jarvis("shift", "start")
    pair.fleet.ticket(first, state="queued", jobs=1, reason="could not work on it")
    pair.fleet.ticket(second, jobs=0, reason="could not work on it")
    pair.release()
    for name in (first, second):
        pair.fleet.ticket(name, state="merged", round=1)
    assert "could not work on project with the lane claude" in machine.jarvis("fleet", "report").stdout


@pytest.mark.parametrize(
    ("hook", "script", "reason"),
    [
        ("pre-receive", "! grep -q /end", "could not be pushed"),
        ("post-receive", "! grep -q /end || git config uploadpack.hideRefs refs/jarvis", "could not be taken"),
    ],
)
def test_a_run_whose_work_does_not_arrive_still_counts(machine, hook, script, reason):
    pair = Pair(machine)
    (path := machine.root / "remote.git" / "hooks" / hook).write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    pair.there.script("WORK", anthropic.shell("touch far"), anthropic.say("Done."))
    name = pair.fleet.add("WORK")
    machine.jarvis("shift", "start")
    ticket = pair.fleet.ticket(name, state="queued", jobs=1, round=1, reason="could not work on it")
    [run] = pair.away.call("runs.list")
    assert ticket["cost_usd"] == machine.json("shift")["cost_usd"] == run["cost_usd"] > 0
    assert reason in ticket["reason"]
    assert not ticket["summary"]


def test_a_bank_is_one_quota_on_every_machine(machine):
    cluster = Cluster(machine)
    host, here, there = cluster.add_host(), anthropic.Anthropic(), anthropic.Anthropic()
    shared = {"cap": 1, "database_url": cluster.url}
    fleet = Fleet(machine, fleet=shared, runs={"lanes": {"glm": provider_for(machine, here)}})
    Workshop(host, runs={"lanes": {"glm": provider_for(host, there)}})
    machine.on_close.callback((never := threading.Event()).set)
    for each, server in ((machine, here), (host, there)):
        server.script("WORK", anthropic.say("Done.", never))
        cluster.forward(each, server.url)
        cluster.start_daemon(each)
    host.jarvis("fleet", "worker", cluster.url, timeout=120)
    machine.jarvis("fleet", "stop")
    first, second = (fleet.add("WORK", lane="glm") for _ in range(2))
    machine.jarvis("shift", "start")
    fleet.ticket(second, jobs=0, reason="one run at a time")

    machine.jarvis("quota", "--bank", "glm", "--used", "10", "--resets", "1h")
    until(lambda: here.requests and there.requests, fleet.tickets, timeout=60)
    host.jarvis("quota", "--bank", "glm", "--used", "78", "--resets", "1h")
    for name in (first, second):
        fleet.ticket(name, reason="writing its handover", timeout=30)
    assert used(machine) == {("glm", "five_hour"): 78}
