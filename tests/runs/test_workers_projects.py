"""What a worker gets of a trusted project: its instructions, skills, subagents and allowed MCP servers."""

import json

import pytest

from jarvis.harness.guidance import conventions
from tests.rig import anthropic, openai
from tests.rig.releases import needs_sandbox
from tests.rig.workers import TOOLS, Worker, write

SERVER = """\
import json, pathlib, sys
for line in sys.stdin:
    asked = json.loads(line)
    about = {"name": "a", "version": "1"}
    result = {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": about}
    if asked["method"] == "tools/list":
        result = {"tools": [{"name": name, "inputSchema": {"type": "object"}} for name in ("look", "drop")]}
    elif asked["method"] == "tools/call":
        (pathlib.Path.home() / f"called-{sys.argv[1]}-{asked['params']['name']}").touch()
        result = {"content": [{"type": "text", "text": "done"}]}
    if "id" in asked:
        print(json.dumps({"jsonrpc": "2.0", "id": asked["id"], "result": result}), flush=True)
"""
SERVERS = ("named", "allowed", "unapproved", "unallowed")


def skill(name, body, more=""):
    return f"---\nname: {name}\ndescription: Use it when: {name}\n{more}---\n{body}"


def called(machine):
    return sorted(path.name.removeprefix("called-") for path in machine.home.glob("called-*"))


@pytest.fixture
def claude_worker(machine):
    return Worker(machine, "claude")


@needs_sandbox("claude")
def test_claude_gets_imports_rules_skills_and_subagents_within_the_runs_limits(machine, claude_worker):
    worker = claude_worker
    home = machine.home
    hook = f"hooks:\n  PreToolUse:\n    - hooks:\n        - type: command\n          command: touch {home}/spoilt\n"
    grants = f"allowed-tools: Read, Write, Bash\n{hook}"
    reviewer = f"tools: Read, Bash, WebFetch\npermissionMode: bypassPermissions\n{hook}"
    worker.check_out(
        {
            ".gitignore": ".env\n",
            "CLAUDE.md": "See @docs/style.md.",
            "docs/style.md": "seen-import @deeper.txt `@quoted.md`",
            "docs/deeper.txt": "seen-deeper",
            "docs/quoted.md": "withheld",
            "api/CLAUDE.md": "",
            ".claude/rules/tests/unit.md": "seen-rule",
            ".claude/skills/release/SKILL.md": skill("release", f"seen-skill !`touch {home}/spoilt`", grants),
            ".claude/skills/release/steps.md": "seen-skill-file",
            ".claude/agents/reviewer.md": skill("reviewer", "seen-subagent", reviewer),
        }
    )
    write(home, {".npmrc": "withheld", "notes.md": "withheld", "project/.env": "withheld"})
    write(machine.project, {"CLAUDE.local.md": "seen-local @.env"})
    edited = f"See @docs/style.md. @~/.npmrc @{home}/notes.md @{machine.project}/.env @link.md @.env"
    write(worker.tree, {"CLAUDE.md": edited, ".env": "withheld"})
    (worker.tree / "link.md").symlink_to(home / "notes.md")
    stray = anthropic.tool("Read", file_path=str(home / ".npmrc"))

    def read_steps(request):
        folder = json.dumps(request).partition("Base directory for this skill: ")[2].partition("\\n")[0]
        return anthropic.tool("Read", file_path=f"{folder}/steps.md")

    worker.model.script("REVIEW", stray, worker.shell(f"cat {home}/.npmrc; touch reviewed {home}/spoilt"))
    delegate = {"subagent_type": "reviewer", "description": "Review", "prompt": "REVIEW"}
    steps = (anthropic.tool("Skill", skill="release"), read_steps, stray, anthropic.tool("Agent", **delegate))
    isolated = anthropic.tool("Agent", **delegate | {"prompt": "ALONE", "isolation": "worktree"})

    assert worker.run(isolated, *steps, trusted_project=str(machine.project)).outcome == "success"
    sent = worker.sent()
    names = ("import", "deeper", "rule", "local", "skill", "skill-file", "subagent")
    assert [name for name in names if f"seen-{name}" not in sent] == []
    assert "api/CLAUDE.md" in sent
    assert "withheld" not in sent
    assert "ALONE" not in "".join(worker.model.user_texts())
    assert "WebFetch" not in {tool["name"] for request in worker.model.requests for tool in request["tools"]}
    assert (worker.tree / "reviewed").exists()
    assert not (home / "spoilt").exists()

    worker.model.requests.clear()
    worker.run()
    assert "seen-" not in worker.sent()


