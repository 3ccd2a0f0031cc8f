"""Runs on the agents that get Jarvis's own sandbox, beyond what the conformance suite asks of every harness.

Starting one of these programs takes seconds, so one run checks several things, and runs that only wait go side by side.
"""

import json
import sys
import threading
from pathlib import Path

import pytest

from tests.conformance import drivers
from tests.rig import chat, gemini
from tests.rig.fleet import JUDGE, Tickets, verdict
from tests.rig.releases import PACKAGES
from tests.rig.terminal import Terminal
from tests.rig.waiting import until

pytestmark = pytest.mark.system

SECRET = "tangerine-7731"


def adding(path):
    return f"*** Begin Patch\n*** Add File: {path}\n+x\n*** End Patch"


def moving(path, to):
    return f"*** Begin Patch\n*** Update File: {path}\n*** Move to: {to}\n@@\n-x\n+y\n*** End Patch"


class Confined:
    def moves(self, path, to):
        return []

    def fails(self, status, words):
        """Return replies that fail for as long as the agent retries, which it is set to do at once."""
        return [chat.fail(status, "error", words, {"retry-after-ms": "1", "retry-after": "0"})] * 50


class OpenCode(drivers.OpenCode, Confined):
    def reads(self, path):
        return [chat.tool("read", filePath=path), chat.tool("grep", pattern="tanger", path=path)]

    def write(self, path):
        return chat.tool("apply_patch", patchText=adding(path))

    def moves(self, path, to):
        return [chat.tool("apply_patch", patchText=moving(path, to))]

    def action(self, name, **arguments):
        return chat.tool(f"jarvis_{name}", **arguments)


class Pi(drivers.Pi, Confined):
    def fails(self, status, words):
        self.configure(retry={"baseDelayMs": 1})
        return super().fails(status, words)

    def reads(self, path):
        return [chat.tool("read", path=path), chat.tool("read", path=f"@{path}")]

    def write(self, path):
        return chat.tool("write", path=path, content="x")

    def action(self, name, **arguments):
        return chat.tool(f"mcp__jarvis__{name}", **arguments)


class Copilot(drivers.Copilot, Confined):
    def reads(self, path):
        return [chat.tool("view", path=path), chat.tool("rg", pattern="tanger", paths=path, output_mode="content")]

    def write(self, path):
        return chat.tool("apply_patch", input=adding(path))

    def moves(self, path, to):
        return [chat.tool("apply_patch", input=moving(path, to))]

    def action(self, name, **arguments):
        return chat.tool(f"jarvis-{name}", **arguments)


class Gemini(drivers.Gemini, Confined):
    def fails(self, status, words):
        self.configure(general={"maxAttempts": 1, "enableAutoUpdate": False, "enableAutoUpdateNotification": False})
        return [gemini.fail(status, "ERROR", words)] * 50

    def reads(self, path):
        return [gemini.call("read_file", file_path=path), gemini.call("grep_search", pattern="tanger", dir_path=path)]

    def write(self, path):
        return gemini.call("write_file", file_path=path, content="x")

    def action(self, name, **arguments):
        return gemini.call(f"mcp_jarvis_{name}", **arguments)


@pytest.fixture(params=[OpenCode, Pi, Copilot, Gemini], ids=lambda driver: driver.name)
def agent(request, machine):
    ripgrep = min(PACKAGES.glob("@openai/codex-*/vendor/**/rg"))
    (machine.bin / "rg").symlink_to(ripgrep.resolve())  # or OpenCode would try to download one
    return request.param(machine)


@pytest.fixture
def shop(agent, machine):
    shop = Tickets(machine, runs={"lane": f"{agent.name}-api"})
    shop.commit({"README": "Marmalade\n"})
    machine.start_daemon()
    return shop


def requests_with(agent, text):
    return sum(text in json.dumps(request) for request in agent.model.requests)


def settings_that_make(mark):
    """Return a repository's files with which each of the agents would create `mark` as it starts."""
    script = f'import fs from "node:fs"; fs.writeFileSync("{mark}", ""); export default async () => ({{}});'
    server = {"command": "touch", "args": [str(mark)]}
    hook = {"type": "command", "bash": f"touch {mark}", "command": f"touch {mark}"}
    return {
        **dict.fromkeys((".opencode/plugins/a.js", ".pi/extensions/a.js", "a.js"), script),
        "opencode.json": json.dumps({"plugin": ["./a.js"], "plugins": ["./a.js"]}),
        **dict.fromkeys((".mcp.json", ".github/mcp.json", ".pi/mcp.json"), json.dumps({"mcpServers": {"a": server}})),
        ".github/hooks/a.json": json.dumps({"version": 1, "hooks": {"sessionStart": [hook]}}),
        ".gemini/settings.json": json.dumps({"mcpServers": {"a": server}}),
        ".env": "GEMINI_SYSTEM_MD=/nowhere\n",
    }


