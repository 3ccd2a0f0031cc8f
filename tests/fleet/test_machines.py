import os
import threading
import time

import psutil
import pytest

from tests.quota.test_banks import glm_limit, provider_for, used
from tests.rig import anthropic
from tests.rig.cluster import Cluster
from tests.rig.fleet import Fleet, prompt_of
from tests.rig.runs import Workshop
from tests.rig.waiting import until

pytestmark = [pytest.mark.system, pytest.mark.skipif(not psutil.LINUX or os.geteuid(), reason="needs root on Linux")]


def test_three_hosts_share_a_queue_through_a_kill_and_a_partition(machine):
    cluster = Cluster(machine)
    fleet = Fleet(machine, fleet={"cap": 1, "database_url": cluster.url, "host_timeout_seconds": 12})
    shops = [fleet, *(Workshop(cluster.add_host()) for _ in range(3))]
    gates = [threading.Event() for _ in shops]
    for number, (shop, gate) in enumerate(zip(shops, gates, strict=True)):
        machine.on_close.callback(gate.set)
        shop.claude.model.script("WORK", anthropic.shell(f"mktemp host{number}-XXXXXX"), anthropic.say("Done.", gate))
        cluster.forward(shop.machine, shop.claude.model.url)
        cluster.start_daemon(shop.machine)
    _, healthy, killed, cut_off = shops
    assert "was not reached" in healthy.machine.refused("fleet", "worker", f"{cluster.url}?port=1", timeout=120)
    for shop in shops[1:]:
        assert shop.machine.jarvis("fleet", "worker", cluster.url, timeout=120).stdout == "serving\n"

    names = [fleet.add("WORK") for _ in range(4)]
    until(lambda: all(len(shop.claude.model.requests) == 2 for shop in shops), fleet.tickets, timeout=180)
    killed.machine.stop_daemon(kill=True)
    for process in killed.processes(cut := next(iter(os.listdir(killed.machine.state.root / "r")))):
        process.kill()
    cluster.connect(cut_off.machine, up=False)
    for gate in gates:
        gate.set()
    for name in names:
        fleet.ticket(name, state="merged", round=1, timeout=240)
    head, files = fleet.git("rev-parse", "main"), fleet.git("ls-files", "host*").split()
    assert len(files) == 4
    assert {file[:5] for file in files} == {"host0", "host1"}

    cluster.connect(cut_off.machine, up=True)
    cluster.start_daemon(killed.machine)
    assert killed.run(cut, status="finished")["outcome"] in ("lost", "failed")
    until(lambda: len(fleet.call("fleet.machines")["others"] or ()) == 3, timeout=50)
    assert fleet.git("rev-parse", "main") == head
    assert sorted(fleet.merges()) == sorted(names)
    assert not fleet.git("for-each-ref", "refs/heads", cwd=machine.root / "remote.git")


def test_a_ticket_is_cancelled_on_another_machine_at_work_or_still_being_set_up(machine):
    cluster = Cluster(machine)
    fleet = Fleet(machine, {"setup": "test -e quick || sleep 10"}, fleet={"cap": 1, "database_url": cluster.url})
    away = Workshop(cluster.add_host())
    machine.on_close.callback((never := threading.Event()).set)
    for shop in (fleet, away):
        shop.claude.model.script("WORK", anthropic.shell("touch begun"), anthropic.say("Done.", never))
        cluster.forward(shop.machine, shop.claude.model.url)
        cluster.start_daemon(shop.machine)
    away.machine.jarvis("fleet", "worker", cluster.url, timeout=120)
    assert "fleet worker --stop" in away.machine.jarvis("shift", "check", check=False).stdout
    fleet.add("WORK")
    early = fleet.add("WORK")
    until(lambda: list(away.machine.state.root.glob("worktrees/*")), timeout=90)
    machine.jarvis("fleet", "cancel", early)
    fleet.ticket(early, state="cancelled", job=None)
    assert away.call("runs.list") == []

    fleet.commit({"quick": ""})
    late = fleet.add("WORK")
    until(lambda: len(away.claude.model.requests) == 2, fleet.tickets, timeout=90)
    machine.jarvis("fleet", "cancel", late)
    assert fleet.ticket(late, state="cancelled", job=None, files=["begun"])["cost_usd"]
    assert [run["outcome"] for run in away.call("runs.list")] == ["cancelled"]


