"""What a user and an agent do, for the panel's tests and its benchmark."""

import json
import subprocess
from pathlib import Path

from playwright.sync_api import expect

from tests.rig.waiting import until

AXE = Path(__file__).parents[2] / "web/node_modules/axe-core/axe.min.js"
MARKUP = '<img src=x onerror="alert(1)"><b id="planted">'


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def details(page):
    return page.get_by_role("region", name="Details")


def toasts(page):
    return page.get_by_role("status")


def press_when_ready(page, key, name):
    """Press the key of a button, once that takes presses."""
    expect(button(page, name)).to_be_enabled()
    page.keyboard.press(key)


def palette(page, query):
    page.keyboard.press("Control+k")
    page.get_by_role("dialog").get_by_role("combobox").fill(query)
    expect(page.get_by_role("dialog").get_by_role("option").first).to_contain_text(query)
    page.keyboard.press("Enter")


def fill_in(page, values):
    """Fill in the dialog's fields, by their labels, and submit it."""
    dialog = page.get_by_role("dialog")
    for label, value in values.items():
        dialog.locator("label:not(.choice)", has_text=label).locator(".field").fill(value)
    dialog.locator(".primary").press("Enter")
    expect(dialog).to_have_count(0)


def show_session(page, session_id):
    page.evaluate("id => location.hash = `#/sessions/${id}`", session_id)
    expect(page.locator(f"[aria-current=true][href$='/{session_id}']")).to_be_attached()


def check_screen(page, shown):
    """Once `shown` is there, axe-core finds nothing serious, and nothing is wider than its place."""
    expect(shown).to_be_visible()
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE.read_text())
    page.wait_for_function("() => !document.getAnimations().length && !document.querySelector('[aria-busy=true]')")

    def faults():
        found = page.evaluate("axe.run({resultTypes: ['violations']})")["violations"]
        serious = [rule for rule in found if rule["impact"] in ("serious", "critical")]
        return [(rule["id"], node["html"], node["failureSummary"]) for rule in serious for node in rule["nodes"]]

    until(lambda: not faults(), faults, timeout=10)  # a button that starts to fade in is faint for a moment
    overflowing = "all => all.filter(box => box.scrollWidth > box.clientWidth).map(box => box.className)"
    assert page.locator("body, .scroll, dialog").evaluate_all(overflowing) == []


def loaded_bytes(page):
    """The compressed size of the files that the page has fetched."""
    entries = page.evaluate("performance.getEntries().map(entry => entry.toJSON())")
    return sum(entry.get("encodedBodySize", 0) for entry in entries if "/api/" not in entry["name"])


class Asking:
    """The real hook script, waiting on a permission request as it does under Claude Code."""

    def __init__(self, machine, session, command, kind="permission", **payload):
        payload = {"cwd": str(machine.project), "tool_name": "Bash", "tool_input": {"command": command}, **payload}
        argv, pipe = [machine.state.hook, "claude", "PermissionRequest"], subprocess.PIPE
        self._hook = machine.on_close.enter_context(subprocess.Popen(argv, env=machine.env, stdin=pipe, stdout=pipe))
        machine.on_close.callback(self._hook.kill)
        with self._hook.stdin as stdin:
            stdin.write(json.dumps({"session_id": session, **payload}).encode())
        only_in_terminal = {"choices": []} if "agent_id" in payload else {}
        self.id = machine.item(session=session, kind=kind, **only_in_terminal)["id"]

    def decision(self):
        self._hook.wait(20)
        return json.load(self._hook.stdout)["hookSpecificOutput"]["decision"]


class Transcript:
    """A Claude Code session's transcript."""

    def __init__(self, machine, session):
        self.path = machine.root / f"{session}.jsonl"
        self.path.touch()
        machine.hook("claude", "SessionStart", session_id=session, transcript_path=str(self.path))

    def add(self, *rows):
        with self.path.open("a") as file:
            file.writelines(json.dumps(row) + "\n" for row in rows)


def row(role, **block):
    return {"type": role, "message": {"content": [block]}}


def said(text):
    return row("assistant", type="text", text=text)


def ran(call, command, output):
    return [
        row("assistant", type="tool_use", id=call, name="Bash", input={"command": command}),
        row("user", type="tool_result", tool_use_id=call, content=output),
    ]