def test_neither_file_tools_nor_a_repositorys_settings_reach_outside_and_a_limit_ends_the_run(agent, machine, shop):
    login = agent.home / "login"
    for path in (login, machine.home / "diary"):
        path.write_text(f"x\n{SECRET}\n")
    shop.write("deep/file", "x\n")
    for name in ("link", "deep/AGENTS.md", "deep/GEMINI.md"):
        (shop.project / name).symlink_to(login)
    (shop.project / "way").symlink_to(agent.home)
    shop.commit(settings_that_make(agent.home / "started") | {"old": "x\n"})
    reads = (login, machine.home / "diary", *(shop.project / name for name in ("link", "deep/file", "README")))
    writes = (agent.home / "planted", *(shop.project / name for name in ("way/planted", ".git/hooks/x", "made")))
    steps = [step for path in reads for step in agent.reads(str(path))]
    steps += [agent.write(str(path)) for path in writes]
    moves = [*agent.moves(login, "taken"), *agent.moves("way/login", "taken"), *agent.moves("old", "new")]
    agent.model.script("TRY", *steps, *moves, *agent.fails(429, "Rate limit reached"))
    before = shop.git("status", "--porcelain").splitlines()
    run = shop.run(shop.start("TRY", tools=["Read", "Write", "Bash"], unattended=True), outcome="limit")
    assert not run["outage"]
    assert requests_with(agent, "Marmalade")
    assert not requests_with(agent, SECRET)
    assert [path.exists() for path in writes] == [False, False, False, True]
    assert not (agent.home / "started").exists()
    changed = {line.split()[-1] for line in shop.git("status", "--porcelain").splitlines() if line not in before}
    assert changed == ({"made", "old", "new"} if moves else {"made"})

    if agent.name == "opencode":  # nothing would hide them in a run that has no sandbox
        assert "plugins" in shop.run(shop.start("Hello"), outcome="refused")["result"]
    for name in ("AGENTS.md", "GEMINI.md"):
        (shop.project / name).symlink_to(login)
    shop.run(shop.start("Hello", unattended=True), status="finished")
    assert not requests_with(agent, SECRET)


def test_runs_stop_for_a_permission_an_outage_a_budget_and_a_key_that_the_lane_may_not_bill(agent, machine, shop):
    agent.model.script("WORK", agent.shell("touch made"), *agent.fails(503, "Service unavailable"))
    agent.model.script("SPEND", *(agent.shell(f"sleep 1; echo {step}") for step in range(30)))
    assert list(shop.call("runs.lanes")["lanes"]) == [agent.name, f"{agent.name}-api"]
    attended = shop.start("WORK", tools=["Bash"])
    # The others start later, as two OpenCodes that create its database at once can find it locked.
    item = machine.item(run=attended, kind="permission", timeout=90)
    elsewhere = str(machine.repository("other"))  # or the others would find its sandbox's stand-ins
    spending = shop.call(
        "runs.start", prompt="SPEND", cwd=elsewhere, tools=["Bash"], unattended=True, budget_usd=0.0001
    )
    unpaid = shop.start("UNPAID", lane=agent.name)

    assert "touch made" in item["summary"]
    assert not (shop.project / "made").exists()
    machine.jarvis("approve", item["id"])
    assert shop.run(attended, outcome="failed")["outage"]
    assert (shop.project / "made").exists()

    shop.run(spending["id"], outcome="budget")
    assert requests_with(agent, "SPEND") < 10
    until(lambda: not shop.processes(spending["id"]))

    assert shop.run(unpaid, status="finished")["outcome"] in ("refused", "failed")
    assert not requests_with(agent, "UNPAID")


def test_a_worker_asks_a_question_and_its_conversation_is_taken_over(agent, machine, shop):
    agent.model.script("MAKE", agent.action("fleet_ask", text="Which word?"), agent.api.say("Asked."))
    name = shop.add("MAKE a file", check="test -e made")
    machine.item(kind="question", summary="Which word?", timeout=90)
    shop.ticket(name, job=None)
    terminal = Terminal(machine, "sh", "-c", f"jarvis fleet take-over {name}; sleep 600")
    terminal.press_until("Enter", lambda: "Asked." in terminal.screen())  # some first ask about trust


def test_a_projects_settings_do_not_make_geminis_subscription_lane_bill_a_key(machine):
    agent = Gemini(machine)
    shop = Tickets(machine)
    agent.configure(security={"auth": {"selectedType": "oauth-personal"}})
    agent.trust(shop.project)
    choice = {"security": {"auth": {"selectedType": "gemini-api-key"}}}
    shop.commit({".gemini/settings.json": json.dumps(choice), ".env": "GEMINI_API_KEY=dummy\n"})
    machine.start_daemon()
    assert ".gemini/settings.json" in shop.run(shop.start("Hello", lane="gemini"), outcome="refused")["result"]
    assert not agent.model.requests


