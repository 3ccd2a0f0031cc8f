import threading

from playwright.sync_api import expect

from tests.panel.steps import MARKUP, button, check_screen, details, fill_in, press_when_ready
from tests.rig import anthropic
from tests.rig.runs import Workshop
from tests.rig.waiting import until


def test_a_project_is_trusted_and_its_agents_and_todos_run(machine, open_panel):
    shop, gate = Workshop(machine), threading.Event()
    machine.on_close.callback(gate.set)
    shop.write(".jarvis/agents/greeter.md", "---\ntags: [kind]\nparameters:\n  whom: all\n---\nGREET {{whom}}")
    shop.write(".jarvis/agents/torn.json", "{\n,")
    many = "".join(f"- [ ] Chore {number}\n" for number in range(10_000))
    tasks = shop.write(".jarvis/todos/list.md", f"{many}- [ ] [HIGH] SWEEP\n  - [ ] The stairs\n")
    shop.claude.model.script("GREET Ada", anthropic.shell("touch greeted"), anthropic.say(f"Hello {MARKUP}", gate))
    shop.claude.model.script("SWEEP", anthropic.shell("touch swept"), anthropic.say("Swept."))
    machine.start_daemon()
    page = open_panel()

    page.keyboard.type("ge")
    press_when_ready(page, "Shift+P", "Choose a project")
    page.get_by_role("combobox").fill(str(machine.project))
    page.keyboard.press("Enter")
    check_screen(page, page.get_by_text("torn.json"))
    expect(button(page, "Run…")).to_be_disabled()
    page.keyboard.press("Shift+T")
    expect(page.get_by_role("dialog")).to_contain_text("It cannot take tickets yet.")
    button(page, "Trust").click()
    press_when_ready(page, "r", "Run…")
    fill_in(page, {"whom": "Ada"})

    expect(button(page, "Answer its request")).to_be_visible(timeout=90_000)
    page.keyboard.press("a")
    press_when_ready(page, "a", "Approve")
    expect(page.get_by_role("status")).to_contain_text("Approved")
    page.keyboard.type("gr")
    press_when_ready(page, "p", "Pause")
    expect(details(page)).to_contain_text("Paused")
    press_when_ready(page, "p", "Continue")
    gate.set()
    expect(details(page)).to_contain_text(f"Hello {MARKUP}")
    check_screen(page, details(page).get_by_text("Succeeded"))
    assert (machine.project / "greeted").exists()
    assert page.locator("#planted").count() == 0
    page.keyboard.type("gi")
    press_when_ready(page, "o", "Open the run")
    expect(details(page)).to_contain_text("GREET Ada")

    page.keyboard.type("gt")
    expect(details(page)).to_contain_text("Chore 0")
    assert page.locator(".row").count() < 100
    page.locator(".rows").evaluate("rows => rows.scrollTop = rows.scrollHeight")
    page.get_by_role("link", name="SWEEP").click()
    expect(details(page)).to_contain_text("The stairs")
    page.keyboard.press("r")
    fill_in(page, {})
    expect(details(page)).to_contain_text("Waits for your answer: touch swept", timeout=90_000)
    press_when_ready(page, "a", "Answer its request")
    button(page, "Approve").click()
    until((machine.project / "swept").exists)
    page.go_back()
    expect(page.get_by_role("link", name="Done SWEEP")).to_be_visible(timeout=90_000)
    assert tasks.read_text().endswith("- [x] [HIGH] SWEEP\n  - [ ] The stairs\n")
    page.keyboard.type("gy")
    expect(page.get_by_role("row", name="greeter")).to_contain_text("100%")


def test_the_demo_builds_and_runs_without_starting_a_program(demo, open_panel):
    program = demo.root / "agent"
    program.write_text(f"#!/bin/sh\n: > {demo.root / 'started'}\n")
    program.chmod(0o755)
    demo.client.call("settings.set", key="runs.lanes", value={"own": {"harness": "claude", "command": [str(program)]}})
    page = open_panel()
    page.keyboard.type("gb")
    page.get_by_role("link", name="slide-outline").click()
    expect(page.get_by_role("heading", name="slide-outline")).to_be_visible()  # or the key builds the one before
    press_when_ready(page, "r", "Build…")
    page.get_by_label("Lane").select_option("own")
    fill_in(page, {"What is the talk about?": "Knots"})
    expect(page.get_by_role("list", name="Progress")).to_contain_text("Grep")
    with page.context.expect_page() as opened:
        press_when_ready(page, "o", "Open the build")
    expect(opened.value.locator("body")).to_contain_text("simulated")
    assert not (demo.root / "started").exists()
