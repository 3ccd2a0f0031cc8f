import pytest
from playwright.sync_api import expect

from tests.panel.steps import MARKUP, button, check_screen, details, fill_in, press_when_ready
from tests.rig import anthropic
from tests.rig.fleet import Fleet, prompt_of, verdict
from tests.rig.waiting import until


@pytest.mark.system
def test_a_ticket_is_steered_from_its_brief_to_its_merge(machine, open_panel):
    fleet = Fleet(machine)
    fleet.rule = lambda prompt, model: verdict("needs_a_person", MARKUP)

    def work(request):
        prompt = prompt_of(request)
        if "Granted:" not in prompt and "Make it blue" in prompt:
            return anthropic.tool("mcp__jarvis__fleet_request_grant", arm="gh", command="gh issue view 1", reason="Why")
        if "Make it blue" not in prompt:
            return anthropic.tool("mcp__jarvis__fleet_ask", text="Which colour?")
        return anthropic.shell(f"echo {'navy' if 'Darker' in prompt else 'blue'} > colour")

    fleet.claude.model.script("PAINT", work, anthropic.say("It is done."))
    machine.jarvis("trust")
    machine.start_daemon()
    page = open_panel()
    page.keyboard.type("gl")
    check_screen(page, page.get_by_text("No tickets yet"))
    press_when_ready(page, "=", "More workers")
    expect(page.get_by_text("0 of 5 at work")).to_be_visible()
    page.keyboard.press("Shift+S")
    fill_in(page, {})
    expect(page.get_by_text("The fleet is stopped.")).to_be_visible()
    page.keyboard.press("c")
    check_screen(page, page.get_by_role("dialog"))
    fill_in(page, {"Brief": "PAINT the door", "Repository": str(machine.project), "Check": "test -s colour"})
    press_when_ready(page, "p", "Pause")
    press_when_ready(page, "p", "Continue")
    press_when_ready(page, "Shift+S", "Start the fleet")
    [name] = fleet.tickets()

    fleet.ticket(name, state="waiting")
    page.keyboard.type("gi")
    press_when_ready(page, "o", "Open the ticket")
    press_when_ready(page, "a", "Answer…")
    fill_in(page, {"Your answer": "Make it blue"})
    machine.item(kind="permission", timeout=90)
    fleet.ticket(name, state="waiting")
    press_when_ready(page, "a", "Grant…")
    fill_in(page, {"Command shape": "gh issue view *", "Uses": "3"})
    assert [(grant["shape"], grant["uses_left"]) for grant in fleet.tickets()[name]["grants"]] == [
        ("gh issue view *", 3)
    ]

    machine.item(kind="plan", timeout=90)
    check_screen(page, details(page).get_by_text(MARKUP).first)
    page.keyboard.press("2")
    expect(details(page).locator(".added code")).to_have_text("blue")
    press_when_ready(page, "a", "Approve…")
    seen = fleet.tickets()[name]["commit"]
    expect(page.get_by_role("dialog")).to_contain_text(seen[:10])
    fleet.call("fleet.reject", id=name, commit=seen, findings="Darker")
    until(lambda: fleet.ticket(name, state="waiting")["commit"] != seen, timeout=90)
    button(page, "Approve").click()
    expect(page.get_by_role("alert")).to_contain_text("not the ticket's latest work")
    page.keyboard.press("Escape")

    expect(details(page).locator(".added code")).to_have_text("navy")
    press_when_ready(page, "a", "Approve…")
    fill_in(page, {})
    fleet.ticket(name, state="merged")
    assert fleet.git("show", "main:colour") == "navy"
    for key, text in (("1", "Passed"), ("3", "Succeeded"), ("4", "Make it blue")):
        page.keyboard.press(key)
        expect(details(page)).to_contain_text(text)

    fleet.claude.model.script(
        "HOUSE", lambda r: anthropic.say("Roof first." if "The roof" in prompt_of(r) else "Planned.")
    )
    page.keyboard.type("gc")
    press_when_ready(page, "c", "New goal")
    fill_in(page, {"Goal": "Mend the HOUSE", "Repository": str(machine.project)})
    expect(details(page)).to_contain_text("Planned.", timeout=90_000)
    page.keyboard.press("m")
    expect(page.get_by_label("Tell the chief")).to_be_focused()
    page.keyboard.type("The roof leaks\n")
    expect(details(page)).to_contain_text("Roof first.", timeout=90_000)