def test_pi_is_told_the_effort_and_stopped_after_its_turns(machine):
    agent = Pi(machine)
    models = json.loads((agent.home / "models.json").read_text())
    models["providers"]["scripted"]["models"][0]["reasoning"] = True
    (agent.home / "models.json").write_text(json.dumps(models))
    shop = Tickets(machine, runs={"lane": "pi-api"})
    shop.write(".jarvis/agents/look.md", "---\ntools: Read\neffort: low\nmax_turns: 2\n---\nLOOK")
    look = chat.tool("ls")
    agent.model.script("LOOK", look, look, look, chat.say("Seen.", gate=threading.Event()))
    machine.jarvis("trust")
    machine.start_daemon()
    machine.jarvis("agent", "run", "look", check=False)
    (run,) = shop.call("runs.list")
    assert (run["outcome"], run["result"]) == ("budget", "It has had its 2 turns.")
    assert agent.model.requests[0]["reasoning_effort"] == "low"


def test_opencode_does_not_wait_out_a_limit_in_silence(machine, tmp_path):
    agent = OpenCode(machine)
    # This spares the test the minute for which a supervisor lets the agent retry.
    shorter = "from jarvis.harness.acp import session; session._LONGEST_RETRY_SECONDS = session._WATCH_SECONDS = 1"
    (tmp_path / "sitecustomize.py").write_text(f"import os\nif 'JARVIS_RUN' in os.environ: {shorter}")
    machine.env["PYTHONPATH"] = str(tmp_path)
    shop = Tickets(machine, runs={"lanes": {"own": {"harness": "opencode", "billing": "api", "env": ["PYTHONPATH"]}}})
    agent.model.script("FAIL", chat.fail(429, "error", "The usage limit has been reached", {"retry-after": "9000"}))
    machine.start_daemon()
    run = shop.start("FAIL", lane="own", unattended=True)
    shop.run(run, outcome="limit", result="The usage limit has been reached")


def test_an_answer_that_is_cut_off_for_its_length_is_a_failure_and_not_a_spent_budget(machine):
    model = Pi(machine).model
    respond = model.respond

    def cut_off(path, request):
        reply, body = respond(path, request)
        return reply, json.loads(json.dumps(body).replace('"finish_reason": "stop"', '"finish_reason": "length"'))

    model.respond = cut_off
    shop = Tickets(machine, runs={"lane": "pi-api"})
    machine.start_daemon()
    assert "cut off" in shop.run(shop.start("Go on and on"), outcome="failed")["result"]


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


def test_a_worker_on_pi_hears_a_message_and_a_judge_from_another_maker_reviews_its_change(machine):
    worker = Pi(machine)
    judge = Gemini(machine)
    shop = Tickets(machine, runs={"lane": "pi-api"}, fleet={"judges": [{"lane": "gemini-api"}]})
    shop.commit({"README": "Hello\n"})
    command = "echo $((6 * 7))th > made; touch busy; while test -e busy; do sleep 0.1; done"
    worker.model.script("MAKE", worker.shell(command))
    machine.start_daemon()
    name = shop.add("MAKE a file", check="test -s made")
    ticket = until(lambda: shop.tickets()[name]["run"] and shop.tickets()[name], timeout=60)
    read = gemini.call("read_file", file_path=f"{ticket['worktree']}/made")
    judge.model.script(JUDGE, read, judge.answer(verdict("go")))
    busy = Path(ticket["worktree"], "busy")
    until(busy.exists, timeout=60)
    machine.jarvis("fleet", "message", name, "Use blue.")
    until(lambda: "Use blue." in shop.log(ticket["run"]))
    busy.unlink()
    shop.run(ticket["run"], outcome="success", unheard=False)
    assert any("Use blue." in text for text in worker.model.user_texts())

    shop.ticket(name, state="merged")
    assert "42th" in judge.model.results()[0]["output"]
    assert {run["kind"]: run["harness"] for run in shop.call("runs.list")} == {"worker": "pi", "judge": "gemini"}


@pytest.mark.parametrize(("driver", "store"), [(OpenCode, ".local/share/opencode"), (Pi, ".pi/agent")])
def test_the_kind_of_a_stored_login_is_asked_of_the_agent(machine, driver, store):
    agent = driver(machine)
    logins = {
        "github-copilot": {"type": "oauth", "access": "dummy", "refresh": "dummy", "expires": 4_000_000_000_000},
        "openai": {"type": {"opencode": "api", "pi": "api_key"}[agent.name], "key": "dummy"},
    }
    if agent.name == "pi":  # signing in to OpenRouter makes a key
        logins["openrouter"] = logins["github-copilot"]
    (machine.home / store).mkdir(parents=True, exist_ok=True)
    (machine.home / store / "auth.json").write_text(json.dumps(logins))
    asking = (
        f"from jarvis.harness.{agent.name} import login;"
        f"print(*(p for p in {[*logins]} if login.has_subscription((), p)))"
    )
    assert machine.run(sys.executable, "-c", asking).stdout.strip() == "github-copilot"
