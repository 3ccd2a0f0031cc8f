"""A repository with a session in it, whose turns are played by calling its hooks."""

import contextlib
import re

from playwright.sync_api import expect

from tests.panel.steps import button, fill_in, show_session
from tests.rig.waiting import until

POEM = "".join(f"line {number} of the poem\n" for number in range(1, 41))


class Desk:
    def __init__(self, machine):
        self.machine = machine
        self.project = machine.project
        self.write("poem.txt", POEM)
        self.write(".gitignore", "*.log\n")
        self.commit()
        machine.hook("claude", "SessionStart", session_id="one")
        machine.session("one")

    def git(self, *arguments, **options):
        identity = ("-c", "user.name=Test", "-c", "user.email=test@localhost")
        return self.machine.run("git", *identity, *arguments, **options).stdout.strip()

    def commit(self, **options):
        self.git("add", "--all", **options)
        self.git("commit", "-qm", "Work", **options)

    def write(self, name, content):
        path = self.project / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())

    def read(self, name):
        return (self.project / name).read_text()

    def edit(self, old, new, name="poem.txt"):
        assert old in self.read(name)
        self.write(name, self.read(name).replace(old, new))

    def call(self, action, **params):
        return self.machine.client.call(f"review.{action}", name="one", **params)

    def files(self, **scope):
        return {file["path"]: file for file in self.call("diff", **scope)["files"]}

    @contextlib.contextmanager
    def turn(self):
        self.call("diff")  # a snapshot from before the turn
        self.machine.hook("claude", "UserPromptSubmit", session_id="one", prompt="Go on")
        self.machine.session("one", status="working")
        yield
        self.machine.hook("claude", "Stop", session_id="one", last_assistant_message="Done.")
        self.machine.session("one", status="done")
        until(lambda: all(turn["after"] for turn in self.call("diff")["turns"]), "the turn's snapshot")


def review_story(fleet, page, harness):
    """Go in the panel from a prompt to a comment, a second turn, "since my last review" and a merge."""
    machine = fleet.machine
    agent = getattr(fleet, harness)
    first = "echo rough > greeting.txt; echo done > other.txt"
    for marker, command in (("[greet]", first), ("[polish]", "echo polished > greeting.txt")):
        agent.model.script(marker, agent.api.shell(command), agent.api.say("It is done."))

    def approve_and_finish():
        machine.client.call("inbox.approve", id=machine.item(kind="permission", timeout=90)["id"])
        return machine.session(status="done", timeout=90)

    page.keyboard.press("n")
    page.get_by_role("dialog").get_by_role("combobox", name="Agent").select_option(harness)
    page.get_by_role("dialog").get_by_role("textbox", name="Workspace").fill("greeting")
    fill_in(page, {"Folder": str(fleet.project), "First prompt": "[greet] Write a greeting"})
    session = approve_and_finish()
    assert machine.client.call("sessions.get", session="greeting")["id"] == session["id"]
    assert not (fleet.project / "greeting.txt").exists()

    show_session(page, session["id"])
    button(page, "Git changes").click()
    greeting = page.get_by_role("region", name="greeting.txt")
    button(greeting, "Comment on line 1").click()
    page.get_by_role("textbox", name="Comment").fill("[polish] It is too rough.")
    button(page, "Save comment").click()
    button(page, "Send 1 comment").click()
    expect(greeting.get_by_role("note")).to_contain_text(re.compile("Delivered|Queued"))
    approve_and_finish()
    assert any("greeting.txt:1\n> rough\n[polish] It is too rough." in text for text in agent.model.user_texts())

    page.get_by_role("combobox", name="What to show").select_option(label="Since my last review")
    expect(greeting.locator(".removed code")).to_have_text("rough")
    expect(greeting.locator(".added code")).to_have_text("polished")
    expect(page.get_by_role("region", name="other.txt")).to_have_count(0)

    button(page, "Ship").click()
    fill_in(page, {"Commit message": "Add a greeting"})
    [ticket] = fleet.tickets()
    fleet.ticket(ticket, state="merged", timeout=300)
    assert fleet.git("show", "main:greeting.txt") == "polished"
    assert "+polished" in machine.jarvis("diff", ticket).stdout
