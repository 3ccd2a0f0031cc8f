import pytest
from playwright.sync_api import expect

from tests.panel.steps import MARKUP, button, check_screen, fill_in, show_session
from tests.rig.fleet import Fleet, verdict
from tests.rig.github import GitHub
from tests.rig.openai import code
from tests.rig.review import POEM, Desk, review_story
from tests.rig.waiting import until


def file_in(page, path):
    return page.get_by_role("region", name=path, exact=True)


def test_reading_commenting_and_undoing(running, open_panel):
    desk = Desk(running)
    desk.write("greet.py", "def greet(name):\n    return 'Hello ' + name\n")
    desk.commit()
    with desk.turn():
        desk.edit("line 30 of", "line thirty of")
        desk.edit("Hello", "Ahoy", "greet.py")
        desk.write('say "hi".html', f"{MARKUP}\n")
        desk.write("yarn.lock", "pinned\n")
    page = open_panel()
    show_session(page, "one")
    button(page, "Git changes").click()
    page.get_by_role("combobox", name="What to show").select_option(label="Turn 1")
    poem = file_in(page, "poem.txt")
    expect(poem.locator(".added .word")).to_have_text("thirty")
    expect(file_in(page, "greet.py").locator(".hljs-keyword").first).to_have_text("def")
    expect(file_in(page, 'say "hi".html')).to_contain_text(MARKUP)
    assert page.locator("#planted").count() == 0
    button(page, "Show this lock file or large change").click()
    expect(file_in(page, "yarn.lock")).to_contain_text("pinned")

    poem.get_by_role("button", name="26 unchanged lines").click()
    button(poem, "Comment on line 8").click()
    button(poem, "Comment on line 9").click(modifiers=["Shift"])
    page.get_by_role("textbox", name="Comment").fill("These two rhyme")
    page.reload()
    button(page, "Git changes").click()
    expect(page.get_by_role("textbox", name="Comment")).to_have_value("These two rhyme")
    page.get_by_role("textbox", name="Comment").press("Control+Enter")
    expect(poem.get_by_role("note")).to_contain_text("poem.txt:8-9")
    with desk.turn():
        desk.edit("line 1 of", "a title\nline 1 of")
    expect(poem.get_by_role("note")).to_contain_text("poem.txt:9-10")
    check_screen(page, poem.get_by_role("note"))
    with desk.turn():
        desk.edit("line 8 of", "line eight of")
    expect(poem.get_by_role("note")).to_contain_text("The code has changed")

    page.get_by_role("combobox", name="What to show").select_option(label="Turn 3")
    button(page, "Undo this turn").click()
    until(lambda: "line 8 of" in desk.read("poem.txt"))
    button(page, "Redo").click()
    until(lambda: "line eight of" in desk.read("poem.txt"))

    page.keyboard.press("s")
    expect(poem.locator(".halves", has_text="eight")).to_contain_text("line 8 of")
    page.keyboard.press("Shift+J")
    page.keyboard.press("Enter")
    expect(page.get_by_role("textbox", name="Comment")).to_be_focused()
    page.keyboard.press("Escape")
    page.keyboard.press("v")
    expect(poem.get_by_role("checkbox", name="Viewed")).to_be_checked()
    expect(poem.locator(".half")).to_have_count(0)


@pytest.mark.system
@pytest.mark.parametrize("harness", ["claude", "codex"])
def test_from_a_prompt_to_a_merge(machine, open_panel, harness):
    fleet = Fleet(machine, {"check": "grep -q polished greeting.txt"})
    machine.watch()
    review_story(fleet, open_panel(), harness)


@pytest.mark.system
def test_comments_on_a_ticket_start_its_next_round(machine, open_panel):
    fleet = Fleet(machine)
    prompts = fleet.worker("GREET", "echo rough > greeting.txt", "echo polished > greeting.txt")
    fleet.rule = lambda prompt, model: verdict("go", "greeting.txt:1 It is terse.")
    machine.start_daemon()
    ticket = fleet.add("GREET", review=True)
    machine.item(ticket=ticket, timeout=120)
    page = open_panel()
    page.evaluate("id => location.hash = `#/fleet/${id}`", ticket)
    page.get_by_role("radio", name="Diff").check(force=True)
    expect(file_in(page, "greeting.txt").get_by_role("note")).to_contain_text("It is terse.")
    button(page, "Comment on line 1").click()
    page.get_by_role("textbox", name="Comment").fill("Polish it.")
    button(page, "Save comment").click()
    fleet.commit({"elsewhere.txt": "The target has moved on.\n"})
    button(page, "Send 1 comment").click()
    fleet.ticket(ticket, round=2)
    machine.item(ticket=ticket, timeout=120)
    assert "greeting.txt:1\\n> rough\\nPolish it." in prompts[-1]
    for scope in ("--since-review", "--last-turn"):
        patch = machine.jarvis("diff", ticket, scope).stdout
        assert "-rough\n+polished" in patch
        assert "elsewhere.txt" not in patch


@pytest.mark.system
def test_a_session_is_shipped_as_a_pull_request(machine, open_panel):
    fleet = Fleet(machine, {"check": "true", "merge": "pull-request"}, fleet={"pull_poll_seconds": 0.2})
    hub = GitHub(machine, fleet.git)
    machine.start_daemon()
    folder = machine.client.call("workspaces.start", name="greeting", cwd=str(fleet.project), here=True)["cwd"]
    machine.run("sh", "-c", "echo hello > greeting.txt", cwd=folder)
    machine.hook("claude", "SessionStart", session_id="one", cwd=folder)
    machine.session("one")
    page = open_panel()
    show_session(page, "one")
    button(page, "Git changes").click()
    expect(file_in(page, "greeting.txt")).to_contain_text("hello")
    button(page, "Ship").click()
    fill_in(page, {"Commit message": "Add a greeting"})

    [name] = until(fleet.tickets, "the ticket")
    pushed = fleet.ticket(name, state="review", reason="waits for checks")["pushed"]
    assert fleet.git("show", f"{pushed}:greeting.txt", cwd=hub.remote) == "hello"
    hub.pulls[0].comments.append({"user": {"login": "owner"}, "created_at": "2030-01-01T00:00:00Z", "body": "Why so?"})
    hub.checks.status(pushed, "spelling", "pending")
    expect(page.get_by_text("Why so?")).to_be_visible()
    expect(page.locator(".observed").get_by_text("spelling")).to_be_visible()
    hub.checks.status(pushed, "spelling", "success")
    fleet.ticket(name, state="merged")


@pytest.mark.system
def test_an_edit_request_of_codex_shows_its_true_line_numbers(machine, codex, open_panel):
    (machine.project / "poem.txt").write_text(POEM.replace("line 13 of", "-- line 13 of"))
    edit = "*** Update File: poem.txt\n@@\n--- line 13 of the poem\n+thirteen"
    codex.model.script("[patch]", code("apply_patch", f"*** Begin Patch\n{edit}\n*** End Patch"))
    machine.watch()
    codex.open("-s", "read-only").submit("[patch]")
    machine.item(kind="permission", format="diff", timeout=90)
    page = open_panel()
    expect(page.locator('.diff .removed[data-line="13"]')).to_have_text("--- line 13 of the poem")
    expect(page.locator('.diff .added[data-line="13"]')).to_have_text("+thirteen")
    expect(page.locator('.diff [data-line="14"]')).to_have_text("line 14 of the poem")