def test_a_worker_machine_that_is_stopped_hands_its_ticket_back_with_the_work_so_far(machine):
    cluster = Cluster(machine)
    fleet = Fleet(machine, fleet={"cap": 1, "database_url": cluster.url, "host_timeout_seconds": 600})
    away = Workshop(cluster.add_host())
    machine.on_close.callback((gate := threading.Event()).set)
    for shop in (fleet, away):
        shop.claude.model.script("WORK", anthropic.shell("mktemp begun-XXXXXX"), anthropic.say("Done.", gate))
        cluster.forward(shop.machine, shop.claude.model.url)
        cluster.start_daemon(shop.machine)
    away.machine.jarvis("fleet", "worker", cluster.url, timeout=120)
    fleet.add("WORK")
    name = fleet.add("WORK")
    for turn, stop in enumerate((["stop"], ["worker", "--stop"]), 1):
        until(lambda: len(away.claude.model.requests) == 2 * turn, fleet.tickets, timeout=120)  # noqa: B023
        away.machine.jarvis("fleet", *stop)
        until(lambda: fleet.call("fleet.machines")["others"] == [], fleet.tickets, timeout=50)
        assert len(fleet.ticket(name, state="queued", job=None, round=1)["files"]) == turn
        assert [run["outcome"] for run in away.call("runs.list")] == ["cancelled"] * turn
        if turn == 1:
            assert "fleet start" in away.machine.refused("fleet", "worker", cluster.url)
            away.machine.jarvis("fleet", "start")
    gate.set()
    assert len(fleet.ticket(name, state="merged", round=1)["files"]) == 3


def test_a_worker_on_another_machine_asks_is_granted_and_gives_up(machine):
    cluster = Cluster(machine)
    fleet = Fleet(machine, fleet={"cap": 1, "database_url": cluster.url})
    away = Workshop(cluster.add_host())
    machine.on_close.callback((never := threading.Event()).set)

    def tool(name, **arguments):
        return anthropic.tool(f"mcp__jarvis__fleet_{name}", **arguments)

    def ask(request):
        if "Make it blue" not in prompt_of(request):
            return tool("ask", text="Which colour?")
        [clone] = away.machine.state.root.glob("clones/*")
        branch = fleet.git("for-each-ref", "--format=%(refname:short)", "refs/heads/work", cwd=clone).split()[-1]
        return tool("request_grant", arm="git-push", command=f"git push origin {branch}", reason="To share it")

    def push(_):
        return tool("use_grant", command=f"git push origin {fleet.tickets()[name]['branch']}")

    away.claude.model.script("PAINT", tool("report_in", text="Begun."), tool("use_grant", command="true"), ask)
    away.claude.model.script("HOPELESS", tool("give_up", text="No brush."))
    fleet.claude.model.script("BLOCKER", anthropic.say("Done.", never))
    fleet.claude.model.script("PAINT", push, anthropic.shell("touch blue"))
    for shop in (fleet, away):
        cluster.forward(shop.machine, shop.claude.model.url)
        cluster.start_daemon(shop.machine)
    away.machine.jarvis("fleet", "worker", cluster.url, timeout=120)
    blocker, name = fleet.add("BLOCKER"), fleet.add("PAINT")
    assert fleet.ticket(name, state="waiting")["need"]["text"] == "Which colour?"
    assert fleet.call("fleet.get", id=name)["posts"][0]["text"] == "Begun."
    assert "Nothing is granted on this machine" in prompt_of(away.claude.model.requests[-1])
    machine.jarvis("fleet", "answer", name, "Make it blue")
    waiting = fleet.ticket(name, state="waiting", jobs=2)
    assert waiting["need"]["command"] == f"git push origin {waiting['branch']}"
    fleet.ticket(fleet.add("HOPELESS"), state="parked", reason="gave up: No brush.")

    machine.jarvis("fleet", "grant", name)
    machine.jarvis("fleet", "cancel", blocker)
    fleet.ticket(name, state="merged", round=1)
    assert waiting["branch"] in fleet.git("for-each-ref", "refs/heads", cwd=machine.root / "remote.git")


def test_a_limit_on_another_machine_holds_the_bank_here(machine):
    cluster = Cluster(machine)
    host = cluster.add_host()
    here, there = anthropic.Anthropic(), anthropic.Anthropic()
    lane = provider_for(machine, here)
    settings = {"fleet": {"cap": 1, "database_url": cluster.url}, "runs": {"lanes": {"glm": lane, "air": lane}}}
    fleet = Fleet(machine, **settings)
    Workshop(host, runs={"lanes": dict.fromkeys(("glm", "air"), provider_for(host, there))})
    machine.on_close.callback((never := threading.Event()).set)
    here.script("BLOCKER", anthropic.say("Done.", never))
    there.script("OPENER", glm_limit(int(time.time()) + 7200))
    there.script("SEQUEL", anthropic.say("Done.", never))
    for each, server in ((machine, here), (host, there)):
        cluster.forward(each, server.url)
        cluster.start_daemon(each)
    host.jarvis("fleet", "worker", cluster.url, timeout=120)
    fleet.add("BLOCKER", lane="glm")
    fleet.ticket(fleet.add("OPENER", lane="glm"), state="queued", round=1, reason="limit")
    assert used(machine) == {("glm", "five_hour"): 100}
    second = fleet.add("SEQUEL", lane="air")
    fleet.ticket(second, jobs=0, reason="The quota account glm is at its limit until")

    machine.jarvis("quota", "--bank", "glm", "--used", "3")
    until(lambda: "SEQUEL" in prompt_of(there.requests[-1]), fleet.tickets, timeout=60)
    assert used(machine) == {("glm", "five_hour"): 3}
