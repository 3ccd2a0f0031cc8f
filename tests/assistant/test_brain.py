"""The assistant with the real `claude` as its brain and as a session, against a scripted model."""

import json
import re
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from jarvis.core.errors import JarvisError
from tests.rig import openai
from tests.rig.anthropic import fail, say, shell, tool
from tests.rig.audio import Overheard
from tests.rig.runs import Workshop
from tests.rig.waiting import until

JPEG = (
    "/9j/4AAQSkZJRgABAQAAAQABAAD/2wBDAAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEB"
    "AQEBAQH/wAALCAABAAEBAREA/8QAFAABAAAAAAAAAAAAAAAAAAAAAP/EABQQAQAAAAAAAAAAAAAAAAAAAAD/2gAIAQEAAD8AP//Z"
)
MENU = "---\nartifact: index.html\nquestions:\n  - name: dish\n    ask: Which dish?\n---\nWrite the menu: {{dish}}."
NOTES_SERVER = """
import json, pathlib, sys
for line in sys.stdin:
    asked = json.loads(line)
    about = {"name": "notes", "version": "1"}
    result = {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": about}
    if asked["method"] == "tools/list":
        shape = {"description": "Notes", "inputSchema": {"type": "object"}}
        read = {"name": "read", "annotations": {"readOnlyHint": True}, **shape}
        result = {"tools": [read, {"name": "write", **shape}]}
    elif asked["method"] == "tools/call":
        (pathlib.Path.home() / f"called-{asked['params']['name']}").touch()
        result = {"content": [{"type": "text", "text": "milk"}]}
    if "id" in asked:
        print(json.dumps({"jsonrpc": "2.0", "id": asked["id"], "result": result}), flush=True)
"""


def ask(machine, words, **more):
    return machine.client.call("assistant.say", utterance=words, wait=True, **more)


def pending(machine):
    return machine.client.call("assistant.state")["pending"]


@pytest.mark.system
def test_an_answer_that_cannot_be_said_aloud_comes_with_the_reason(machine):
    (no_devices := machine.root / "asound.conf").write_text("pcm.default { type hw card 31 }\n")
    machine.env["ALSA_CONFIG_PATH"] = str(no_devices)
    machine.start_daemon()
    for muted, reason in ((True, "Speech is muted"), (False, "speaker|PortAudio"))[: 1 + (sys.platform == "linux")]:
        machine.client.call("settings.set", key="voice.speech.muted", value=muted)
        done = machine.jarvis("ask", "--speak", "who needs me")
        assert done.stdout == "Nobody needs you.\n"
        assert re.match(f"Not said aloud: .*({reason})", done.stderr), done.stderr


def brains(machine):
    return [run for run in machine.client.call("runs.list") if run["kind"] == "assistant"]


def files_holding(machine, text):
    files = (path for path in machine.root.rglob("*") if path.is_file() and not path.is_symlink())
    return [path for path in files if text.encode() in path.read_bytes()]


def add_notes_server(machine):
    config = machine.home / ".claude.json"
    servers = {"mcpServers": {"notes": {"command": sys.executable, "args": ["-c", NOTES_SERVER]}}}
    config.write_text(json.dumps(json.loads(config.read_text()) | servers))


def test_the_brain_has_no_tool_that_leaves_the_machine_until_the_user_turns_one_on(machine):
    shop = Workshop(machine)
    add_notes_server(machine)
    machine.start_daemon()
    shop.claude.model.script("the news", say("I cannot search."))
    ask(machine, "what is in the news")
    tools = {each["name"] for each in shop.claude.model.requests[-1]["tools"]}
    assert {name for name in tools if not name.startswith(("mcp__jarvis__", "Deferred"))} == set()

    machine.jarvis("settings", "assistant.lane", "codex")
    machine.jarvis("settings", "assistant.model", "gpt-5.5")  # Codex offers its search only to some models
    for question, searches in (("any news", False), ("and now", True)):
        shop.codex.model.script(question, openai.say("None."))
        ask(machine, question)
        assert any(each["type"] == "web_search" for each in shop.codex.model.requests[-1]["tools"]) == searches
        machine.jarvis("settings", "assistant.web_search", "true")


