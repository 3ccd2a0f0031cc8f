import json


def test_each_fault_is_named_with_its_fix(machine, claude, health):
    assert (health()["hook"]["status"], health()["claude"]["fix"]) == ("broken", "Run `jarvis setup`.")

    machine.jarvis("setup", "--yes")
    assert {part: check["status"] for part, check in health().items() if check["status"] != "ok"} == {
        "daemon": "warning"
    }

    settings = json.loads(claude.settings.read_text())
    claude.settings.write_text(json.dumps(settings | {"disableAllHooks": True}))
    assert "disableAllHooks" in health()["claude hooks"]["fix"]

    del settings["hooks"]["Stop"]
    claude.settings.write_text(json.dumps(settings))
    assert health()["claude"]["status"] == "broken"

    claude.settings.write_text("{,}")
    machine.state.settings.write_text('{"prot": 1}')
    checks = health()
    assert "line 1, column 2" in checks["claude"]["detail"]
    assert "prot" in checks["settings"]["detail"]


def test_the_self_test_leaves_no_trace_and_notices_a_dead_hook(running, health):
    assert health("--self-test")["self-test"]["status"] == "ok"
    assert running.sessions() == running.inbox() == []

    running.state.hook.write_text("#!/bin/sh\n")
    assert "did not reach the daemon" in health("--self-test")["self-test"]["detail"]
