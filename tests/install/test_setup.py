import json
import os
import shutil
import stat

import pytest

from tests.rig.terminal import Terminal
from tests.rig.waiting import until

ODD_SETTINGS = '\ufeff{\r\n\t"zoom": 1.50e+0,\r\n\t"name": "Zoë \\u00e9",\r\n\t"hooks": { }\r\n}'.encode()


def tree(machine):
    """Everything in the user's home but Jarvis's own folder."""
    paths = (path for path in machine.home.rglob("*") if not path.is_relative_to(machine.state.root))
    return {path: path.is_file() and path.read_bytes() for path in paths}


def group(command):
    return {"matcher": "Bash", "hooks": [{"type": "command", "command": command}]}


def test_with_no_agent_it_writes_the_hook_script_and_says_so(machine):
    before = tree(machine)
    assert "Found no Claude Code, Codex, " in machine.jarvis("setup", "--yes").stdout
    assert os.access(machine.state.hook, os.X_OK)
    assert tree(machine) == before
    assert not machine.client.is_running()


def test_nothing_changes_without_consent(machine, settings):
    assert "--yes" in machine.refused("setup")
    assert '+    "SessionStart": [' in machine.jarvis("setup", "--dry-run").stdout
    assert not settings.exists()
    assert not machine.state.root.exists()


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_a_linked_file_keeps_its_link_mode_and_style(machine, settings, link):
    dotfile = machine.home / "dotfile.json"
    dotfile.write_bytes(ODD_SETTINGS)
    dotfile.chmod(0o640)
    link(dotfile, settings)

    machine.jarvis("setup", "--yes")
    first = dotfile.read_bytes()
    machine.jarvis("setup", "--yes")

    assert dotfile.read_bytes() == first
    assert first.startswith(ODD_SETTINGS.partition(b"{ }")[0] + b'{\r\n\t\t"SessionStart"')
    assert [copy.read_bytes() for copy in machine.state.root.glob("backups/*/*")] == [ODD_SETTINGS]
    machine.jarvis("teardown", "--yes")
    assert dotfile.read_bytes() == ODD_SETTINGS
    assert settings.samefile(dotfile)
    assert stat.S_IMODE(dotfile.stat().st_mode) == 0o640


@pytest.mark.parametrize("meanwhile", ["nothing", "setup again", "delete the home"])
def test_teardown_keeps_what_the_user_added_since(machine, settings, meanwhile):
    theirs = {"statusLine": {"command": "mine"}, "hooks": {"Stop": [group(f"tool {n}") for n in range(49)]}}
    settings.write_text(json.dumps(theirs, indent=4))
    machine.jarvis("setup", "--yes")
    edited = json.loads(settings.read_text())
    for data in (edited, theirs):
        data["hooks"]["Stop"].append(group("later"))
        data["hooks"].setdefault("PreToolUse", [{"hooks": []}])[0]["hooks"].append({"command": "in our group"})
    settings.write_text(json.dumps(edited, indent=4))
    if meanwhile == "setup again":
        machine.jarvis("setup", "--yes")
    elif meanwhile == "delete the home":
        shutil.rmtree(machine.state.root)

    machine.jarvis("teardown", "--yes")

    assert settings.read_text() == json.dumps(theirs, indent=4)


@pytest.mark.parametrize(
    ("name", "text", "place"),
    [
        ("hooks.json", '{\n  "a": 1,\n}', "line "),
        ("hooks.json", "{\n  // mine\n}", "line 2, column 3"),
        ("hooks.json", '{"a": NaN}', "line 1, column 7"),
        ("hooks.json", '{\n  "a": ["b', "line 2, column 9"),
        ("../.claude/settings.json", '{"permissions": {"deny": ["Bash",]}}', "line 1, column 3"),
        ("hooks.json", "[]", "line 1, column 1"),
        ("hooks.json", '{"hooks": {\n"Stop": null}}', "line 2, column 9: hooks.Stop must be a list"),
        ("config.toml", "a = 1\nb = = 2\n", "line 2"),
    ],
)
def test_one_broken_file_leaves_all_files_untouched(machine, settings, name, text, place):
    (machine.home / ".codex").mkdir()
    broken = (machine.home / ".codex" / name).resolve()
    broken.write_text(text)
    before = tree(machine)

    reason = machine.refused("setup", "--yes")

    assert str(broken) in reason
    assert place in reason
    assert tree(machine) == before
    assert not machine.state.root.exists()


def test_a_read_only_file_is_explained_and_can_be_skipped(machine, settings):
    settings.write_text("{}")
    settings.chmod(0o444)
    assert "read-only" in machine.refused("setup", "--yes")
    machine.jarvis("setup", "--yes", "--skip", "claude")
    assert settings.read_text() == "{}"