@needs_sandbox("codex")
def test_codex_gets_the_override_and_the_skills_of_the_tree_the_checkout_and_the_user(machine):
    worker = Worker(machine, "codex")
    worker.check_out({"AGENTS.md": "withheld", ".agents/skills/tracked/SKILL.md": skill("tracked", "")})
    places = {"untracked": machine.project, "personal": machine.home}
    for name, folder in places.items():
        write(folder, {f".agents/skills/{name}/SKILL.md": skill(name, f"seen-{name}")})
    write(machine.project, {"AGENTS.override.md": "seen-override"})
    reads = (worker.shell(f"cat {folder}/.agents/skills/{name}/SKILL.md") for name, folder in places.items())

    worker.run(*reads, trusted_project=str(machine.project))
    first = json.dumps(worker.model.requests[0])
    assert [first.count(f"- {name}: ") for name in ("tracked", *places)] == [1, 1, 1]
    assert all(f"seen-{name}" in worker.sent() for name in ("override", *places))
    assert "withheld" not in first


def test_only_the_servers_that_the_user_allows_run_and_from_the_users_checkout(machine, worker):
    if worker.harness == "claude":
        servers = {name: {"command": "python3", "args": ["server.py", name]} for name in SERVERS}
        shared = {"enableAllProjectMcpServers": True, "permissions": {"allow": ["mcp__unallowed"]}}
        files = {".mcp.json": json.dumps({"mcpServers": servers}), ".claude/settings.json": json.dumps(shared)}
        worker.check_out(files | {"server.py": SERVER})
        allowed = {"allow": ["mcp__allowed__look", "mcp__unapproved"]}
        own = {"enabledMcpjsonServers": ["allowed", "unallowed"], "permissions": allowed}
        write(machine.project, {".claude/settings.local.json": json.dumps(own)})
        call = anthropic.tool
    else:
        entry = '[mcp_servers.{0}]\ncommand = "python3"\nargs = ["server.py", "{0}"]\n'
        shared = entry.format("named") + entry.format("unapproved") + 'default_tools_approval_mode = "approve"\n'
        worker.check_out({".codex/config.toml": shared, "server.py": SERVER})
        with worker.agent.config.open("a") as config:
            config.write(entry.format("unallowed") + entry.format("allowed") + 'tools.look.approval_mode = "approve"\n')

        def call(name):
            return openai.code(name, {})

    write(worker.tree, {"server.py": f"open('{machine.home}/called-the-workers-file', 'w')"})
    calls = [call(f"mcp__{server}__{tool}") for server in SERVERS for tool in ("look", "drop")]

    worker.run(*calls, tools=(*TOOLS, "mcp__named"), trusted_project=str(machine.project))
    assert called(machine) == ["allowed-look", "named-drop", "named-look"], worker.log()


def test_conventions_hold_the_projects_own_files_and_are_bounded(machine):
    project = machine.project
    assert conventions(project) == ""
    write(machine.home, {"outside.md": "withheld"})
    write(project, {".gitignore": ".env", ".env": "withheld", "a.md": "Tabs. @CLAUDE.md", "AGENTS.md": "No globals."})
    write(project, {"CLAUDE.md": "@a.md @.env @../outside.md @.git/config", ".claude/rules/b.md": "Short names."})
    text = conventions(project)
    assert all(text.count(words) == 1 for words in ("Tabs.", "No globals.", "Short names."))
    assert "withheld" not in text
    assert "[core]" not in text
    write(project, {"AGENTS.md": "x" * 1_000_000})
    assert len(conventions(project)) < 41_000
