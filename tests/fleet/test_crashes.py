import os
import shutil
import signal
import threading
from pathlib import Path

import pytest

import jarvis
from jarvis.core.errors import JarvisError
from tests.rig import anthropic
from tests.rig.fleet import Fleet, verdict
from tests.rig.waiting import until

pytestmark = pytest.mark.system

# The first time that the fleet gives each git command that changes something, the daemon dies just after it.
KILLING_GIT = """#!/bin/sh
{git} "$@"
status=$?
case "$GIT_CONFIG_COUNT:$1" in
  ?*:update-ref | ?*:worktree | ?*:add | ?*:commit-tree | ?*:merge | ?*:read-tree | ?*:clean | ?*:init | ?*:write-tree)
    step=$(echo "$1 $2 $3" | sed 's/[0-9a-f]\\{{8,\\}}//g; s/[^a-z]//g')
    mkdir "{root}/killed/$step" 2>/dev/null && kill -9 "$(cat {pid_file})" && sleep 0.5 ;;
esac
exit $status
"""


def test_the_daemon_is_killed_at_every_step_of_a_ticket(machine):
    fleet = Fleet(machine, {"setup": "sleep 1"})
    (machine.root / "killed").mkdir()
    (machine.bin / "git").unlink()
    (machine.bin / "git").write_text(
        KILLING_GIT.format(git=shutil.which("git"), root=machine.root, pid_file=machine.state.pid_file)
    )
    (machine.bin / "git").chmod(0o755)
    judged, seen, restarts = [], set(), 0

    def kill():
        os.kill(machine.daemon.pid, signal.SIGKILL) if machine.daemon.poll() is None else None

    def rule(prompt, model):
        kill()
        judged.append(prompt)
        return verdict("go") if "+two" in prompt else verdict("no_go", "Add two.")

    fleet.rule = rule
    prompts = fleet.worker("WORK", "echo one >> log", "echo two >> log")
    machine.start_daemon()
    name = fleet.add("WORK", "sleep 1; grep -q one log")

    def goes_on():
        nonlocal restarts
        if machine.daemon.poll() is not None:
            restarts += 1
            machine.daemon = None
            try:
                machine.start_daemon()
            except (AssertionError, JarvisError):
                return False  # it was killed again at once
        try:
            ticket = fleet.tickets()[name]
        except (JarvisError, ConnectionError):
            return False
        assert ticket["state"] != "parked", ticket["reason"]
        if (moment := (ticket["state"], ticket["round"], ticket["run"], len(prompts))) not in seen:
            seen.add(moment)
            return kill()
        return ticket["state"] == "merged"

    until(goes_on, lambda: seen, timeout=400)
    assert len(os.listdir(machine.root / "killed")) >= 10
    assert restarts >= 18
    assert (len(prompts), len(judged)) == (2, 2)
    assert fleet.merges() == [name]
    assert (fleet.project / "log").read_text() == "one\ntwo\n"
    assert fleet.git("diff", "main", fleet.tickets()[name]["go"]["commit"]) == ""
    assert fleet.git("status", "--porcelain") == ""


def test_a_ticket_in_flight_survives_an_upgrade(machine):
    fleet = Fleet(machine)
    fleet.claude.model.script("WORK", anthropic.shell("touch made"), anthropic.say("Done.", gate := threading.Event()))
    machine.start_daemon()
    name = fleet.add("WORK")
    until(lambda: len(fleet.claude.model.requests) == 2, timeout=90)
    machine.stop_daemon()

    newer = shutil.copytree(Path(jarvis.__file__).parent, machine.root / "newer" / "jarvis")
    step = "    conflicted = await _prepare(job.ticket)\n"
    changes = {
        "__init__.py": (jarvis.__version__, "99.0"),
        "fleet/tickets/model.py": ("    paused: bool = False\n", "    paused: bool = False\n    colour: str = 'red'\n"),
        "fleet/engine/workflows.py": (
            step,
            f"    from dbos import DBOS\n    if await DBOS.patch_async('twice'):\n    {step}{step}",
        ),
    }
    for file, (old, new) in changes.items():
        text = (newer / file).read_text()
        assert old in text
        (newer / file).write_text(text.replace(old, new))
    machine.env["PYTHONPATH"] = str(newer.parent)
    machine.start_daemon()
    gate.set()
    assert fleet.ticket(name, state="merged", round=1)["colour"] == "red"
    assert [run["kind"] for run in fleet.call("runs.list")] == ["judge", "worker"]
