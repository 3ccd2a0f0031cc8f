import re

import pytest
from playwright.sync_api import expect

from tests.panel.steps import Asking, button, check_screen, details, press_when_ready, show_session
from tests.rig import openai


def test_always_allow_shows_what_it_covers_and_its_uses_read_as_sentences(running, open_panel):
    first, second = (Asking(running, name, f"git add {name}") for name in ("first", "second"))
    page = open_panel()
    press_when_ready(page, "w", "Always allow")
    dialog = page.get_by_role("dialog")
    expect(dialog).to_contain_text("git add *")
    check_screen(page, dialog.get_by_text("Open requests that this answers: 2"))
    dialog.locator(".primary").click()
    assert first.decision() == second.decision() == {"behavior": "allow"}

    page.get_by_role("link", name="Activity").click()
    check_screen(page, page.get_by_text("A rule approved git add first in project"))
    page.get_by_label("Filter by command").fill("second")
    expect(page.get_by_text("git add first")).to_have_count(0)

    page.keyboard.press("Escape")
    page.keyboard.type("gg")
    button(page, "Pause all").click()
    check_screen(page, page.get_by_text("All rules are paused"))
    Asking(running, "third", "git add third")
    expect(page).to_have_title("(1) Jarvis")


def test_several_are_approved_at_once_but_a_destructive_one_only_at_its_end(running, open_panel):
    harmless = [Asking(running, name, f"ls {name}") for name in ("a", "b")]
    harmful = Asking(running, "c", "echo harmless\n" * 80 + "rm -rf build")
    page = open_panel()
    button(page, "Approve several").click()
    expect(page.get_by_role("dialog").get_by_role("checkbox")).to_have_count(2)
    button(page, "Approve 2").click()
    assert [each.decision() for each in harmless] == [{"behavior": "allow"}] * 2

    expect(button(page, "Show the rest")).to_be_visible()
    expect(button(page, "Approve")).to_have_count(0)
    expect(details(page).locator("pre strong")).to_have_text("rm -rf build")
    details(page).locator(".item .scroll").evaluate("body => body.scrollTo(0, body.scrollHeight)")
    button(page, "Approve").click()
    assert harmful.decision() == {"behavior": "allow"}


@pytest.mark.system
def test_codex_is_started_selected_and_always_allowed(machine, codex, open_panel):
    codex.model.script("[go]", openai.shell("touch one"), openai.shell("touch two"), openai.say("Both made."))
    machine.watch()
    codex.share()
    machine.hook("claude", "prompt", session_id="earlier", prompt="Tidy the docs")
    page = open_panel()
    show_session(page, "earlier")
    button(page, "New session").click()
    page.get_by_label("First prompt").fill("[go] Make two files")
    page.get_by_label("Folder").fill(str(machine.project))
    page.get_by_role("dialog").get_by_label("Agent").select_option("codex")
    button(page, "Start").click()
    item = machine.item(kind="permission", timeout=60)
    expect(page.locator(f"[aria-current=true][href$='/{item['session']}']")).to_be_attached()
    button(page, "Always allow").click()
    expect(page.get_by_role("dialog")).to_contain_text("touch *")
    page.get_by_role("dialog").locator(".primary").click()
    machine.item(kind="result")
    assert (machine.project / "two").exists()

    page.keyboard.press("Shift+F")
    page.keyboard.type("tidy")
    expect(page.locator("a[href^='#/sessions/']")).to_have_text([re.compile("Tidy the docs")])
    page.get_by_role("link", name="Activity").click()
    expect(page.get_by_text("You started a session [go] Make two files in project")).to_be_visible()


def test_picking_an_option_moves_to_the_next_question(running, open_panel):
    options = [{"label": name, "description": ""} for name in ("Red", "Blue")]
    questions = [{"question": text, "header": text, "options": options} for text in ("Roof?", "Door?")]
    asking = Asking(running, "s", "", kind="question", tool_name="AskUserQuestion", tool_input={"questions": questions})
    page = open_panel()
    expect(page.get_by_role("radio").first).to_be_enabled()
    page.keyboard.press("2")
    expect(page.locator("fieldset.active")).to_contain_text("Door?")
    page.keyboard.press("1")
    details(page).locator(".primary").click()
    assert asking.decision()["updatedInput"]["answers"] == {"Roof?": "Blue", "Door?": "Red"}


def test_activity_is_paged(running, open_panel):
    for number in range(60):
        running.client.call("rules.add", patterns=[f"make step{number:02}"], decision="deny")
    page = open_panel()
    page.get_by_role("link", name="Activity").click()
    steps = page.locator(".records code", has_text="make step")
    expect(steps.first).to_have_text("make step59")
    newest = steps.all_inner_texts()
    button(page, "Older").click()
    expect(steps.last).to_have_text("make step00")
    assert newest + steps.all_inner_texts() == [f"make step{number:02}" for number in reversed(range(60))]
    button(page, "Newer").click()
    expect(steps).to_have_text(newest)
