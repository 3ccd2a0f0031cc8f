from pathlib import Path

from tests.rig.browser import start_demo
from tests.rig.waiting import until


def test_the_demo_opens_the_users_browser_and_leaves_nothing_behind(machine):
    opened, browser = machine.root / "opened", machine.bin / "browser"
    browser.write_text(f'#!/bin/sh\necho "$HOME $1" > {opened}\n')
    browser.chmod(0o755)
    machine.env |= {"BROWSER": str(browser), "JARVIS_HOME": str(machine.home / "mine")}
    before = set(machine.home.rglob("*"))

    demo, printed = start_demo(machine, opening=True)
    home, address = until(lambda: opened.exists() and opened.read_text().split(), "the browser")
    assert home == str(machine.home)
    assert address in printed
    assert "simulated" in printed
    assert {session["harness"] for session in machine.json("sessions")} == {"claude", "codex"}
    assert machine.jarvis("reply", "docs-site", "thanks").stdout.strip() == "delivered"
    assert "opens no terminal" in machine.refused("call", "sessions.start", '{"cwd": "/"}')

    demo.terminate()
    assert demo.wait(20) == 0
    assert not Path(machine.env["JARVIS_HOME"]).parent.exists()
    assert set(machine.home.rglob("*")) == before
