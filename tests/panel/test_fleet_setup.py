"""A project's first tickets: trusting it, mending a check, and what then waits for the user."""

import json

import pytest
from playwright.sync_api import expect

from tests.panel.steps import MARKUP, button, check_screen, details, fill_in, palette, press_when_ready
from tests.rig import anthropic
from tests.rig.fleet import Fleet

pytestmark = pytest.mark.system

LONG = 90_000


def is_trusted(fleet):
    return fleet.call("projects.get", project=str(fleet.project))["trusted"]


def submit(page, values):
    for label, value in values.items():
        page.get_by_role("dialog").get_by_label(label).fill(value)
    page.get_by_role("dialog").locator(".primary").click()


def test_the_first_ticket_shows_what_was_found_and_asks_once(machine, open_panel):
    fleet = Fleet(machine)
    fleet.commit(
        {
            "package.json": json.dumps({"scripts": {"test": "node --test"}}),
            "package-lock.json": json.dumps({"lockfileVersion": 3, "packages": {}}),
            ".gitignore": ".env\n",
            ".worktreeinclude": ".env\n",
            ".env": "COLOUR=blue\n",
            ".jarvis/fleet.json": json.dumps({"services": [5432], "registries": ["packages.example.com"]}),
        }
    )
    machine.start_daemon()
    fleet.call("fleet.stop")
    page = open_panel()
    dialog = page.get_by_role("dialog")
    page.keyboard.type("gl")
    press_when_ready(page, "c", "New ticket")
    submit(page, {"Brief": "Paint the door", "Repository": str(fleet.project), "Budget": "0"})
    check_screen(page, dialog.get_by_text("Trust project?"))
    findings = dialog.locator("dl").inner_text()
    for found in (
        "package-lock.json",
        "npm install",
        "npm run test",
        ".env",
        "registry.npmjs.org",
        "packages.example.com",
        "localhost:5432",
    ):
        assert found in findings

    page.keyboard.press("Escape")
    check_screen(page, dialog.get_by_label("Brief"))
    submit(page, {})
    expect(button(page, "Trust")).to_be_visible()
    button(page, "Cancel").click()
    expect(dialog.get_by_label("Brief")).to_have_value("Paint the door")
    assert not is_trusted(fleet)

    submit(page, {})
    button(page, "Trust").click()
    expect(dialog.get_by_role("alert")).to_contain_text("Write a number above 0.")
    expect(dialog.get_by_label("Brief")).to_have_value("Paint the door")
    assert is_trusted(fleet)
    fill_in(page, {"Budget": ""})
    check_screen(page, details(page).locator("dd", has_text="npm run test"))
    assert [ticket["check"] for ticket in fleet.tickets().values()] == [None]

    fleet.call("projects.trust", project=str(fleet.project), trusted=False)
    page.keyboard.type("ge")
    press_when_ready(page, "Shift+P", "Choose a project")
    dialog.get_by_role("combobox").fill(str(fleet.project))
    page.get_by_role("option", name="Open this folder").click()
    press_when_ready(page, "Shift+T", "Trust…")
    expect(dialog.locator("dl")).to_have_text(findings, use_inner_text=True)


def test_todos_issues_and_a_chief_ask_for_trust_too(machine, open_panel):
    fleet = Fleet(machine)
    fleet.commit({"Makefile": "test:\n\tsh test.sh\n", ".jarvis/todos/list.md": "- [ ] Sweep the stairs\n"})
    machine.start_daemon()
    fleet.call("fleet.stop")
    page = open_panel()
    page.keyboard.type("gl")
    expect(page.get_by_text("No tickets yet")).to_be_visible()

    def agree(values):
        fleet.call("projects.trust", project=str(fleet.project), trusted=False)
        submit(page, {"Repository": str(fleet.project), **values})
        expect(page.get_by_role("dialog").locator("dl")).to_contain_text("make test")
        button(page, "Trust").click()

    palette(page, "Add tickets from GitHub issues")
    agree({"Label": "bug"})
    expect(page.get_by_role("dialog").get_by_role("alert")).to_be_visible()  # it has no remote
    expect(page.get_by_label("Label")).to_have_value("bug")
    button(page, "Cancel").click()
    palette(page, "Add tickets from the TODOs")
    agree({})
    expect(page.locator(".row")).to_contain_text("Sweep the stairs")
    expect(page.get_by_role("dialog")).to_have_count(0)
    page.keyboard.type("gc")
    press_when_ready(page, "c", "New goal")
    agree({"Goal": "Mend the house"})
    expect(details(page)).to_contain_text("Mend the house")


