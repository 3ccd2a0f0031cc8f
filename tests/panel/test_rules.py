from playwright.sync_api import expect

from tests.panel.steps import Asking, button, check_screen, details, press_when_ready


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