@pytest.mark.system
def test_the_other_commands_reach_the_daemon(demo, open_panel):
    page, call = open_panel(), demo.client.call

    def show(title):
        page.locator(".row", has_text=title).first.click()
        expect(details(page).get_by_role("heading", level=2)).to_contain_text(title)

    def ticket(title):
        return next(each for each in call("fleet.list") if each["title"].startswith(title))

    page.keyboard.type("gl")
    press_when_ready(page, "Shift+D", "Start a dry run: merge nothing")
    expect(page.get_by_text("Dry run: nothing merges.")).to_be_visible()
    assert call("fleet.stop")["dry_run"]
    show("Round halves")
    press_when_ready(page, "d", "Reject…")
    fill_in(page, {"What must change": "Keep the old test"})
    assert "Keep the old test" in ticket("Round halves")["feedback"]
    for key, label in (("m", "Message"), ("e", "The new scope")):
        page.keyboard.press(key)
        fill_in(page, {label: f"Sent as {label}"})
    posts = call("fleet.get", id=ticket("Round halves")["id"])["posts"]
    assert [post["kind"] for post in posts if "Sent as" in post["text"]] == ["message", "retask"]
    page.keyboard.press("x")
    fill_in(page, {})
    assert ticket("Round halves")["state"] == "cancelled"
    show("Migrate old")
    page.keyboard.press("r")
    fill_in(page, {"Budget": "15"})
    assert (ticket("Migrate")["state"], ticket("Migrate")["budget_usd"]) == ("queued", 15)

    page.keyboard.type("ge")
    show("release-notes")
    page.keyboard.press("f")
    page.get_by_role("option", name="at most daily").click()
    expect(details(page)).to_contain_text("Run at most daily")
    page.keyboard.type("gt")
    press_when_ready(page, "Shift+A", "Run all tasks")
    fill_in(page, {})
    expect(page.get_by_role("link", name="Done Import bank")).to_be_visible()
    expect(page.get_by_role("link", name="more queued")).to_be_visible()
    page.keyboard.type("gr")
    press_when_ready(page, "c", "New run")
    fill_in(page, {"Prompt": "Count the accounts", "Folder": str(demo.project)})
    expect(details(page)).to_contain_text("only in its own projects")
    show("Fetch and cache")
    page.keyboard.press("x")
    fill_in(page, {})
    expect(details(page)).to_contain_text("Cancelled")

    page.keyboard.type("ge")
    press_when_ready(page, "Shift+P", "Choose a project: ledger")
    page.get_by_role("option", name="edge-proxy").click()
    press_when_ready(page, "i", "Add examples to this project")
    expect(button(page, "Trust…")).to_be_visible()
    expect(page.locator(".row")).to_have_count(1)


@pytest.mark.system
def test_a_lanes_record_and_a_checks_output_are_shown(machine, open_panel):
    fleet = Fleet(machine, fleet={"rounds": 1}, runs={"lanes": {"new": {"harness": "claude", "passes_needed": 3}}})
    fleet.worker("PAINT", "mktemp coat-XXXXXX")
    machine.start_daemon()
    fleet.ticket(fleet.add("PAINT", "printf 'one\\n- two\\n## three'; false", lane="new"), state="parked")
    fleet.ticket(fleet.add("PAINT", lane="new"), state="merged")
    page = open_panel(viewport={"width": 390, "height": 800})
    page.keyboard.type("gn")
    check_screen(page, page.get_by_role("region", name="Morning report").locator("pre"))
    assert page.locator(".report pre").inner_text().startswith("one\n- two\n## three\n")
    page.keyboard.type("gl")
    button(page, "Each lane's record").click()
    row = page.get_by_role("row").filter(has_text="1 of 3 passes in a row")
    check_screen(page, row)
    expect(row).to_contain_text("1 / 2")


def test_enter_after_a_tickets_title_starts_its_second_line(demo, open_panel):
    page = open_panel()
    page.evaluate("location.hash = '#/fleet'")
    expect(details(page)).to_be_visible()
    page.keyboard.type("c")
    brief = page.get_by_role("dialog").locator("textarea")
    expect(brief).to_be_focused()
    page.keyboard.type("Add a footer\nIt names the year.")
    expect(brief).to_have_value("Add a footer\nIt names the year.")
    assert "Add a footer" not in [ticket["title"] for ticket in demo.json("fleet", "list")]
    page.get_by_role("dialog").get_by_label("Repository").fill("/no/such/folder")
    brief.press("Control+Enter")
    expect(page.get_by_role("dialog").get_by_role("alert")).to_be_visible()