@pytest.mark.parametrize("hard_linked", [False, True])
def test_a_write_that_fails_takes_back_the_earlier_ones(machine, settings, hard_linked):
    hooks = machine.home / ".codex" / "hooks.json"
    hooks.parent.mkdir()
    hooks.write_text("{\n" + " " * 200 + '"description": "deep indents make the hooks large"\n}')
    if hard_linked:
        os.link(hooks, machine.home / "copy.json")
    settings.write_text("{}")
    before = tree(machine)

    done = machine.run("/bin/sh", "-c", "ulimit -f 32; exec jarvis setup --yes", check=False)

    assert f"Cannot write {hooks}" in done.stderr
    assert tree(machine) == before


def test_another_programs_home_is_left_alone(machine, settings):
    machine.state.root.mkdir()
    (machine.state.root / "notes.txt").write_text("mine")
    for command in (("setup", "--yes"), ("teardown", "--yes", "--purge"), ()):
        assert "belongs to another program" in machine.refused(*command)
    assert os.listdir(machine.state.root) == ["notes.txt"]
    assert not settings.exists()


def test_moved_folders_with_odd_names_work_and_are_found_again(machine):
    config, state = machine.home / 'my "work" claude', machine.home / "it's $HOME"
    config.mkdir()
    machine.env["JARVIS_HOME"] = str(state)
    machine.jarvis("setup", "--yes", env={"CLAUDE_CONFIG_DIR": str(config)})
    command = json.loads((config / "settings.json").read_text())["hooks"]["Stop"][0]["hooks"][0]["command"]

    machine.run("/bin/sh", "-c", command, stdin="the payload")
    assert [b"the payload" in path.read_bytes() for path in (state / "spool").iterdir()] == [True]

    machine.jarvis("teardown", "--yes", "--purge")
    assert not list(config.iterdir())
    assert not state.exists()
    done = machine.run("/bin/sh", "-c", command, stdin="the payload")
    assert done.stdout + done.stderr == ""


def test_task_tools_stay_on_until_turned_off(machine, settings):
    original = '{"env": {"CLAUDE_CODE_ENABLE_TODO_TOOLS": "0"}}'
    settings.write_text(original)
    for flags, value in (((), "0"), (("--task-tools",), "1"), ((), "1"), (("--no-task-tools",), "0")):
        machine.jarvis("setup", "--yes", *flags)
        assert json.loads(settings.read_text())["env"] == {"CLAUDE_CODE_ENABLE_TODO_TOOLS": value}
    machine.jarvis("teardown", "--yes")
    assert settings.read_text() == original


def test_the_first_run_asks_sets_up_and_opens_the_panel(machine, settings):
    browser = machine.bin / "browser"
    browser.write_text('#!/bin/sh\necho "$1" > "$HOME/opened"\n')
    browser.chmod(0o700)
    machine.env["BROWSER"] = str(browser)
    terminal = Terminal(machine, "jarvis")
    terminal.shows("Set Jarvis up?")
    assert "~/.claude/settings.json" in terminal.screen()
    assert not settings.exists()

    terminal.keys("Enter")

    opened = machine.home / "opened"
    until(lambda: opened.exists() and opened.read_text().startswith("http://"), "the browser")
    assert "jarvis-hook" in settings.read_text()
    assert "~/.jarvis" in machine.jarvis("teardown", "--yes").stdout
    assert not machine.client.is_running()
    assert machine.state.database.exists()


def test_a_purge_names_the_work_that_it_would_delete(machine):
    machine.state.claim()
    (machine.state.root / "worktrees" / "ticket").mkdir(parents=True)
    warning = machine.jarvis("teardown", "--purge", "--dry-run").stdout
    assert "~/.jarvis/worktrees" in warning
    assert "~/.jarvis/builds" not in warning


def test_a_purge_frees_the_branches_of_the_fleets_worktrees(machine):
    machine.state.claim()
    machine.run("git", "-c", "user.name=Test", "-c", "user.email=test@localhost", "commit", "--allow-empty", "-m.")
    machine.run("git", "worktree", "add", "-b", "jarvis/ticket", machine.state.root / "worktrees" / "ticket")
    machine.run("git", "worktree", "add", machine.home / "mine")
    (forged := machine.state.root / "worktrees" / "forged").mkdir()
    (forged / ".git").write_text((machine.home / "mine" / ".git").read_text())
    machine.jarvis("teardown", "--purge", "--yes")
    machine.run("git", "switch", "jarvis/ticket")
    machine.run("git", "status", cwd=machine.home / "mine")


def test_a_second_config_folder_leaves_the_first_alone_and_is_named_in_its_fix(machine):
    first, second = machine.home / ".claude", machine.home / ".claude-work"
    elsewhere = {"CLAUDE_CONFIG_DIR": str(second)}
    for folder in (first, second):
        folder.mkdir()
    machine.jarvis("setup", "--yes", "--statusline")
    for option in ("--statusline", "--no-statusline"):
        machine.jarvis("setup", "--yes", option, env=elsewhere)
    assert machine.state.hook.with_name("jarvis-statusline").exists()

    (second / "settings.json").unlink()
    assert f"`CLAUDE_CONFIG_DIR={second} jarvis setup`" in machine.jarvis("doctor", check=False).stdout
    shutil.rmtree(second)
    machine.jarvis("doctor")
