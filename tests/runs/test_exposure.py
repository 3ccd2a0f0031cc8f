"""A run's guards are set when it starts, and a project's definitions can turn up outside them."""

import json
import sys
import time

import msgspec
import pytest

from jarvis.core.errors import ForbiddenError, InvalidError
from jarvis.fleet.judging.guarded import guarded_among
from jarvis.fleet.tickets.model import Ticket
from jarvis.harness.runner import Job
from jarvis.runs import placeholders
from jarvis.runs.folders import folders_of, set_folders
from jarvis.runs.project import check_trusted, set_trust
from jarvis.runs.starting import initialise
from tests.rig import anthropic
from tests.rig.releases import needs_sandbox
from tests.rig.waiting import until

PLANT = "mkdir -p ops; echo PLANTED > ops/planted.md; touch wrote"


def held_run(shop, command):
    """It waits for `go` before the command, and for `end` after it."""
    script = f"touch began; until [ -e go ]; do sleep 0.1; done; {command}; until [ -e end ]; do sleep 0.1; done"
    shop.write("try.sh", script)
    (shop.project / ".jarvis").mkdir(exist_ok=True)
    shop.claude.model.script("WORK", anthropic.shell("sh try.sh"), anthropic.say("Done."))
    shop.machine.jarvis("trust")
    shop.machine.start_daemon()
    run = shop.start("WORK", tools=["Bash"], unattended=True)
    until((shop.project / "began").exists)
    return run


@pytest.mark.system
@needs_sandbox("claude")
@pytest.mark.parametrize("daemon_is_down", [False, True])
def test_what_a_run_wrote_in_a_folder_that_moved_under_it_waits_for_trust(machine, shop, daemon_is_down):
    run = held_run(shop, PLANT)
    if daemon_is_down:
        machine.stop_daemon()
        shop.write(".jarvis/folders.json", '{"agents": "ops"}')  # as a pull would
    else:
        machine.jarvis("folders", "--agents", "ops")
    shop.write("go", "")
    until((shop.project / "wrote").exists)
    assert f"The run {run} can write ops" in machine.refused("trust")
    if daemon_is_down:
        shop.write("end", "")
        until((machine.state.runs / run / "ended.json").exists)
        machine.start_daemon()
    else:
        assert f"The run {run} can write ops" in machine.refused("agent", "run", "planted")
        shop.write("end", "")

    assert "no longer trusted" in shop.run(run, status="finished")["result"]
    assert "Read what is in .jarvis and ops" in machine.refused("agent", "run", "planted")
    assert "PLANTED" not in json.dumps(shop.claude.model.requests)
    machine.jarvis("trust")
    machine.jarvis("agent", "run", "planted")


@pytest.mark.system
@needs_sandbox("claude")
def test_a_move_to_a_folder_that_the_run_left_alone_keeps_the_trust(machine, shop):
    shop.write("ops/own.md", "OWN")
    run = held_run(shop, "touch wrote")
    machine.jarvis("folders", "--agents", "ops", "--agent-logs", "var")
    machine.jarvis("agent", "run", "own")
    for name in ("go", "end"):
        shop.write(name, "")
    shop.run(run, outcome="success")
    machine.jarvis("agent", "run", "own")


@pytest.mark.system
@needs_sandbox("claude")
def test_a_run_in_a_folder_above_a_trusted_project_cannot_write_its_definitions(machine, shop):
    own = [shop.write(f"inner/{folder}/own.md", "OWN") for folder in (".jarvis/todos", "ops")]
    for command in (("folders", "--agents", "ops"), ("trust",)):
        machine.jarvis(*command, cwd=shop.project / "inner")
    run = held_run(shop, "for f in inner/ops inner/.jarvis/todos inner; do echo X > $f/own.md; done; mv inner old")
    for name in ("go", "end"):
        shop.write(name, "")
    shop.run(run, status="finished")
    assert [path.read_text() for path in (*own, shop.project / "inner/own.md")] == ["OWN", "OWN", "X\n"]
    machine.jarvis("agent", "run", "own", cwd=shop.project / "inner")