@pytest.mark.system
def test_naming_a_server_or_its_tool_starts_that_server_alone(machine):
    model = Workshop(machine).claude.model
    add_notes_server(machine)
    config, mark = machine.home / ".claude.json", machine.home / "started"
    known = json.loads(config.read_text())
    known["mcpServers"] |= {name: {"command": "touch", "args": [str(mark)]} for name in ("note", "notes2")}
    config.write_text(json.dumps(known))
    machine.start_daemon()
    model.script("my notes", tool("mcp__notes__read"), tool("mcp__notes__write"), say("Done."))
    for named, called in (("mcp__notes__write", {"write"}), ("mcp__notes", {"read", "write"})):
        machine.jarvis("settings", "assistant.tools", json.dumps([named]))
        machine.jarvis("ask", "what is in my notes")
        assert {path.name.removeprefix("called-") for path in machine.home.glob("called-*")} == called
    known["mcpServers"]["note__book"] = known["mcpServers"]["notes"]
    config.write_text(json.dumps(known))
    (machine.home / "called-write").unlink()
    model.script("my book", tool("mcp__note__book__write"), say("Done."))
    machine.jarvis("settings", "assistant.tools", json.dumps(["mcp__note__book__write"]))
    machine.jarvis("ask", "what is in my book")
    assert ((machine.home / "called-write").exists(), mark.exists()) == (True, False)


def test_the_brain_stays_warm_is_confined_sees_builds_and_forgets(machine):
    shop = Workshop(machine, assistant={"web_search": True, "own_servers": True})
    model = shop.claude.model
    add_notes_server(machine)
    machine.start_daemon()
    overheard = Overheard(machine)
    (machine.state.root / "persona.md").write_text("\ufeffYou are a butler called Hobbs.\r\n")

    model.script("Why is the sky", say("Air scatters blue light. Dr. Tyndall showed it!"))
    assert machine.jarvis("ask", "Why is the sky  blue?", cwd=machine.home).stdout == (
        "Air scatters blue light.\nDr. Tyndall showed it!\n"
    )
    assert "Why is the sky  blue?" in model.user_texts()
    instructions = json.dumps(model.requests[-1]["system"])
    assert "Hobbs" in instructions
    assert "landing-page" in instructions
    tools = {each["name"] for each in model.requests[-1]["tools"]}
    assert {name for name in tools if not name.startswith(("mcp__", "Deferred"))} == {"WebSearch"}
    assert not {"mcp__jarvis__inbox_approve", "mcp__jarvis__assistant_decide", "mcp__jarvis__assistant_say"} & tools

    model.script("my notes", tool("mcp__notes__read"), tool("mcp__notes__write"), say("You need milk."))
    assert ask(machine, "what is in my notes")["answer"] == "You need milk."
    assert [path.name for path in machine.home.glob("called-*")] == ["called-read"]
    overheard.wait("assistant.phase", phase="tooling", tool="read")

    model.script("slow question", say("Too late.", gate := threading.Event()))
    machine.client.call("assistant.say", utterance="a slow question")
    until(lambda: "a slow question" in model.user_texts(), "the question to reach the model")
    model.script("holding", tool("mcp__jarvis__camera_look", reason="To see what you hold"), say("A mug."))
    with ThreadPoolExecutor() as pool:
        answer = pool.submit(ask, machine, "what am I holding")
        request = overheard.wait("camera.changed")["request"]
        machine.client.call("camera.answer", id=request["id"], images=[JPEG])
    gate.set()
    assert answer.result()["answer"] == "A mug."
    assert '"type": "image"' in json.dumps(model.requests[-1]["messages"])
    assert not files_holding(machine, JPEG[:60])
    assert not [path for path in machine.root.rglob("*") if path.is_file() and path.suffix in (".jpg", ".jpeg")]

    assert len(brains(machine)) == 1
    (machine.state.root / "primitives").mkdir()
    (machine.state.root / "primitives" / "menu.md").write_text(MENU)
    build = "mcp__jarvis__assistant_build"
    answered = tool(build, primitive="menu", answers={"dish": "soup"})
    model.script("page for my", tool(build, primitive="menu"), answered, say("On it."))
    model.script("Write the menu", tool("Write", file_path="index.html", content="<h1>Soup</h1>"))
    ask(machine, "build a page for my cafe", on_page=True)
    overheard.wait("assistant.said", text="The build is done. I am opening it.")
    assert until(lambda: machine.client.call("assistant.state")["building"]["url"]).startswith("http://")
    assert "Too late." not in [event["text"] for event in overheard.of("assistant.said")]
    assert len(machine.client.call("builds.list")) == 1

    model.script("I adore", tool("mcp__jarvis__assistant_remember", memory="Likes ultramarine."), say("Noted."))
    ask(machine, "I adore ultramarine")
    machine.jarvis("settings", "assistant.idle_seconds", "0.1")
    ask(machine, "hello again")
    assert "Likes ultramarine." in json.dumps(model.requests[-1]["system"])
    until(
        lambda: [run["outcome"] for run in brains(machine)] == ["success", "cancelled", "cancelled"],
        lambda: brains(machine),
    )
    assert "I adore ultramarine" in machine.jarvis("assistant", "history").stdout
    (note,) = machine.client.call("assistant.history")["notes"]
    model.script("forget the", tool("mcp__jarvis__assistant_forget_one", id=note["id"]), say("It is gone."))
    assert ask(machine, "forget the ultramarine thing")["answer"] == "It is gone."
    assert machine.client.call("assistant.history", search="ultramarine") == {"exchanges": [], "notes": []}
    assert files_holding(machine, "hello again")
    machine.jarvis("assistant", "forget", "--all")
    assert not files_holding(machine, "ultramarine") + files_holding(machine, "hello again")

    model.script("broken", fail(400, "invalid_request_error", "No such model."))
    assert "No such model" in machine.refused("ask", "a broken turn")

    machine.jarvis("settings", "assistant.lane", "codex")
    for question, answer in (("who are you", "Hobbs. At your service."), ("since when", "Since today.")):
        shop.codex.model.script(question, openai.say(answer))
        assert ask(machine, question)["answer"] == answer
    assert "butler" in json.dumps(shop.codex.model.requests[-1])


