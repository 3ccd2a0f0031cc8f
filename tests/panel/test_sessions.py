import json
import re

from playwright.sync_api import expect

from tests.panel.steps import (
    MARKUP,
    Asking,
    Transcript,
    button,
    check_screen,
    details,
    palette,
    ran,
    row,
    said,
    show_session,
    toasts,
)
from tests.rig.waiting import until


def test_replies_are_drafted_queued_taken_back_and_delivered(demo, open_panel):
    busy, other = demo.session(project="search-index")["id"], demo.session(project="docs-site")["id"]
    page = open_panel()
    reply = page.get_by_role("textbox", name="Reply")
    show_session(page, busy)
    page.keyboard.type("rkeep the old API")
    show_session(page, other)
    expect(reply).to_have_value("")
    page.reload()
    show_session(page, busy)
    expect(reply).to_have_value("keep the old API")

    reply.press("Enter")
    expect(toasts(page)).to_contain_text("Queued")
    button(page, "Take the reply back").click()
    expect(reply).to_have_value("keep the old API")
    assert demo.session(busy)["queued"] == []

    button(page, "Interrupt").click()
    demo.session(busy, status="idle")
    reply.press("Enter")
    expect(toasts(page)).to_contain_text("Delivered")
    expect(page.get_by_role("region", name="Conversation")).to_contain_text("keep the old API")

    reply.fill("a bell \a is refused")
    reply.press("Enter")
    expect(toasts(page)).to_contain_text("control character")
    expect(reply).to_have_value("a bell \a is refused")


def test_the_remote_the_slash_commands_and_the_task_board(demo, open_panel):
    done, busy = demo.session(project="docs-site"), demo.session(project="search-index")
    page = open_panel()
    reply = page.get_by_role("textbox", name="Reply")
    expect(details(page)).to_be_visible()
    palette(page, "docs-site")
    expect(details(page)).to_contain_text("Fix the broken links")
    for key, typed in (("m", "haiku"), ("f", "high")):
        page.keyboard.type(key + typed)
        expect(page.get_by_role("option").first).to_contain_text(typed)
        page.keyboard.press("Enter")
    demo.session(done["id"], model="claude-haiku-4-5", effort="high")
    expect(page.get_by_role("link", name="docs-site")).to_contain_text("haiku-4-5 · high")

    page.keyboard.type("/comp")
    expect(page.get_by_role("option")).to_have_text([re.compile("/compact")])
    page.keyboard.press("Enter")
    expect(reply).to_have_value("/compact ")
    page.keyboard.press("Enter")
    expect(page.get_by_role("region", name="Conversation")).to_contain_text("was compacted")
    page.keyboard.press("Escape")

    show_session(page, busy["id"])
    page.keyboard.press("t")
    expect(toasts(page)).to_contain_text("opens no terminal")
    page.keyboard.press("b")
    expect(page.get_by_role("complementary")).to_contain_text("haiku-4-5")
    button(page, "Skip: Move admin to the async runtime").click()
    expect(reply).to_have_value(re.compile("Skip the task “Move admin"))
    expect(reply).to_be_focused()
    assert "sessions.reply" not in str(demo.client.call("daemon.audit"))


def test_a_long_conversation_is_read_back_whole_and_follows_the_agent(running, open_panel):
    transcript = Transcript(running, "long")
    for step in range(120):
        transcript.add(said(f"Step {step}"), *ran(f"call{step}", f"make {step}", f"made {step}"))
    page = open_panel()
    show_session(page, "long")
    conversation = page.get_by_role("region", name="Conversation")
    expect(conversation.get_by_text("Step 119")).to_be_in_viewport()
    expect(conversation.get_by_text("Step 0")).to_have_count(0)

    call, result = ran("late", "make late", "made late")
    transcript.add(said("```python\nimport os\n```"), call)
    expect(conversation.locator(".hljs-keyword")).to_be_in_viewport()
    conversation.get_by_text("make late", exact=True).click()
    transcript.add(result)
    expect(conversation.get_by_text("made late")).to_be_visible()

    fold = conversation.locator("summary", has_text="make 110")
    fold.evaluate("line => line.scrollIntoView({block: 'center'})")
    place = fold.bounding_box()["y"]
    fold.click()
    transcript.add(said("# More\n\n# Again"))
    expect(conversation.get_by_text("Again")).to_be_attached()
    assert abs(fold.bounding_box()["y"] - place) < 2, "what the user was reading moved"

    def reached_the_start():
        conversation.evaluate("view => view.scrollTop = -view.scrollHeight")
        return conversation.get_by_text("Step 0").count()

    until(reached_the_start, "the first message")
    expect(conversation.locator(".prose p")).to_have_text([f"Step {step}" for step in range(120)])
    expect(conversation.locator("details")).to_have_count(121)
    button(page, "Latest").click()
    expect(conversation.get_by_text("made late")).to_be_in_viewport()


