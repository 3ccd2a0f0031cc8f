import json
import re
import threading
from pathlib import Path

from tests.rig import anthropic
from tests.rig.browser import chromium
from tests.rig.waiting import until

SITE = """\
---
questions:
  - name: subject
    ask: About what?
steps:
  - name: Plan
    prompt: SPLIT {{subject}}
    splits_into: slide-outline
  - name: Index
    prompt: INDEX
artifact: index.html
contains: <title
---
Make a course.
"""
PROBE = """<title>Course</title><script>
const tried = (work) => Promise.resolve().then(work).then(() => "reached", () => "blocked");
Promise.all([() => fetch("%s", {mode: "no-cors"}), () => localStorage.length, () => document.cookie].map(tried))
  .then((found) => { document.title = found.join(); });
</script>"""


def writing(name, content):
    def step(request):
        folder = re.search(r"orking directory: ([^\s\\]+)", json.dumps(request))[1]
        return anthropic.tool("Write", file_path=f"{folder}/{name}", content=content)

    return step


def test_a_build_with_sub_builds_survives_a_restart_and_is_served_apart(machine, shop):
    shop.write(".jarvis/primitives/course.md", SITE)
    machine.start_daemon()
    assert "no building block called" in machine.refused("build", "start", "course")
    machine.jarvis("trust")
    assert "About what?" in machine.refused("build", "start", "course")
    parts = [{"name": name, "answers": {"topic": "TALK", "audience": "", "minutes": ""}} for name in ("One", "../Two")]
    model, gate = shop.claude.model, threading.Event()
    model.script("SPLIT knots", anthropic.tool("StructuredOutput", parts=parts))
    model.script("TALK", writing("outline.md", "## A slide"), anthropic.say("Outlined.", gate))
    machine.jarvis("settings", "port", str(port := shop.call("daemon.status")["port"]))
    model.script("INDEX", writing("index.html", PROBE % f"http://127.0.0.1:{port}/api/actions"))

    build = machine.json("build", "start", "course", "subject=knots", "--detach")
    folder = Path(build["folder"])
    until(lambda: len(list(folder.glob("*/outline.md"))) == 2, lambda: shop.call("builds.list"), timeout=90)
    machine.stop_daemon(kill=True)
    gate.set()
    machine.start_daemon()
    assert "It is built" in machine.item(kind="result", timeout=90)["summary"]

    [build] = machine.json("build", "list")
    plan, index = build["tree"]["steps"]
    assert [(step["title"], step["status"]) for step in (*plan["steps"], index)] == [
        ("One", "done"),
        ("../Two", "done"),
        ("Index", "done"),
    ]
    assert len(shop.call("runs.list")) == 4
    assert "Bash" not in {tool["name"] for request in model.requests for tool in request["tools"]}
    (folder / "key").symlink_to(machine.state.root / "signin.key")
    address = machine.jarvis("build", "open", build["id"]).stdout.strip()
    with chromium() as browser:
        page = browser.new_page()
        page.goto(address)
        assert until(lambda: page.title() != "Course" and page.title()) == "blocked,blocked,blocked"
        base = address.removesuffix("index.html")
        assert page.request.get(f"{base}2-two/outline.md").text() == "## A slide"
        for barred in (f"{base}key", f"{base}%2e%2e%2f%2e%2e%2fsignin.key", base[:-2] + "/"):
            assert page.request.get(barred).status == 404


def test_a_build_that_leaves_no_artifact_has_failed(machine, shop):
    complaint = machine.refused("build", "start", "landing-page", "subject=Knots")
    assert "Plan: It did not write plan.md" in complaint
    assert [step["status"] for step in machine.json("build", "list")[0]["tree"]["steps"]] == [
        "failed",
        "pending",
        "pending",
    ]
    assert [item["kind"] for item in machine.inbox()] == ["failure"]
