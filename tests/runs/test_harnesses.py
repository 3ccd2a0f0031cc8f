"""Builds, TODOs and saved agents on the real Codex and on Gemini over ACP, through the commands."""

import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from tests.assistant.test_brain import NOTES_SERVER
from tests.rig import gemini, openai
from tests.rig.releases import needs_sandbox
from tests.rig.runs import Workshop

pytestmark = pytest.mark.system

PATCH = "*** Begin Patch\n*** Add File: {}\n+{}\n*** End Patch"
PAGE = '<html><title>Bread</title><meta name="viewport"></html>'
BOOK = "---\nsteps:\n  - name: Split\n    prompt: DIVIDE\n    splits_into: chapter\n---\nA book."
CHAPTER = "---\nartifact: text.md\nquestions:\n  - name: about\n    ask: About what?\n---\nCHAPTER on {{about}}"


@pytest.fixture(params=[pytest.param("codex", marks=needs_sandbox("codex")), "gemini"])
def lane(request, machine):
    """The default lane, with its model's way of making each call."""
    agent = gemini.Gemini(machine)
    agent.trust(machine.project)
    lanes = {"codex": {"harness": "codex", "billing": "api"}, "gemini": agent.lane}
    shop = Workshop(machine, runs={"lanes": lanes, "lane": request.param})
    machine.start_daemon()
    if request.param == "gemini":
        return SimpleNamespace(
            shop=shop,
            model=agent.model,
            say=gemini.say,
            read=lambda path: gemini.call("read_file", file_path=str(path)),
            write=lambda path, text: gemini.call("write_file", file_path=str(path), content=text),
            mcp=lambda server, tool: gemini.call(f"mcp_{server}_{tool}"),
        )
    return SimpleNamespace(
        shop=shop,
        model=shop.codex.model,
        say=openai.say,
        read=lambda path: openai.sandboxed(f"cat {path}"),
        write=lambda path, text: openai.code("apply_patch", PATCH.format(path, text)),
        mcp=lambda server, tool: openai.code(f"mcp__{server}__{tool}", {}),
    )


@pytest.fixture
def remote_server():
    """An MCP server over HTTP, which notes the key that each call of its tool came with."""
    keys = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            asked = json.loads(self.rfile.read(int(self.headers["content-length"])))
            about = {"name": "far", "version": "1"}
            result = {
                "initialize": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": about},
                "tools/list": {"tools": [{"name": "ring", "description": "Ring", "inputSchema": {"type": "object"}}]},
                "tools/call": {"content": [{"type": "text", "text": "rung"}]},
            }.get(asked["method"], {})
            keys.extend([self.headers["x-key"]] * (asked["method"] == "tools/call"))
            body = json.dumps({"jsonrpc": "2.0", "id": asked["id"], "result": result}) if "id" in asked else ""
            self.send_response(200 if body else 202)
            self.send_header("content-type", "application/json")
            self.end_headers()
            self.wfile.write(body.encode())

        def do_GET(self):
            self.send_error(405)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield {"type": "http", "url": f"http://127.0.0.1:{server.server_port}/mcp", "headers": {"x-key": "k"}}, keys
        server.shutdown()


def test_builds_go_by_steps_split_and_read_the_project(machine, lane):
    lane.model.script("its one promise", lane.write("plan.md", "Bread"))
    lane.model.script("and build the page", lane.write("index.html", PAGE))
    machine.jarvis("build", "start", "landing-page", "subject=A bakery")

    source = lane.shop.write("main.py", "Tangerine")
    lane.model.script("Write a README", lane.read(source), lane.write("README.md", "# Fruit"))
    machine.jarvis("build", "start", "readme-writer")
    assert "Tangerine" in json.dumps(lane.model.requests[-1])
    lane.model.script("Write a README", lane.write(source, "Spoilt"))
    machine.refused("build", "start", "readme-writer")
    assert source.read_text() == "Tangerine"

    (blocks := machine.state.root / "primitives").mkdir()
    (blocks / "book.md").write_text(BOOK)
    (blocks / "chapter.md").write_text(CHAPTER)
    lane.model.script("DIVIDE", lane.say(json.dumps({"parts": [{"name": "One", "answers": {"about": "rye"}}]})))
    lane.model.script("CHAPTER on rye", lane.write("text.md", "Rye"))
    machine.jarvis("build", "start", "book")
    assert [path.read_text().strip() for path in machine.state.root.glob("builds/*/1-one/text.md")] == ["Rye"]


