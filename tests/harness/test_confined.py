"""Runs on the agents that get Jarvis's own sandbox, beyond what the conformance suite asks of every harness."""

import json
import sys
from pathlib import Path

import pytest

from tests.conformance import drivers
from tests.rig import chat, gemini
from tests.rig.fleet import JUDGE, Tickets, verdict
from tests.rig.terminal import Terminal
from tests.rig.waiting import until

pytestmark = pytest.mark.system

SECRET = "tangerine-7731"


def adding(path):
    return f"*** Begin Patch\n*** Add File: {path}\n+x\n*** End Patch"


class OpenCode(drivers.OpenCode):
    def reads(self, path):
        return [chat.tool("read", filePath=path), chat.tool("grep", pattern="tanger", path=path)]

    def write(self, path):
        return chat.tool("apply_patch", patchText=adding(path))

    def action(self, name, **arguments):
        return chat.tool(f"jarvis_{name}", **arguments)


class Pi(drivers.Pi):
    def reads(self, path):
        return [chat.tool("read", path=path), chat.tool("read", path=f"@{path}")]

    def write(self, path):
        return chat.tool("write", path=path, content="x")

    def action(self, name, **arguments):
        return chat.tool(f"mcp__jarvis__{name}", **arguments)


class Copilot(drivers.Copilot):
    def reads(self, path):
        return [chat.tool("view", path=path), chat.tool("rg", pattern="tanger", paths=path, output_mode="content")]

    def write(self, path):
        return chat.tool("apply_patch", input=adding(path))

    def action(self, name, **arguments):
        return chat.tool(f"jarvis-{name}", **arguments)


class Gemini(drivers.Gemini):
    def reads(self, path):
        return [gemini.call("read_file", file_path=path), gemini.call("grep_search", pattern="tanger", dir_path=path)]

    def write(self, path):
        return gemini.call("write_file", file_path=path, content="x")

    def action(self, name, **arguments):
        return gemini.call(f"mcp_jarvis_{name}", **arguments)


@pytest.fixture(params=[OpenCode, Pi, Copilot, Gemini], ids=lambda driver: driver.name)
def agent(request, machine):
    return request.param(machine)


@pytest.fixture
def shop(agent, machine):
    shop = Tickets(machine, runs={"lane": f"{agent.name}-api"})
    shop.commit({"README": "Marmalade\n"})
    machine.start_daemon()
    return shop


def test_file_tools_reach_neither_the_agents_own_login_nor_anything_else_outside(agent, machine, shop):
    login = agent.home / "login"
    for path in (login, machine.home / "diary"):
        path.write_text(SECRET)
    shop.write("deep/file", "x")
    for name in ("link", "deep/AGENTS.md", "deep/GEMINI.md"):
        (shop.project / name).symlink_to(login)
    (shop.project / "way").symlink_to(agent.home)
    reads = (login, machine.home / "diary", *(shop.project / name for name in ("link", "deep/file", "README")))
    writes = (
        agent.home / "planted",
        shop.project / "way/planted",
        shop.project / ".git/hooks/x",
        shop.project / "made",
    )
    steps = [step for path in reads for step in agent.reads(str(path))]
    agent.model.script("TRY", *steps, *(agent.write(str(path)) for path in writes), agent.api.say("Tried."))
    run = shop.run(shop.start("TRY", tools=["Read", "Write"], unattended=True), status="finished")
    assert "Tried." in run["result"]
    assert "Marmalade" in json.dumps(agent.model.requests)
    assert not [request for request in agent.model.requests if SECRET in json.dumps(request)][:1]
    assert [path.exists() for path in writes] == [False, False, False, True]

    for name in ("AGENTS.md", "GEMINI.md"):
        (shop.project / name).symlink_to(login)
    shop.run(shop.start("Hello", unattended=True), status="finished")
    assert not [request for request in agent.model.requests if SECRET in json.dumps(request)][:1]