def test_a_mistyped_check_is_corrected_from_the_inbox_and_runs_where_it_was_typed(machine, open_panel):
    fleet = Fleet(machine)
    fleet.commit({"door/colour": "red\n"})
    fleet.worker("PAINT", "echo blue > door/colour")
    machine.start_daemon()
    name = fleet.call("fleet.add", text="PAINT it", repository=str(fleet.project / "door"), check="grpe blue colour")[
        "id"
    ]
    fleet.ticket(name, state="parked")
    page = open_panel()
    check_screen(page, button(page, "Retry…"))
    press_when_ready(page, "r", "Retry…")
    check_screen(page, page.get_by_role("dialog").get_by_text("Did you mean grep?"))
    expect(page.get_by_label("Check, in door")).to_have_value("grpe blue colour")
    fill_in(page, {"Check": "grep blue colour"})
    assert fleet.ticket(name, state="merged")["subfolder"] == "door"


def test_a_ticket_behind_a_failing_target_needs_the_user_until_it_is_told_to_mend_it(machine, open_panel):
    fleet = Fleet(machine)
    fleet.commit({"Makefile": "test:\n\t@cat colour; grep -q blue colour\n", "colour": f"{MARKUP}\n"})
    fleet.worker("PAINT", "echo blue > colour")
    machine.jarvis("trust")
    machine.start_daemon()
    name = fleet.add("PAINT it", check=None)
    fleet.ticket(name, needs_user=True)
    page = open_panel()
    expect(details(page)).to_contain_text("give another check with “Retry”")
    expect(details(page)).not_to_contain_text("jarvis fleet")
    page.keyboard.type("gn")
    report = page.get_by_role("region", name="Morning report")
    check_screen(page, report.get_by_text("waits for you"))
    expect(report).to_contain_text("use “Retry” with its box ticked")
    expect(report).not_to_contain_text("jarvis fleet")
    expect(report.get_by_role("button", name="Retry")).to_be_visible()
    page.keyboard.type("gl")
    card = details(page).locator(".card")
    check_screen(page, card.get_by_text("Waits for you"))
    expect(page.get_by_text("Needs you · 1")).to_be_visible()
    expect(card.locator("p")).to_contain_text("The target fails make test")
    expect(card).not_to_contain_text("jarvis fleet")
    expect(card.locator("pre")).to_contain_text(MARKUP)

    press_when_ready(page, "r", "Retry")
    page.get_by_label("It is to mend what fails on the target").check()
    check_screen(page, page.get_by_role("dialog"))
    with page.expect_request("**/fleet.retry") as sent:
        fill_in(page, {})
    assert "check" not in sent.value.post_data_json
    fleet.ticket(name, state="merged")


def test_a_commit_is_shown_as_checked_first_and_then_with_all_that_the_user_must_know(machine, open_panel):
    fleet = Fleet(machine)
    fleet.commit({"colour": "red\n", ".gitignore": "dist\n"})
    work = "echo blue > colour; echo A=1 > .env; mkdir dist; touch dist/app.js"
    fleet.claude.model.script("PAINT", anthropic.shell(work), anthropic.say("It is done."))
    machine.start_daemon()
    page = open_panel()
    page.keyboard.type("gl")
    name = fleet.add("PAINT the door", check="grep -q red colour || sleep 600")
    expect(page.locator(".row")).to_contain_text("Being checked", timeout=LONG)
    assert fleet.tickets()[name]["state"] == "judging"
    check_screen(page, details(page).get_by_text("Running", exact=True))
    expect(details(page)).not_to_contain_text("judge")

    name = fleet.add("PAINT the gate")
    ticket = fleet.ticket(name, state="waiting")
    page.locator(".row", has_text="PAINT the gate").click()
    check_screen(page, details(page).get_by_text("It adds .env"))
    expect(details(page).locator(".part", has_text="Commit message")).to_contain_text(ticket["message"].strip())
    expect(details(page).locator(".part", has_text="Left out")).to_contain_text("dist/")
    press_when_ready(page, "a", "Approve…")
    check_screen(page, page.get_by_role("dialog").get_by_text("It adds .env"))
