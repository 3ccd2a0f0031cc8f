from playwright.sync_api import expect

from tests.panel.steps import Asking, button, details, press_when_ready, toasts
from tests.rig.waiting import stays


def answers(machine):
    return [entry["action"] for entry in machine.client.call("daemon.audit") if entry["action"].startswith("inbox.")]


def test_each_answer_reaches_the_hook_that_asked(running, open_panel):
    page = open_panel()
    expect(page.get_by_text("Welcome to Jarvis")).to_be_visible()
    once, always, refused = (Asking(running, name, f"make {name}") for name in ("once", "always", "refused"))
    expect(page).to_have_title("(3) Jarvis")
    expect(details(page)).to_contain_text(str(running.project))

    button(page, "Approve").click()
    assert once.decision() == {"behavior": "allow"}

    expect(details(page)).to_contain_text("Bash(make always)")
    press_when_ready(page, "Shift+A", "Allow for session")
    assert always.decision()["updatedPermissions"][0]["destination"] == "session"

    expect(details(page)).to_contain_text("make refused")
    press_when_ready(page, "d", "Deny…")
    page.get_by_label("Tell the agent why").press_sequentially("ask a person")
    page.keyboard.press("Enter")
    assert refused.decision() == {"behavior": "deny", "message": "ask a person"}
    expect(page.get_by_text("Nothing needs you")).to_be_visible()

    Asking(running, "nested", "make nested", agent_id="helper")
    expect(details(page)).to_contain_text("Answer in the terminal")
    expect(button(page, "Approve")).to_have_count(0)


def test_a_press_never_lands_on_the_item_that_took_anothers_place(running, open_panel):
    first, second, third, _ = (Asking(running, name, f"make {name}") for name in ("first", "second", "third", "last"))
    page = open_panel()
    expect(button(page, "Approve")).to_be_enabled()
    page.clock.install()
    page.clock.pause_at(page.evaluate("Date.now() / 1000 + 60"))

    running.client.call("inbox.deny", id=first.id)
    expect(details(page)).to_contain_text("make second")
    for _ in range(3):  # each press starts the wait again
        page.keyboard.press("a")
        page.keyboard.press("i")
        button(page, "Approve").click(force=True)
        page.clock.run_for(400)
    page.clock.resume()

    press_when_ready(page, "d", "Deny…")
    page.get_by_label("Tell the agent why").press_sequentially("th")
    running.client.call("inbox.deny", id=second.id)
    expect(details(page)).to_contain_text("make third")
    expect(button(page, "Approve")).to_be_enabled()
    page.keyboard.type("at is a bad idea")
    expect(toasts(page)).to_contain_text("The field you were typing in has closed")

    page.keyboard.press("Control+k")
    page.get_by_role("combobox").fill("Approve")
    running.client.call("inbox.deny", id=third.id)
    expect(page.locator(".detail")).to_contain_text("make last")
    expect(page.locator(".detail .primary")).to_be_enabled()
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_have_count(0)

    assert answers(running) == ["inbox.deny"] * 3
    assert "sessions.interrupt" not in str(running.client.call("daemon.audit"))


def test_the_item_on_screen_stays_when_a_more_urgent_one_arrives(running, open_panel):
    running.hook("claude", "Stop", session_id="reader", last_assistant_message="All **done** here.")
    page = open_panel()
    expect(details(page).locator("strong")).to_have_text("done")
    Asking(running, "asker", "make urgent")
    expect(page.get_by_role("link", name="make urgent")).to_be_visible()
    press_when_ready(page, "e", "Mark as read")
    expect(details(page)).to_contain_text("make urgent")
    assert [item["kind"] for item in running.inbox()] == ["permission"]


def test_a_command_is_shown_whole_and_hides_nothing(running, open_panel):
    Asking(running, "one", "echo <img src=x> \u202esafe\u200b\u00a0ok\r" + "\n" * 30 + "x" * 400 + "; rm -r build")
    page = open_panel()
    command = details(page).locator("pre")
    expect(command).to_contain_text("echo <img src=x>")
    expect(command).to_contain_text("rm -r build")
    expect(command.locator("mark")).to_have_text(["U+202E", "U+200B", "U+00A0", "U+000D"])
    expect(details(page)).to_contain_text("31 lines")
    assert command.evaluate("block => block.scrollWidth <= block.clientWidth")


def test_questions_and_plans_are_answered_from_the_keyboard(demo, open_panel):
    page = open_panel()
    expect(details(page)).to_contain_text("alembic")
    page.keyboard.type("jj")
    expect(details(page)).to_contain_text("Which formats")
    for key in "1232":
        page.keyboard.press(key)
    page.reload()  # the picks are a draft
    expect(page.get_by_role("checkbox", checked=True)).to_have_count(2)
    page.keyboard.press("Enter")
    expect(page.get_by_role("radio").first).to_be_focused()
    page.keyboard.type("10In a worker")
    page.keyboard.press("Enter")

    expect(details(page).get_by_role("heading", name="Split the state by environment")).to_be_visible()
    press_when_ready(page, "a", "Approve")
    assert "Formats: CSV, JSON. Built: In a worker." in demo.item(project="storefront", kind="result")["summary"]
    assert "own state" in demo.item(project="infra", kind="result")["summary"]


def test_a_word_typed_outside_a_field_approves_nothing(running, open_panel):
    asking = Asking(running, "one", "make deploy")
    page = open_panel()
    page.keyboard.type("gi")
    for typed in ("app", "App", "via"):
        expect(button(page, "Approve")).to_be_enabled()
        page.keyboard.type(typed, delay=100)
        stays(running.inbox, seconds=1)
    press_when_ready(page, "a", "Approve")
    assert asking.decision() == {"behavior": "allow"}
