from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.panel.steps import check_screen, details, fill_in, press_when_ready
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


@pytest.mark.system
def test_an_approved_ticket_merges_in_the_demo_and_a_new_one_is_parked(demo, open_panel):
    page = open_panel()
    page.keyboard.type("gl")
    row = page.locator(".row", has_text="Round halves")
    row.click()
    check_screen(page, details(page).get_by_text("Commit message"))
    press_when_ready(page, "a", "Approve…")
    fill_in(page, {})
    expect(row).to_contain_text("Merged", timeout=90_000)

    page.keyboard.press("c")
    fill_in(page, {"Brief": "Count the accounts"})
    expect(page.locator(".row", has_text="Count the accounts")).to_contain_text("Set aside", timeout=90_000)
    check_screen(page, details(page).get_by_text("After 3 attempts").first)
