import pytest
from playwright.sync_api import expect

from tests.panel.steps import MARKUP, button, check_screen, details, fill_in, press_when_ready
from tests.rig import anthropic
from tests.rig.fleet import Yard, prompt_of, verdict
from tests.rig.waiting import until


@pytest.mark.system
def test_a_ticket_is_steered_from_its_brief_to_its_merge(machine, open_panel):
    yard = Yard(machine)
    yard.rule = lambda prompt, model: verdict("needs_a_person", MARKUP)

    def work(request):
        prompt = prompt_of(request)
        if "Granted:" not in prompt and "Make it blue" in prompt:
            return anthropic.tool("mcp__jarvis__fleet_request_grant", arm="gh", command="gh issue view 1", reason="Why")
        if "Make it blue" not in prompt:
            return anthropic.tool("mcp__jarvis__fleet_ask", text="Which colour?")
        return anthropic.shell(f"echo {'navy' if 'Darker' in prompt else 'blue'} > colour")

    yard.claude.model.script("PAINT", work, anthropic.say("It is done."))
    machine.start_daemon()
    page = open_panel()
    page.keyboard.type("gl")
    check_screen(page, page.get_by_text("No tickets yet"))
    press_when_ready(page, "=", "Raise the cap")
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
    [name] = yard.tickets()

    yard.ticket(name, state="waiting")
    page.keyboard.type("gi")
    press_when_ready(page, "o", "Open the ticket")
    press_when_ready(page, "a", "Answer…")
    fill_in(page, {"Your answer": "Make it blue"})
    machine.item(kind="permission", timeout=90)
    yard.ticket(name, state="waiting")
    press_when_ready(page, "a", "Grant…")
    fill_in(page, {"Command shape": "gh issue view *", "Uses": "3"})
    assert [(grant["shape"], grant["uses_left"]) for grant in yard.tickets()[name]["grants"]] == [
        ("gh issue view *", 3)
    ]

    machine.item(kind="plan", timeout=90)
    check_screen(page, details(page).get_by_text(MARKUP))
    page.keyboard.press("2")
    expect(details(page)).to_contain_text("+blue")
    press_when_ready(page, "a", "Approve…")
    seen = yard.tickets()[name]["commit"]
    expect(page.get_by_role("dialog")).to_contain_text(seen[:10])
    yard.call("fleet.reject", id=name, commit=seen, findings="Darker")
    until(lambda: yard.ticket(name, state="waiting")["commit"] != seen, timeout=90)
    button(page, "Approve").click()
    expect(page.get_by_role("alert")).to_contain_text("not the ticket's latest work")
    page.keyboard.press("Escape")

    expect(details(page)).to_contain_text("+navy")
    press_when_ready(page, "a", "Approve…")
    fill_in(page, {})
    yard.ticket(name, state="merged")
    assert yard.git("show", "main:colour") == "navy"
    for key, text in (("1", "Passed"), ("3", "Succeeded"), ("4", "Make it blue")):
        page.keyboard.press(key)
        expect(details(page)).to_contain_text(text)

    yard.claude.model.script(
        "HOUSE", lambda r: anthropic.say("Roof first." if "The roof" in prompt_of(r) else "Planned.")
    )
    page.keyboard.type("gc")
    press_when_ready(page, "c", "New goal")
    fill_in(page, {"Goal": "Mend the HOUSE", "Repository": str(machine.project)})
    expect(details(page)).to_contain_text("Planned.", timeout=90_000)
    page.keyboard.press("m")
    fill_in(page, {"Message": "The roof leaks"})
    expect(details(page)).to_contain_text("Roof first.", timeout=90_000)
