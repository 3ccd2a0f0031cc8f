import json
import os
import stat
import tomllib

from tests.rig.releases import has
from tests.rig.terminal import Terminal
from tests.rig.waiting import until


def add_own_hook(codex, name):
    path = codex.home / "hooks.json"
    data = json.loads(path.read_text()) if path.exists() else {"hooks": {}}
    handler = {"type": "command", "command": f"touch {codex.machine.home / name}"}
    data["hooks"].setdefault("UserPromptSubmit", []).append({"hooks": [handler]})
    path.write_text(json.dumps(data))


def turn(machine):
    machine.run("codex", "exec", "hello")


def stop_hook_ran(machine):
    return any(b"\0codex\0Stop\0" in path.read_bytes() for path in machine.state.spool.iterdir())


def test_only_jarvis_hooks_are_trusted_and_the_config_keeps_its_form(machine, codex, health):
    add_own_hook(codex, "foreign-ran")
    codex.config.write_bytes(b"# mine\r\n" + codex.config.read_bytes().replace(b"\n", b"\r\n"))
    codex.config.chmod(0o644)
    os.link(codex.config, dotfile := machine.home / "dotfile.toml")
    before = {path: path.read_bytes() for path in (codex.home / "hooks.json", dotfile)}

    assert "trust for those hooks and no others" in machine.jarvis("setup", "--yes", "--task-tools").stdout
    machine.jarvis("setup", "--yes")
    turn(machine)

    assert stop_hook_ran(machine)
    assert not (machine.home / "foreign-ran").exists()
    assert "update_plan" in json.dumps(codex.model.requests[-1])
    report = health()
    assert report["codex trust"]["status"] == "ok"
    assert ("Upgrade Codex" in str(report.get("codex daemon"))) == (not has("codex", "0.157.0"))
    assert b"\n" not in dotfile.read_bytes().replace(b"\r\n", b"")
    assert codex.config.samefile(dotfile)
    assert stat.S_IMODE(dotfile.stat().st_mode) == 0o644
    machine.jarvis("teardown", "--yes")
    assert {path: path.read_bytes() for path in before} == before


def test_a_later_hook_of_the_users_stays_trusted(machine, codex):
    def trusted():
        return "user_prompt_submit:1:0" in codex.config.read_text()

    machine.jarvis("setup", "--yes")
    add_own_hook(codex, "own-ran")
    terminal = Terminal(machine, "codex", codex.alone)
    terminal.shows("Hooks need review")
    terminal.press_until("2", lambda: "› 2. Trust all" in terminal.screen() or trusted())
    terminal.press_until("Enter", trusted)

    for command in ("setup", "teardown", "setup", "teardown"):
        machine.jarvis(command, "--yes")
        turn(machine)
        (machine.home / "own-ran").unlink()

    assert len(tomllib.loads(codex.config.read_text())["hooks"]["state"]) == 1


def test_a_session_that_is_already_open_picks_up_the_hooks(machine, codex):
    terminal = codex.open()
    machine.jarvis("setup", "--yes")
    terminal.submit("hello")
    until(lambda: stop_hook_ran(machine), "the Stop hook")


def test_lost_trust_is_found_and_mended(machine, codex, health):
    original = codex.config.read_text()
    machine.jarvis("setup", "--yes")
    codex.config.write_text(original)
    assert health()["codex trust"]["status"] == "broken"

    codex.config.chmod(0o444)
    assert "trusted_hash" in machine.jarvis("setup", "--yes").stdout
    assert codex.config.read_text() == original

    codex.config.chmod(0o600)
    machine.jarvis("setup", "--yes")
    assert health()["codex trust"]["status"] == "ok"


def test_a_hooks_file_that_codex_ignores_is_reported(machine, codex):
    (codex.home / "hooks.json").write_text('{"unknown": 1}')
    assert "Codex does not load Jarvis's hooks" in machine.jarvis("setup", "--yes").stdout


def test_teardown_keeps_later_settings_and_needs_no_codex(machine, codex):
    original, later = codex.config.read_text(), "[notice]\nseen = true # mine\n"
    machine.jarvis("setup", "--yes", "--task-tools")
    codex.config.write_text(codex.config.read_text() + later)
    (machine.bin / "codex").unlink()

    machine.jarvis("teardown", "--yes")

    assert codex.config.read_text().split() == (original + later).split()
    assert not (codex.home / "hooks.json").exists()


def test_a_setup_that_cannot_find_codex_leaves_its_trusted_hooks_as_they_are(machine, codex):
    machine.jarvis("setup", "--yes")
    before = (codex.home / "hooks.json").read_bytes()
    (machine.bin / "codex").unlink()
    machine.jarvis("setup", "--yes")
    assert (codex.home / "hooks.json").read_bytes() == before