def test_what_an_agent_writes_is_never_markup(running, open_panel):
    (running.project / ".git/HEAD").write_text("ref: refs/heads/<b>bold</b>\n")
    Transcript(running, "markup").add(
        said(
            "<script>document.title = 'ran'</script>\n\nInline <img src=x> and <a href='/x'>tags</a>.\n\n"
            "![picture](http://127.0.0.1:9/p.png) [script](javascript:void(0)) [local](/api/events) "
            "[manual](http://127.0.0.1:9/manual)"
        ),
        said("> " * 5000 + "deep"),
        row("user", type="text", text=f"prompt {MARKUP}"),
    )
    Asking(running, "markup", "", tool_name="Write", tool_input={"file_path": "a", "content": f"asked {MARKUP}"})
    page = open_panel()
    show_session(page, "markup")
    for text in ("<script>document.title", "<img src=x>", "<b>bold</b>", "deep", f"prompt {MARKUP}", f"asked {MARKUP}"):
        expect(details(page)).to_contain_text(text)
    expect(page.locator("#planted")).to_have_count(0)
    expect(details(page).locator("img, script")).to_have_count(0)
    assert not [entry for entry in running.client.call("daemon.audit") if entry["action"].startswith("inbox.")]
    expect(details(page).get_by_role("link")).to_have_text(["picture", "manual"])


def test_sessions_are_started_reopened_and_cleared(running, open_panel):
    calls, agent = running.root / "calls", running.bin / "claude"
    agent.write_text(f'#!/bin/sh\necho "$PWD $*" >> {calls}\nexec sleep 60\n')
    agent.chmod(0o755)
    calls.touch()
    for event in ("SessionStart", "SessionEnd"):
        running.hook("claude", event, session_id="over")
    page = open_panel()

    button(page, "New session").click()
    page.get_by_label("First prompt").fill("write the tests")
    page.get_by_label("Folder").fill("/no/such/folder")
    button(page, "Start").click()
    expect(page.get_by_role("alert")).to_contain_text("not the full path of a folder")
    page.get_by_label("Folder").fill(str(running.project))
    page.keyboard.press("Enter")
    until(lambda: re.search(f"{running.project} .*write the tests", calls.read_text()), calls.read_text)

    show_session(page, "over")
    button(page, "Reopen").dblclick()
    until(lambda: "over" in calls.read_text(), calls.read_text)
    assert "being reopened already" in running.refused("reopen", "over")
    assert calls.read_text().count("over") == 1
    palette(page, "Clear ended sessions")
    expect(page.get_by_text("No sessions yet")).to_be_visible()

    palette(page, "daemon.status")
    button(page, "Run").click()
    assert json.loads(page.get_by_role("dialog").locator("pre").inner_text())["pid"] == running.daemon.pid


def test_a_subagent_and_the_git_changes_are_followed_live(running, open_panel):
    transcript = Transcript(running, "parent")
    own = transcript.path.with_suffix("") / "subagents/agent-a1.jsonl"
    own.parent.mkdir(parents=True)
    own.write_text(json.dumps(said("First look")) + "\n")
    about = {"session_id": "parent", "transcript_path": str(transcript.path), "agent_id": "a1", "agent_type": "Explore"}
    page = open_panel()
    show_session(page, "parent")
    running.hook("claude", "SubagentStart", **about)
    details(page).get_by_role("button", name="Explore").click()
    expect(details(page)).to_contain_text("First look")
    with own.open("a") as file:
        file.write(json.dumps(said("Second look")) + "\n")
    expect(details(page)).to_contain_text("Second look")
    running.hook("claude", "SubagentStop", **about)
    expect(page.locator(".now")).to_contain_text("Done")

    page.keyboard.press("c")
    expect(details(page)).to_contain_text("No changes here")
    (running.project / "page.html").write_text(f"{MARKUP}\n")
    running.run("git", "add", "page.html", cwd=running.project)
    running.hook("claude", "UserPromptSubmit", session_id="parent", prompt="go on")
    expect(page.locator(".added")).to_contain_text(MARKUP)
    assert page.locator("#planted").count() == 0


def test_a_reply_that_starts_like_a_command_is_words(demo, open_panel):
    page = open_panel()
    show_session(page, demo.session(project="docs-site")["id"])
    page.get_by_role("textbox", name="Reply").click()
    page.keyboard.type("/login returns 500")
    check_screen(page, page.get_by_text("This goes to the agent as words"))
    page.keyboard.press("Enter")
    expect(toasts(page)).to_contain_text(re.compile("Delivered|Queued"))
    expect(page.get_by_role("region", name="Conversation")).to_contain_text("/login returns 500")
    assert "sessions.command" not in str(demo.client.call("daemon.audit"))
