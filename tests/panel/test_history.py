"""Usage, quota, search and subagents, on the demo's month of work."""

import json
import re
from datetime import UTC, datetime
from pathlib import Path

from playwright.sync_api import expect

from tests.panel.steps import MARKUP, button, check_screen, details, palette, said, show_session, toasts
from tests.panel.steps import row as turn
from tests.rig.transcripts import write_claude
from tests.rig.waiting import until


def plant(demo):
    """A past session with markup in every name, and a model that has no price."""
    place = {"sessionId": "planted", "cwd": f"/code/{MARKUP}", "timestamp": datetime.now(UTC).isoformat()}
    answer = said(f"🦓🦓 {MARKUP} a zebra crossing")
    answer["message"] |= {"id": "m", "model": MARKUP, "usage": {"input_tokens": 5, "output_tokens": 7}}
    rows = [turn("user", type="text", text=MARKUP) | {"uuid": "1"}, answer | {"uuid": "2"}]
    path = Path(demo.env["JARVIS_HOME"]).parent / ".claude/projects/planted/planted.jsonl"
    path.parent.mkdir()
    path.write_text("".join(json.dumps(row | place) + "\n" for row in rows))
    return path


def test_usage_and_quota_show_what_the_daemon_counts(demo, open_panel):
    plant(demo)
    page = open_panel()

    def expect_total(**query):
        total = demo.client.send("usage.report", query)["total"]
        expect(page.locator("tfoot")).to_contain_text(f"{total['requests']:,}")
        expect(page.locator("tfoot")).to_contain_text(f"${total['cost_usd']:,.2f}")

    page.keyboard.type("gu")
    expect_total(since="30d")
    expect(page.locator("tfoot")).to_contain_text("+")
    expect(page.get_by_role("columnheader", name="API equivalent")).to_be_visible()
    palette(page, "Group by: Model")
    expect(page.get_by_role("row").filter(has_text=MARKUP)).to_contain_text("unpriced")
    assert page.locator("#planted").count() == 0
    button(page, "gpt-5-codex").click()
    page.keyboard.press("d")
    expect_total(since="90d", model="gpt-5-codex")
    page.get_by_label("Range").select_option("Chosen dates")
    page.get_by_label("To", exact=True).fill("2001-01-01")
    expect(page.get_by_text("No usage in this range")).to_be_visible()
    page.get_by_label("From", exact=True).fill("2002-01-01")
    expect(page.get_by_role("alert")).to_contain_text("The range is empty")

    page.get_by_role("link", name="Quota").click()
    gauges = demo.client.send("quota.list", {"spenders": True})
    gauge = next(gauge for gauge in gauges if (gauge["harness"], gauge["window"]) == ("claude", "five_hour"))
    card = page.get_by_role("article", name="Claude Code · 5 hours")
    for text in (f"{gauge['used_percent']:.0f}%", "official", "estimated", gauge["biggest_spender"]["project"]):
        expect(card).to_contain_text(text)
    expect(page.get_by_role("article", name="Codex · 5 hours")).to_contain_text("Used up")
    expect(page.get_by_text("of $60.00")).to_be_visible()
    palette(page, "Cancel the resume")
    expect(page.get_by_text("You cancelled it.")).to_be_visible()
    palette(page, "Hand over")
    expect(page.get_by_role("region", name="Brief")).to_contain_text("android-app")
    page.keyboard.press("Escape")

    show_session(page, demo.session(project="search-index", status="working")["id"])
    palette(page, "Subagent: Find the blocking calls in parser")
    expect(details(page)).to_contain_text("There is one blocking call")
    page.keyboard.press("Backspace")
    expect(details(page)).to_contain_text("I replaced the blocking call in parser")