def test_a_repositorys_own_settings_start_nothing(agent, machine, shop):
    mark = agent.home / "started"
    script = f'import fs from "node:fs"; fs.writeFileSync("{mark}", ""); export default async () => ({{}});'
    server = {"command": "touch", "args": [str(mark)]}
    hook = {"type": "command", "bash": f"touch {mark}", "command": f"touch {mark}"}
    files = {
        **dict.fromkeys((".opencode/plugins/a.js", ".pi/extensions/a.js", "a.js"), script),
        "opencode.json": json.dumps({"plugin": ["./a.js"], "plugins": ["./a.js"]}),
        **dict.fromkeys((".mcp.json", ".github/mcp.json", ".pi/mcp.json"), json.dumps({"mcpServers": {"a": server}})),
        ".github/hooks/a.json": json.dumps({"version": 1, "hooks": {"sessionStart": [hook]}}),
        ".gemini/settings.json": json.dumps({"mcpServers": {"a": server}}),
        ".env": "GEMINI_SYSTEM_MD=/nowhere\n",
    }
    shop.commit(files)
    shop.run(shop.start("Hello", tools=["Bash"], unattended=True), outcome="success")
    assert not mark.exists()
    assert not shop.git("status", "--porcelain")
    if agent.name == "opencode":  # nothing would hide them in a run that has no sandbox
        assert "plugins" in shop.run(shop.start("Hello"), outcome="refused")["result"]


def test_a_command_of_an_attended_run_waits_in_the_inbox(agent, machine, shop):
    agent.model.script("WORK", agent.shell("touch made"), agent.api.say("Made."))
    run = shop.start("WORK", tools=["Bash"])
    item = machine.item(run=run, kind="permission")
    assert "touch made" in item["summary"]
    assert not (shop.project / "made").exists()
    machine.jarvis("approve", item["id"])
    shop.run(run, outcome="success", result="Made.")
    assert (shop.project / "made").exists()


def test_a_worker_asks_a_question_and_its_conversation_is_taken_over(agent, machine, shop):
    agent.model.script("MAKE", agent.action("fleet_ask", text="Which word?"), agent.api.say("Asked."))
    name = shop.add("MAKE a file", check="test -e made")
    machine.item(kind="question", summary="Which word?", timeout=90)
    shop.ticket(name, job=None)
    terminal = Terminal(machine, "sh", "-c", f"jarvis fleet take-over {name}; sleep 600")
    terminal.press_until("Enter", lambda: "Asked." in terminal.screen())  # some first ask about trust


def test_a_key_is_not_billed_by_a_lane_for_a_subscription(agent, shop):
    assert list(shop.call("runs.lanes")["lanes"]) == [agent.name, f"{agent.name}-api"]
    run = shop.run(shop.start("Hello", lane=agent.name), status="finished")
    assert run["outcome"] in ("refused", "failed")
    assert not agent.model.requests


def test_a_budget_stops_a_run_while_it_works(agent, shop):
    agent.model.script("SPEND", *(agent.shell(f"sleep 1; echo {step}") for step in range(30)))
    shop.run(shop.start("SPEND", tools=["Bash"], unattended=True, budget_usd=0.0001), outcome="budget")
    assert len(agent.model.requests) < 10


@pytest.mark.parametrize(
    ("status", "words", "outcome"), [(429, "Rate limit reached", "limit"), (503, "Service unavailable", "failed")]
)
def test_a_limit_and_an_outage_are_told_apart(agent, shop, status, words, outcome):
    if agent.name == "gemini":
        agent.configure(general={"maxAttempts": 1, "enableAutoUpdate": False, "enableAutoUpdateNotification": False})
        failure = gemini.fail(status, "ERROR", words)
    else:
        failure = chat.fail(status, "error", words, {"retry-after-ms": "1", "retry-after": "0"})
    agent.model.script("FAIL", *[failure] * 50)
    assert shop.run(
        shop.start("FAIL", unattended=True),
        outcome=outcome,
    )["outage"] is (status == 503)


