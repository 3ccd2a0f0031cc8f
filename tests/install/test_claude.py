import json
import shutil

import pytest

from tests.rig.agents import Claude, claude_binary
from tests.rig.releases import needs
from tests.rig.waiting import until

NEEDS_EVERY_EVENT = needs("claude", "2.1.335", "every event")


def events(claude):
    return set(json.loads(claude.settings.read_text()).get("hooks", ()))


def spooled(machine, event):
    return any(f"\0{event}\0".encode() in path.read_bytes() for path in machine.state.spool.iterdir())


def switch(machine, *, old):
    (machine.bin / "claude").unlink()
    (machine.bin / "claude").symlink_to(claude_binary(old=old))


@pytest.mark.parametrize("old", [pytest.param(False, marks=NEEDS_EVERY_EVENT), True])
def test_each_version_starts_with_no_warning_and_runs_the_hooks(machine, old):
    claude = Claude(machine, old=old)
    told = machine.jarvis("setup", "--yes", "--task-tools").stdout
    assert ("replies only inside tmux, and shows its quota only" in told) == old
    assert len(events(claude)) == 14
    assert ("PreToolUse" in events(claude)) == old
    assert ("Interrupt" in events(claude)) != old

    claude.open().submit("hello")

    until(lambda: spooled(machine, "Stop"), "the Stop hook")
    assert "TaskCreate" in json.dumps(claude.model.requests[-1])
    assert (claude.settings.parent / "skills" / "jarvis").exists() != old


def test_an_unknown_version_gets_only_the_oldest_events(machine, settings):
    assert "gives no version" in machine.jarvis("setup", "--yes").stdout
    hooks = json.loads(settings.read_text())["hooks"]
    assert "Stop" in hooks
    assert not {"PermissionRequest", "StopFailure", "Interrupt"} & set(hooks)


@needs("claude", "2.1.287", "a plugin for replies")
def test_the_plugin_knows_the_socket_and_leaves_with_its_folders(machine, claude):
    shutil.rmtree(claude.settings.parent)
    machine.jarvis("setup", "--yes")
    plugin = claude.settings.parent / "skills" / "jarvis"
    assert json.dumps(str(machine.state.socket)) in (plugin / "hooks" / "register.js").read_text()
    (plugin / "types").mkdir()
    (plugin / "types" / "written-by-claude.d.ts").write_text("")

    machine.jarvis("teardown", "--yes")

    assert not claude.settings.parent.exists()


@needs("claude", "2.1.287", "a plugin for replies")
def test_the_users_own_skill_of_that_name_is_kept(machine, claude):
    skill = claude.settings.parent / "skills" / "jarvis" / "SKILL.md"
    skill.parent.mkdir(parents=True)
    skill.write_text("mine")
    assert "left alone" in machine.jarvis("setup", "--yes").stdout
    machine.jarvis("teardown", "--yes")
    assert list(skill.parent.iterdir()) == [skill]


@NEEDS_EVERY_EVENT
def test_the_daemon_follows_an_upgrade_and_a_downgrade(machine):
    claude = Claude(machine, old=True)
    original, plugin = claude.settings.read_bytes(), claude.settings.parent / "skills"
    machine.jarvis("setup", "--yes")
    (machine.home / ".codex").mkdir()
    for old in (False, True):
        switch(machine, old=old)
        machine.start_daemon()
        until(lambda old=old: ("Interrupt" in events(claude)) == plugin.exists() != old, "the hooks to follow")
        machine.stop_daemon()

    assert not list((machine.home / ".codex").iterdir())
    machine.jarvis("teardown", "--yes")
    assert claude.settings.read_bytes() == original


@pytest.mark.parametrize("by_hand", [False, True])
def test_an_upgrade_never_undoes_a_teardown(machine, by_hand):
    claude = Claude(machine, old=True)
    original = claude.settings.read_bytes()
    machine.jarvis("setup", "--yes")
    claude.settings.write_bytes(original) if by_hand else machine.jarvis("teardown", "--yes")
    switch(machine, old=False)

    machine.run((machine.bin / "jarvis").readlink().with_name("python"), "-m", "jarvis.install.follow")

    assert claude.settings.read_bytes() == original