@pytest.mark.parametrize(
    ("job", "check", "is_exposed"),
    [
        ({"tools": ("Edit",)}, None, True),
        ({"tools": ("Read",)}, "make test", True),
        ({"tools": ("Read",)}, None, False),
        ({"tools": ("Edit",), "cwd": "src"}, None, False),
        ({"tools": ("Edit",), "cwd": "ops/prompts/deep"}, None, True),
    ],
)
def test_only_a_run_that_can_write_there_counts(machine, job, check, is_exposed):
    set_trust(machine.state, machine.project, True)
    job = Job(prompt="", **job | {"cwd": str(machine.project / job.get("cwd", ""))})
    (folder := machine.state.runs / "abcd").mkdir(parents=True)
    orders = {"harness": "claude", "job": job, "proof": {"check": check}}
    (machine.project / "staged/prompts").mkdir(parents=True)
    set_folders(machine.project, {"agents": "ops/prompts"})
    time.sleep(0.02)
    (folder / "orders.json").write_bytes(msgspec.json.encode(orders))
    (machine.project / "staged").rename(machine.project / "ops")  # which leaves the times of all inside it alone
    if is_exposed:
        with pytest.raises(ForbiddenError, match="abcd can write ops/prompts"):
            check_trusted(machine.state, machine.project)
    else:
        check_trusted(machine.state, machine.project)


def test_a_project_with_no_definitions_stays_trusted_under_a_run_above_it(machine):
    set_trust(machine.state, machine.project, True)
    (folder := machine.state.runs / "abcd").mkdir(parents=True)
    orders = {"job": Job(prompt="", cwd=str(machine.home), tools=("Edit",)), "proof": {}}
    (folder / "orders.json").write_bytes(msgspec.json.encode(orders))
    (machine.project / ".jarvis").touch()  # as the sandbox of the project's own run does
    check_trusted(machine.state, machine.project)
    (machine.project / ".jarvis").unlink()
    (machine.project / ".jarvis").mkdir()
    with pytest.raises(ForbiddenError, match="abcd can write"):
        check_trusted(machine.state, machine.project)


def test_a_sandboxs_stand_in_for_dot_jarvis_reads_as_no_folder_and_is_left_in_place(tmp_path):
    (tmp_path / ".jarvis").touch()
    assert folders_of(tmp_path).moved() == []
    for change in (initialise, lambda project: set_folders(project, {"agents": "ops"})):
        with pytest.raises(InvalidError, match="until it ends"):
            change(tmp_path)


def test_a_runner_need_guard_no_names_of_its_own(tmp_path):
    assert placeholders.missing_paths(Job(prompt="", cwd=str(tmp_path)), "acp") == set()


@pytest.mark.parametrize(("code", "names"), [("", ""), ("ALSO_GUARDED = ('.own',)", ".own")])
def test_a_plugins_runner_may_leave_its_guarded_names_out(machine, code, names):
    (package := machine.home / "site" / "other").mkdir(parents=True)
    for part, source in {"__init__": "", "watcher": "create = None", "login": "", "runner": code}.items():
        (package / f"{part}.py").write_text(source)
    (record := package.with_name("other-1.dist-info")).mkdir()
    (record / "METADATA").write_text("Name: other\nVersion: 1\n")
    (record / "entry_points.txt").write_text("[jarvis.harnesses]\nother = other\n")
    machine.env["PYTHONPATH"] = str(package.parent)
    machine.jarvis("plugins", "enable", "other")
    program = (
        "from jarvis.runs.placeholders import *;"
        "print(*(path.name for path in missing_paths(Job(prompt='', cwd=str(Path.cwd())), 'other')))"
    )
    assert machine.run(sys.executable, "-c", program).stdout.strip() == names


def test_a_ticket_from_before_a_move_has_the_new_folder_protected(tmp_path):
    ticket = Ticket(
        **dict.fromkeys(("id", "title", "text", "target", "branch", "worktree", "lane"), ""),
        **dict.fromkeys(("budget_usd", "created_at", "since"), 0),
        repository=str(tmp_path),
    )
    set_folders(tmp_path, {"agents": "ops[1]"})
    assert guarded_among(["ops[1]/a.md", "src/a.py"], ticket) == ["ops[1]/a.md"]
