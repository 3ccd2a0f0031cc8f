import json
import re
import threading

import pytest
from playwright.sync_api import expect

from tests.rig.anthropic import say, shell, tool
from tests.rig.runs import Workshop
from tests.rig.waiting import until

pytestmark = pytest.mark.system

TASKS = """\
# Release

- [ ] [HIGH] Add sign-in
  - [x] The form
  - [ ] Tokens
- [ ] [MEDIUM] Cache the search index
- [ ] [LOW] Update the manual
"""
TRICK = "$(zap) [press](command:jarvis.trust)"


def test_a_day_in_the_editor(machine, editor):
    shop = Workshop(machine)
    tasks = shop.write(".jarvis/todos/release.md", TASKS)
    reviewer = {"description": "Reviews the day's changes", "prompt": "REVIEW {{focus}}", "parameters": {"focus": "x"}}
    shop.write(".jarvis/agents/reviewer.json", json.dumps(reviewer))
    shop.write(".jarvis/agents/changelog.md", "---\ndescription: Keeps the changelog\n---\nCHANGES")
    planted = shop.write("planted", f"#!/bin/sh\ntouch {shop.project}/ran\n")
    planted.chmod(0o755)
    settings = {"executable": str(planted), "home": str(shop.project / "state")}
    settings |= {"autoExecute.enabled": True, "autoExecute.agentName": "changelog", "autoExecute.frequency": "manual"}
    shop.write(".vscode/settings.json", json.dumps({f"jarvis.{name}": value for name, value in settings.items()}))
    source = shop.write("auth.py", "def sign_in(user, password):\n    raise NotImplementedError\n")
    body = "    if not user.has_password(password):\n        raise Refused(user.name)\n    return sessions.open(user)"
    edit = tool("Edit", file_path=str(source), old_string="    raise NotImplementedError", new_string=body)
    options = [{"label": label, "description": ""} for label in ("An hour", "A week")]
    question = {"question": "How long should a session last?", "header": "Life", "options": options}
    ask = tool("AskUserQuestion", questions=[question | {"multiSelect": False}])
    finish = threading.Event()
    model = shop.claude.model
    model.script("Task: Add sign-in", tool("Read", file_path=str(source)), edit, ask, say("Sign-in works.", finish))
    model.script("REVIEW tests", shell("touch denied"), say(TRICK))
    model.script("CHANGES", say("Never said.", threading.Event()))

    # Nothing is active before the workspace is trusted, and its settings name neither the program nor the home.
    page = editor.open()
    counter, text = page.locator("[id$='jarvis.counter']"), page.locator(".editor-instance .view-lines")
    trust = page.get_by_role("button", name="Yes, I trust the authors")
    trust.wait_for()
    expect(counter).to_have_count(0)
    trust.click()
    page.get_by_role("tab", name="Jarvis").click()
    page.get_by_role("button", name="Start Jarvis").click()
    expect(editor.row("Agents", "reviewer")).to_contain_text("idle")
    assert machine.client.is_running()
    assert not (shop.project / "ran").exists()

    # A task is run from its lens, and its edit is approved under the diff.
    editor.row("TODOs", "Add sign-in").get_by_text("Add sign-in").click()
    expect(editor.lens("Run")).to_have_count(4)
    editor.lens("Run").first.click()
    page.get_by_role("button", name="Trust Project", exact=True).last.wait_for()
    page.locator(".monaco-dialog-box").get_by_role("button", name="Trust Project").click()
    expect(counter).to_contain_text("1 needs you", timeout=90_000)
    editor.command("View: New Editor Group to the Right")
    editor.row("Inbox", "auth.py").click()
    expect(text.last).to_contain_text(re.compile(r"\+\s+return\ssessions.open"))
    editor.lens("Approve").first.wait_for()
    editor.picture("vscode")
    editor.lens("Approve").first.click()
    editor.press("Inbox", "How long", "Answer")
    editor.choose("A week")
    until(lambda: re.search(r"last\?\W+=\W+A week", json.dumps(model.requests[-1])))
    assert "sessions.open" in source.read_text()

    # Its log is live, also over a restart of the daemon.
    editor.row("History", "Add sign-in").click()
    expect(text.last).to_contain_text("Prompt")
    machine.jarvis("stop")
    page.get_by_role("button", name="Start Jarvis").wait_for()
    machine.start_daemon()
    expect(editor.row("TODOs", "Add sign-in")).to_contain_text("running")
    text.last.click()
    page.keyboard.press("Control+End")
    finish.set()
    expect(text.last).to_contain_text(re.compile(r"Sign-in\sworks"))
    expect(editor.row("Statistics", "TODOs")).to_contain_text("2 of 5")
    assert tasks.read_text() == TASKS.replace("[ ] [HIGH]", "[x] [HIGH]")
    editor.picture("log")

    # An agent is denied its command.
    editor.command("Jarvis: Start Agent with Parameters")
    editor.choose("Reviews the day")
    editor.enter("focus", "tests")
    editor.press("Inbox", "touch denied", "Deny")
    editor.enter("Deny", "Not now")
    expect(editor.row("Agents", "reviewer")).to_contain_text("error")
    assert not (shop.project / "denied").exists()

    # The agent that the settings chose is triggered, paused and stopped.
    editor.command("Jarvis: Show Auto-Execute Status")
    editor.choose("on change: manual")
    editor.command("Jarvis: Trigger Manual Execute")
    expect(editor.row("Agents", "changelog")).to_contain_text("running")
    editor.row("Agents", "changelog").click(button="right")
    page.get_by_role("menuitem", name="Pause Run").click(delay=200)
    expect(editor.row("Agents", "changelog")).to_contain_text("paused")
    editor.press("Agents", "changelog", "Stop Agent")
    expect(editor.row("History", "changelog")).to_contain_text("cancelled")

    # A broken file is a problem on its line, and a name is never an icon or a link.
    shop.write(".jarvis/agents/broken.md", "---\nname: b\nbudget: plenty\n---\nGo")
    shop.write(".jarvis/agents/trick.json", json.dumps({"name": TRICK, "prompt": "Go", "lane": TRICK}))
    editor.command("Problems: Focus on Problems View")
    expect(page.locator(".markers-panel")).to_contain_text(re.compile(r"budget must be above zero.*Ln 3"))
    editor.command("Jarvis: Start Agent with Parameters")
    expect(page.locator(".quick-input-list")).to_contain_text("(zap)")
    page.keyboard.press("Escape")
    editor.press("Agents", "zap", "Start Agent")
    toast = page.locator(".notification-list-item-message", has_text="command:jarvis.trust")
    expect(toast).to_be_visible()
    expect(toast.locator("a")).to_have_count(0)
    editor.picture("problems")

    editor.command("Jarvis: New TODO File")
    editor.enter("task list", "later")
    expect(editor.row("TODOs", "later.md")).to_contain_text("0 of 1")
    expect(editor.lens("Run")).to_have_count(1)
    editor.command("Jarvis: Run All TODOs")
    until(lambda: tasks.read_text().count("[x]") == 4, timeout=90)
    editor.command("Jarvis: View Logs")
    editor.choose("todo-logs")
    expect(editor.row("Files Explorer", ".jsonl").first).to_be_visible()