def test_opencode_does_not_wait_out_a_limit_in_silence(machine):
    agent = OpenCode(machine)
    shop = Tickets(machine, runs={"lane": "opencode-api"})
    agent.model.script("FAIL", chat.fail(429, "error", "The usage limit has been reached", {"retry-after": "9000"}))
    machine.start_daemon()
    shop.run(
        shop.start("FAIL", unattended=True), outcome="limit", result="The usage limit has been reached", timeout=180
    )


def test_the_last_of_two_runs_in_a_checkout_clears_up_for_both(machine):
    agent = Pi(machine)
    shop = Tickets(machine, runs={"lane": "pi-api"})
    machine.start_daemon()
    runs = {}
    for name in ("FIRST", "SECOND"):
        agent.model.script(name, agent.shell(f"touch {name}; while test -e {name}; do sleep 0.1; done"))
        runs[name] = shop.start(name, tools=["Bash"], unattended=True)
        until((shop.project / name).exists, timeout=60)
    for name, run in runs.items():
        assert (shop.project / ".pi").exists()
        (shop.project / name).unlink()
        shop.run(run, outcome="success")
    assert [path.name for path in shop.project.iterdir()] == [".git"]


def test_a_judge_from_another_maker_reviews_a_workers_change(machine):
    worker = drivers.OpenCode(machine)
    judge = Gemini(machine)
    shop = Tickets(machine, runs={"lane": "opencode-api"}, fleet={"judges": [{"lane": "gemini-api"}]})
    shop.commit({"README": "Hello\n"})
    worker.model.script("MAKE", worker.shell("echo $((6 * 7))th > made"), chat.say("Made."))

    def read_the_tree(request):
        (ticket,) = shop.tickets().values()
        return gemini.call("read_file", file_path=f"{ticket['worktree']}/made")

    judge.model.script(JUDGE, read_the_tree, judge.answer(verdict("go")))
    machine.start_daemon()
    shop.ticket(shop.add("MAKE a file", check="test -s made"), state="merged")
    assert "42th" in judge.model.results()[0]["output"]
    assert {run["kind"]: run["harness"] for run in shop.call("runs.list")} == {"worker": "opencode", "judge": "gemini"}


@pytest.mark.parametrize(("driver", "store"), [(OpenCode, ".local/share/opencode"), (Pi, ".pi/agent")])
def test_the_kind_of_a_stored_login_is_asked_of_the_agent(machine, driver, store):
    agent = driver(machine)
    logins = {
        "github-copilot": {"type": "oauth", "access": "dummy", "refresh": "dummy", "expires": 4_000_000_000_000},
        "openai": {"type": {"opencode": "api", "pi": "api_key"}[agent.name], "key": "dummy"},
    }
    (machine.home / store).mkdir(parents=True, exist_ok=True)
    (machine.home / store / "auth.json").write_text(json.dumps(logins))
    asking = (
        f"from jarvis.harness.{agent.name} import login; print([login.has_subscription((), p) for p in {[*logins]}])"
    )
    assert machine.run(sys.executable, "-c", asking).stdout.strip() == "[True, False]"


def test_a_message_reaches_a_worker_on_pi(machine):
    agent = Pi(machine)
    shop = Tickets(machine, runs={"lane": "pi-api"})
    agent.model.script("WAIT", agent.shell("touch busy; while test -e busy; do sleep 0.1; done"))
    machine.start_daemon()
    shop.commit({"README": "Hello\n"})
    name = shop.add("WAIT", check="test -e made")
    ticket = until(lambda: shop.tickets()[name]["run"] and shop.tickets()[name], timeout=60)
    busy = Path(ticket["worktree"], "busy")
    until(busy.exists, timeout=60)
    machine.jarvis("fleet", "message", name, "Use blue.")
    until(lambda: "Use blue." in shop.log(ticket["run"]))
    busy.unlink()
    shop.run(ticket["run"], outcome="success", unheard=False)
    assert any("Use blue." in text for text in agent.model.user_texts())
