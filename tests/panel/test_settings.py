"""Settings, the switches, the form for any action, and a new user's first steps."""

import json
import re
from pathlib import Path

import psutil
from playwright.sync_api import expect

from jarvis.core.preferences import flatten
from jarvis.core.settings import Settings
from tests.panel.steps import Asking, button, check_screen, palette, press_when_ready, toasts
from tests.rig.waiting import until

# Holds no real lock: it skips the options and runs the command.
INHIBITOR = 'while [ "${1#--}" != "$1" ]; do shift; done; exec "$@"'


def stand_in(machine, program, script):
    (machine.bin / program).write_text(f"#!/bin/sh\n{script}\n")
    (machine.bin / program).chmod(0o755)


def test_every_setting_has_its_words_in_both_languages():
    files = (Path(__file__).parents[2] / "web/src").glob("*/labels.ts")
    labelled = {key for file in files for key in re.findall(r'^  "?([\w.]+)"?: \[', file.read_text(), re.MULTILINE)}
    assert labelled == dict(flatten(Settings())).keys()


def test_every_setting_is_shown_and_applies_live(running, open_panel):
    stand_in(running, "elogind-inhibit", INHIBITOR)
    page = open_panel()

    def saved(key, value):
        group, name = key.split(".")
        until(lambda: running.client.call("settings.get")["values"][group][name] == value, f"{key} to be {value}")

    def enter(setting, text, key="Enter"):
        palette(page, setting)
        field = page.get_by_role("textbox", name=setting.split(": ")[1], exact=True)
        expect(field).to_be_focused()
        field.fill(text)
        page.keyboard.press(key)

    page.keyboard.type("go")
    expect(page.locator("[data-key=port]")).to_be_visible()
    shown = set()
    for _ in range(page.locator(".row").count()):
        shown.update(page.locator("[data-key]").evaluate_all("rows => rows.map(row => row.dataset.key)"))
        page.keyboard.press("j")
    assert shown == dict(flatten(Settings())).keys()

    enter("Alerts: Quiet hours from", "25:00")
    expect(page.get_by_role("alert")).to_contain_text("Write a time of day")
    enter("Alerts: Quiet hours from", "22:00")
    saved("alerts.quiet_from", "22:00")
    for field in ("Tokens", "Branch", "Model"):
        button(page, field).click()
    saved("alerts.fields", ["title", "duration", "tokens", "model"])
    expect(page.get_by_role("group", name="Preview")).to_contain_text(running.client.call("alerts.preview")["facts"])
    button(page, "Reset: Fields").click()
    saved("alerts.fields", ["title", "branch", "duration"])
    enter("Quota: Thresholds, %", "50, 90.5")
    saved("quota.thresholds", [50, 90.5])
    enter("Budgets: A day, $", "1,200")
    expect(page.get_by_role("alert")).to_contain_text("is not a number")
    enter("Runs: Lanes", '{"fast": ', "Tab")
    expect(page.get_by_role("alert")).to_contain_text("not JSON")
    enter("Runs: Lanes", '{"fast": {"harness": "codex"}}', "Escape")
    expect(toasts(page)).to_contain_text("Saved · Lanes")
    assert json.loads(running.state.settings.read_text())["runs"] == {"lanes": {"fast": {"harness": "codex"}}}

    page.keyboard.type("gmgp")
    saved("alerts.muted", True)
    saved("alerts.presenting", True)
    page.keyboard.type("gw")
    page.get_by_role("option", name="For 1 hour").click()
    expect(page.get_by_role("switch", name="Keep awake")).to_be_checked()

    palette(page, "settings.set")
    expect(page.get_by_role("textbox", name="Key")).to_be_focused()
    page.keyboard.type("budgets.week")
    page.get_by_role("textbox", name="Value").fill("70")
    button(page, "Run").click()
    check_screen(page, page.get_by_role("region", name="Output"))
    saved("budgets.week", 70)
    page.keyboard.press("Escape")

    running.state.settings.write_text('{"alerts": {"muted": "perhaps"}}')
    page.evaluate("dispatchEvent(new Event('focus'))")
    expect(page.get_by_role("alert")).to_contain_text("alerts.muted")
    expect(page.get_by_role("switch", name="Mute alerts")).to_be_checked()


def test_the_guide_takes_a_new_user_from_nothing_to_an_answer(running, open_panel):
    theirs = running.home / ".claude/settings.json"
    theirs.parent.mkdir()
    theirs.write_text('{"model": "opus"}\n')
    running.client.send("settings.set", {"key": "alerts.native", "value": False})
    asked = running.root / "asked"
    stand_in(running, "systemctl", f'echo "$@" >> {asked}')
    page = open_panel()
    expect(page.get_by_text("0 of 4 done")).to_be_visible()

    press_when_ready(page, "s", "Review and set up…")
    page.get_by_label("statusline").check()
    check_screen(page, page.get_by_text('"statusLine"'))
    assert theirs.read_text() == '{"model": "opus"}\n'
    button(page, "Set up").click()
    expect(page.get_by_text("1 of 4 done")).to_be_visible()
    assert json.loads(theirs.read_text()).keys() >= {"model", "hooks", "statusLine"}

    button(page, "Start at login…").click()
    button(page, "Install").click()
    check_screen(page, page.get_by_text("Jarvis starts at login."))
    if psutil.LINUX:  # a second daemon must not be started beside this one
        assert "--user enable" in asked.read_text()
        assert "start" not in asked.read_text()

    asking = Asking(running, "first", "make")
    press_when_ready(page, "a", "Approve")
    assert asking.decision() == {"behavior": "allow"}
    page.get_by_role("link", name="Get started 3/4").click()
    button(page, "Put the guide away").click()
    expect(page.get_by_role("link", name="Get started")).to_have_count(0)


def test_an_item_of_no_listed_session_can_be_answered(running, open_panel):
    asking = Asking(running, "unlisted", "make")
    snapshot = {"type": "snapshot", "sessions": [], "inbox": running.inbox()}
    page = open_panel()
    stream = f"data: {json.dumps(snapshot)}\n\n"
    # The stream must stay open, or the panel would take no answers.
    page.add_init_script(f"""const real = fetch, first = new TextEncoder().encode({json.dumps(stream)});
        window.fetch = (url, init) => url.includes("/api/events")
          ? Promise.resolve(new Response(new ReadableStream({{start: stream => stream.enqueue(first)}})))
          : real(url, init)""")
    page.reload()
    expect(page.get_by_text("Claude Code · unlisted")).to_be_visible()
    press_when_ready(page, "a", "Approve")
    assert asking.decision() == {"behavior": "allow"}