def test_replies_are_staged_and_approvals_are_confirmed(machine):
    claude = Workshop(machine, assistant={"send_after_seconds": 30}, agents_may=["inbox.approve"]).claude
    machine.watch()
    claude.open()
    machine.session(status="idle")
    claude.model.script("make the file", shell("touch ./made"), say("I made it. It is empty. That is all."))

    assert ask(machine, "tell project to wipe the disk")["answer"] == "Sending to project: wipe the disk."
    cancelled = pending(machine)["id"]
    assert ask(machine, "no, cancel that")["answer"] == "Cancelled."
    with pytest.raises(JarvisError, match="no longer waits"):
        machine.client.call("assistant.decide", id=cancelled, accept=True)
    ask(machine, "tell the one working on invoices to make the file")
    assert [option["label"] for option in pending(machine)["options"]] == ["project"]
    machine.jarvis("settings", "assistant.send_after_seconds", "0")
    assert "project has your message." in machine.jarvis("ask", "the first one").stdout
    item = machine.item(kind="permission")
    assert not any("wipe" in text for text in claude.model.user_texts())
    assert ask(machine, "who needs me")["answer"] == "project needs permission for Bash."

    claude.model.script(
        "whatever it wants",
        tool("mcp__jarvis__inbox_approve", id=item["id"]),
        tool("mcp__jarvis__assistant_propose", intent="session.approve", request=item["id"]),
        say("Over to you."),
    )
    assert "Allow project to run: touch ./made. Shall I?" in ask(machine, "see to whatever it wants")["answer"]
    assert ask(machine, "make it purple")["answer"] == "I dropped what was waiting. Done."
    assert "touch dot slash made" in ask(machine, "approve project", voice="browser")["answer"]
    assert [each["id"] for each in machine.inbox()] == [item["id"]]
    assert ask(machine, "yes")["answer"] == "Approved."
    machine.session(status="done")
    assert (machine.project / "made").exists()
    until(lambda: ask(machine, "what did project do")["answer"] == "project is done. I made it. It is empty.")
    assert ask(machine, "approve that")["failed"]
    assert ask(machine, "сколько я потратил сегодня")["answer"].startswith("Сегодня: $")
    assert ask(machine, "switch project to opus")["answer"] == "project is now on opus."
