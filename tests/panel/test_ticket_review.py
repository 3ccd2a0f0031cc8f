import pytest
from playwright.sync_api import expect

from tests.panel.steps import MARKUP, button, check_screen, details, fill_in, press_when_ready
from tests.rig import openai
from tests.rig.fleet import Fleet, verdict


@pytest.mark.system
def test_two_lanes_are_compared_and_the_one_that_merged_is_reverted(machine, open_panel):
    fleet = Fleet(machine, {"check": 'for each in tests/*; do sh "$each" || exit; done'})
    fleet.commit({"tests/old": "true\n"})
    fleet.worker("PAINT", "echo grey > door", "echo blue > door; echo 'grep blue door' > tests/door")
    fleet.codex.model.script("PAINT", openai.sandboxed("echo red > door"), openai.say("Done."))
    fleet.rule = lambda prompt, _: verdict("no_go", f"door:1: {MARKUP}") if "+grey" in prompt else verdict("go")
    machine.start_daemon()
    page = open_panel()
    page.keyboard.type("gl")
    page.get_by_role("button", name="Add a ticket").click()
    page.get_by_label("Also try it on").select_option("codex")
    fill_in(page, {"Brief": "PAINT the door", "Repository": str(machine.project)})
    expect(page.get_by_role("dialog")).to_be_hidden()
    picked, other = fleet.tickets()
    for name in (picked, other):
        fleet.ticket(name, state="waiting")

    rivals = details(page).get_by_role("table")
    expect(rivals.get_by_text("Approved")).to_have_count(2)
    expect(details(page).get_by_text("Its tests fail without its other changes")).to_be_visible()
    timeline = details(page).get_by_role("list", name="Timeline")
    expect(timeline.get_by_role("link")).to_have_text(["Worked", "Rejected", "Worked", "Approved"])
    check_screen(page, timeline.get_by_text(MARKUP))
    press_when_ready(page, "a", "Approve…")
    fill_in(page, {})
    fleet.ticket(picked, state="merged")
    fleet.ticket(other, state="cancelled")

    button(page, "Revert…").click()
    fill_in(page, {})
    expect(details(page).get_by_role("heading", level=2)).to_contain_text("Revert")
    fleet.ticket(list(fleet.tickets())[-1], state="merged")
    assert not (fleet.project / "door").exists()