def test_a_conversation_is_found_exported_erased_and_restored(demo, open_panel):
    plant(demo)
    page = open_panel()
    rows = page.locator(".row")
    page.keyboard.type("gf")
    expect(page.get_by_role("searchbox")).to_be_focused()
    page.keyboard.type("zebra")
    expect(page.locator(".match")).to_have_text("zebra")
    expect(page.locator(".found")).to_contain_text(MARKUP)
    assert page.locator("#planted").count() == 0

    page.keyboard.press("Enter")
    with page.expect_download() as download:
        page.keyboard.press("e")
    assert "zebra crossing" in download.value.path().read_text()
    page.keyboard.press("Shift+r")
    expect(toasts(page)).to_contain_text("/code/")  # its folder is gone
    page.keyboard.press("x")
    button(page, "Erase").click()
    expect(page.get_by_text("Nothing found")).to_be_visible()
    button(page, "Search index").click()
    button(page, "Restore what was erased").click()
    expect(rows).to_have_count(1)
    page.keyboard.press("Escape")

    page.get_by_role("searchbox").fill("retry")
    page.get_by_role("combobox", name="Project").select_option("storefront")
    expect(rows).to_have_count(len(demo.client.send("history.search", {"text": "retry", "project": "storefront"})))
    expect(rows.filter(has_not_text="storefront")).to_have_count(0)
    palette(page, "Exclude this project")
    button(page, "Exclude").click()
    expect(page.get_by_text("Nothing found")).to_be_visible()
    assert demo.client.call("history.status")["excluded"] == ["storefront"]
    palette(page, "Open before the reboot")
    expect(page.get_by_text("Nothing was open")).to_be_visible()


def test_a_search_is_highlighted_and_outlasts_back_and_a_reload(demo, open_panel):
    path = plant(demo)
    page = open_panel()
    page.keyboard.type("gf")
    page.get_by_role("searchbox").fill('"zebra cross')
    page.wait_for_function("() => [...(CSS.highlights.get('match') ?? [])].join() === 'zebra,cross'")
    expect(page.get_by_role("combobox", name="Project")).to_contain_text("storefront")

    page.get_by_role("searchbox").fill("retry")
    expect(page.locator(".row .match").first).to_have_text(re.compile("retry", re.IGNORECASE))
    page.locator(".row").nth(1).click()
    chosen = page.locator(".row[aria-current=true]")
    expect(page.locator(".row").nth(1)).to_have_attribute("aria-current", "true")
    address = chosen.get_attribute("href")
    page.get_by_role("link", name="Inbox").click()
    page.reload()
    page.go_back()
    expect(page.get_by_role("searchbox")).to_have_value("retry")
    expect(chosen).to_have_attribute("href", address)

    path.unlink()
    page.get_by_role("searchbox").fill("zebra")
    expect(chosen).to_contain_text("Deleted")
    check_screen(page, details(page).get_by_text("The transcript is gone"))


def test_a_handoff_goes_to_the_agent_that_is_chosen(machine, open_panel):
    machine.watch()
    for name in ("codex", "pi"):
        (machine.bin / name).write_text(f"#!/bin/sh\ntouch {machine.root}/started-{name}\n")
        (machine.bin / name).chmod(0o755)
    path = write_claude(machine.home, "s", turn("user", type="text", text="Fix it"))
    machine.hook("claude", "UserPromptSubmit", session_id="s", prompt="Fix it", transcript_path=str(path))
    machine.hook(
        "claude",
        "StopFailure",
        session_id="s",
        error="rate_limit",
        last_assistant_message="You've hit your session limit",
    )
    machine.session("s", status="limit")
    page = open_panel()
    show_session(page, "s")
    palette(page, "Hand over")
    choice = page.get_by_role("dialog").get_by_label("Agent", exact=True)
    expect(choice.locator("option")).to_have_text(["Codex", "pi"])
    choice.select_option("pi")
    page.get_by_role("dialog").get_by_role("button", name="Hand over").click()
    assert until(lambda: [path.name for path in machine.root.glob("started-*")]) == ["started-pi"]