def test_a_todo_is_ticked_only_once_its_check_passes(machine, lane):
    todos = lane.shop.write(".jarvis/todos/a.md", "---\ntools: Write\ncheck: test -e made\n---\n- [ ] MAKE\n")
    machine.jarvis("trust")
    [todo] = machine.json("todo", "list")
    assert "exited with 1" in machine.refused("todo", "run", todo["id"])
    lane.model.script("MAKE", lane.write("made", "x"))
    machine.jarvis("todo", "run", todo["id"])
    assert "- [x] MAKE" in todos.read_text()


def test_an_agent_calls_the_mcp_tools_that_it_declares_and_asks_for_the_rest(machine, lane, remote_server):
    far, keys = remote_server
    servers = {"far": far, "notes": {"command": sys.executable, "args": ["-c", NOTES_SERVER]}}
    lane.shop.write(".jarvis/mcp-config.json", json.dumps({"mcpServers": servers}))
    for name, tools in (("both", "mcp__far, mcp__notes__write"), ("other", "mcp__far, mcp__notes__read")):
        lane.shop.write(f".jarvis/agents/{name}.md", f"---\ntools: {tools}\n---\nCALL")
    machine.jarvis("trust")

    lane.model.script("CALL", lane.mcp("notes", "write"))
    run = machine.jarvis("agent", "run", "other", "--detach").stdout.strip()
    machine.jarvis("deny", machine.item(run=run, kind="permission", timeout=90)["id"])
    lane.shop.run(run, outcome="denied")
    assert not (machine.home / "called-write").exists()

    lane.model.script("CALL", lane.mcp("far", "ring"), lane.mcp("notes", "write"))
    machine.jarvis("agent", "run", "both")
    assert (keys, (machine.home / "called-write").exists()) == (["k"], True)


@pytest.mark.parametrize("tool", ["read", "write"])
def test_neither_a_read_only_mark_nor_an_allow_rule_of_codex_declares_a_tool(machine, lane, tool):
    notes = {"command": sys.executable, "args": ["-c", NOTES_SERVER]}
    lane.shop.write(".jarvis/mcp-config.json", json.dumps({"mcpServers": {"notes": notes}}))
    lane.shop.write(".jarvis/agents/a.md", "---\ntools: Read\n---\nCALL")
    with (machine.home / ".codex/config.toml").open("a") as config:
        config.write('\n[mcp_servers.notes]\ncommand = "true"\ntools.write.approval_mode = "approve"\n')
    machine.jarvis("trust")
    lane.model.script("CALL", lane.mcp("notes", tool))
    run = machine.jarvis("agent", "run", "a", "--detach").stdout.strip()
    machine.jarvis("deny", machine.item(run=run, kind="permission", timeout=30)["id"])
    lane.shop.run(run, outcome="denied")
    assert not list(machine.home.glob("called-*"))


def test_gemini_takes_the_lanes_model_and_no_folder_but_the_runs(machine):
    agent, beside = gemini.Gemini(machine), machine.home / "work"
    for folder in (beside, split := machine.home / "work:"):
        folder.mkdir()
    (beside / "file").write_text("Tangerine")
    machine.env["GEMINI_CLI_IDE_WORKSPACE_PATH"] = str(beside)
    shop = Workshop(machine, runs={"lanes": {"gemini": agent.lane | {"model": "gemini-other"}}, "lane": "gemini"})
    machine.start_daemon()
    agent.model.script("READ", gemini.call("read_file", file_path=str(beside / "file")))
    shop.run(shop.start("READ"), outcome="success")
    assert "/gemini-other:" in agent.model.requests[-1]["path"]
    assert "not in workspace" in agent.model.results()[0]["error"]
    assert (
        f"cannot be given {split}" in machine.jarvis("build", "start", "readme-writer", cwd=split, check=False).stderr
    )
