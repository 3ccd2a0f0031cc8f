"""A project that keeps its agents, TODOs and logs outside `.jarvis`."""

import json
import os

import pytest

from jarvis.core.errors import InvalidError
from jarvis.fleet.tickets.options import Terms, survey_for
from jarvis.runs import log
from jarvis.runs.agents.files import read_agents
from jarvis.runs.bounds import read_only_paths
from jarvis.runs.folders import folders_of, set_folders
from tests.rig import anthropic, openai
from tests.rig.releases import needs_sandbox
from tests.rig.waiting import until

MOVE = ("folders", "--agents", "ops/prompts", "--todos", "plan/", "--agent-logs", "var", "--todo-logs", "var/todo")


def test_every_command_uses_the_moved_folders(machine, shop):
    machine.jarvis(*MOVE)
    machine.jarvis("init")
    shop.write("ops/prompts/brief.md", "---\non_change: manual\n---\nBRIEF")
    tasks = shop.write("plan/tasks.md", "- [ ] TASK\n")
    os.utime(theirs := shop.write("var/2020-01-01T00.jsonl", "{}"), (0, 0))
    shop.claude.model.script("BRIEF", anthropic.say("Done."))
    shop.claude.model.script("TASK", anthropic.say("Done."))

    assert [each["name"] for each in machine.json("agent", "list")] == ["brief", "reviewer"]
    assert "in .jarvis and ops/prompts and plan," in machine.refused("agent", "run", "brief")
    machine.jarvis("trust")
    machine.jarvis("todo", "run", machine.json("todo", "list")[0]["id"])
    machine.jarvis("agent", "run", "brief")

    assert tasks.read_text() == "- [x] TASK\n"
    assert sorted(path.parent.name for path in shop.project.glob("var/*/*.jsonl")) == ["brief", "todo"]
    assert [path.name for path in (shop.project / ".jarvis").iterdir()] == ["folders.json"]
    untracked = machine.run("git", "status", "--porcelain", "-uall", "var").stdout
    assert untracked == f"?? var/{theirs.name}\n"
    machine.run("git", "-c", "user.name=a", "-c", "user.email=a@b", "commit", "--allow-empty", "-m", "First")
    assert survey_for(Terms(repository=str(shop.project)), machine.state).rules.protect[:2] == ("ops/prompts", "plan")

    shop.write("ops/prompts/later.md", "---\nschedule: daily\n---\nLATER")
    triggers = machine.client.call("agents.triggers", project=str(shop.project))
    assert [each["agent"] for each in triggers] == ["brief", "later"]
    shop.write(".jarvis/folders.json", '{"agents": ".."}')
    machine.jarvis("trust")
    until(lambda: "inside the project" in machine.jarvis("doctor", check=False).stdout)
    assert machine.json("folders", "--agents", "")["agents"] == ".jarvis/agents"
    assert not (shop.project / ".jarvis" / "folders.json").exists()


@pytest.mark.parametrize("folder", ["..", "a/../../b", "/etc", "~/x", ".", "", ".GIT/hooks", "link/x", "a\0"])
def test_a_clone_cannot_point_a_folder_outside_itself(tmp_path, folder):
    (tmp_path / ".jarvis").mkdir()
    (tmp_path / "link").symlink_to(tmp_path.parent)
    (tmp_path / ".jarvis" / "folders.json").write_text(json.dumps({"agent_logs": folder}))
    for use in (folders_of, read_agents, lambda project: read_only_paths(str(project))):
        with pytest.raises(InvalidError, match=r"folders\.json: agent_logs"):
            use(tmp_path)


def test_the_file_is_read_as_editors_save_it(tmp_path):
    (tmp_path / ".jarvis").mkdir()
    (tmp_path / ".jarvis" / "folders.json").write_bytes(b'\xef\xbb\xbf{\r\n"agents": "./ops//prompts/"\r\n}\r\n')
    assert folders_of(tmp_path).agents == "ops/prompts"


@pytest.mark.parametrize(
    ("folder", "reason"),
    [
        ("ops/notes.md/a", "notes.md is a file"),
        ("Ops/prompts", "Ops is spelled ops"),
        ("ops\\prompts", "put / between"),
        (".jarvis/todos/", "a folder each"),
    ],
)
def test_a_folder_that_could_not_work_is_refused_at_once(tmp_path, folder, reason):
    (tmp_path / "ops").mkdir()
    (tmp_path / "ops" / "notes.md").touch()
    with pytest.raises(InvalidError, match=reason):
        set_folders(tmp_path, {"agents": folder})
    assert not (tmp_path / ".jarvis").exists()


@pytest.mark.parametrize(("folder", "theirs"), [("var", b"*.pid\r\n*.tmp"), ("var", b""), (".jarvis", None)])
def test_git_ignores_the_logs_in_a_shared_folder_and_nothing_else(machine, folder, theirs):
    (root := machine.project / folder).mkdir()
    (root / "kept.md").touch()
    (root / "a.tmp").touch()
    if theirs is not None:
        (root / ".gitignore").write_bytes(theirs)
    for _ in range(2):
        log.prepare_folder(root, name := f"brief/{log.stamp()}.jsonl", 30)
        (root / name).touch()

    untracked = machine.run("git", "status", "--porcelain", "-uall").stdout
    assert ("kept.md" in untracked, ".jsonl" in untracked, "a.tmp" in untracked) == (True, False, not theirs)
    assert (root / ".gitignore").read_text().count(".jsonl") == 1


def test_the_choice_is_not_written_through_a_link(tmp_path):
    (project := tmp_path / "project").mkdir()
    (project / ".jarvis").symlink_to(tmp_path)
    with pytest.raises(InvalidError, match="symbolic link"):
        set_folders(project, {"agents": "prompts"})


@pytest.mark.system
@pytest.mark.parametrize(
    "writer", [*(pytest.param(name, marks=needs_sandbox(name)) for name in ("claude", "codex")), "check"]
)
def test_no_run_writes_the_moved_definitions(machine, shop, writer):
    machine.jarvis(*MOVE)
    steps = (
        "touch ops/prompts/b.md plan/b.md ops/beside",
        "mv ops old",
        "mkdir -p ops/prompts",
        "touch ops/prompts/c.md",
    )
    shop.write("try.sh", "; ".join((*steps, "touch ran")))
    agent = {"prompt": "WORK", "tools": ["Bash"], "lane": writer}
    if writer == "check":
        agent |= {"lane": "claude", "check": "sh try.sh"}
        shop.claude.model.script("WORK", anthropic.say("Done."))
    else:
        step = anthropic.shell if writer == "claude" else openai.sandboxed
        getattr(shop, writer).model.script("WORK", step("sh try.sh"))
    shop.write("ops/prompts/a.json", json.dumps(agent))
    machine.jarvis("trust")

    machine.jarvis("agent", "run", "a", check=False)

    assert (shop.project / "ran").exists()
    assert [path.name for folder in ("ops/prompts", "plan") for path in (shop.project / folder).iterdir()] == ["a.json"]
    assert (shop.project / "ops" / "beside").exists()