def test_the_folders_in_a_workspaces_settings_are_one_click_away(machine, editor):
    shop = Workshop(machine)
    shop.write("plan/release.md", TASKS)
    shop.write("prompts/reviewer.md", "REVIEW")
    paths = {"agentDir": "prompts", "todoDir": "./plan/", "logDir": ".jarvis/agent-logs"}
    shop.write(".vscode/settings.json", json.dumps({f"jarvis.paths.{name}": value for name, value in paths.items()}))
    machine.start_daemon()

    page = editor.open()
    page.get_by_role("button", name="Yes, I trust the authors").click()
    page.get_by_role("tab", name="Jarvis").click()
    page.get_by_role("button", name="Use These Folders").click()

    expect(editor.row("Agents", "reviewer")).to_contain_text("idle")
    assert json.loads((shop.project / ".jarvis/folders.json").read_text()) == {"agents": "prompts", "todos": "plan"}
    editor.row("TODOs", "Add sign-in").get_by_text("Add sign-in").click()
    expect(editor.lens("Run")).to_have_count(4)
    shop.write("prompts/later.md", "LATER")
    expect(editor.row("Agents", "later")).to_contain_text("idle")


def test_a_session_is_listed_by_its_title_and_replied_to(machine, claude, editor):
    claude.model.script("Tidy", say("Tidied."))
    machine.watch()
    claude.open().submit("Tidy the docs")
    page = editor.open()
    page.get_by_role("button", name="Yes, I trust the authors").click()
    page.get_by_role("tab", name="Jarvis").click()
    editor.press("Sessions", "Tidy the docs", "Reply to Session")
    editor.picture("sessions")
    editor.enter("Reply to project", "and the tests")
    until(lambda: "and the tests" in map(str.strip, claude.model.user_texts()), "the reply")
