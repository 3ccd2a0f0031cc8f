import json
import time
from datetime import UTC, datetime, timedelta
from itertools import takewhile

import pytest

from jarvis.harness.providers import limit_in
from tests.rig import anthropic, openai
from tests.rig.agents import claude_binary
from tests.rig.fleet import JUDGE, Fleet, verdict
from tests.rig.model_server import Reply
from tests.rig.waiting import stays, until

NOON = datetime(2027, 1, 6, 12, tzinfo=UTC).timestamp()  # a Wednesday


@pytest.mark.parametrize(
    ("error", "window", "hours"),
    [
        ("[1308][Usage limit reached for 5 hour. Your limit will reset at 2027-01-06 22:00:00]", "five_hour", 2),
        ("已达到 5 小时的使用上限。您的限额将在 2027-01-06 23:00:00 重置。", "five_hour", 3),
        ("Usage limit reached for the past 5 hours. Resets at 2027-01-06T13:00:00Z", "five_hour", 1),
        ("Weekly/Monthly Limit Exhausted. Your limit will reset at 2027-01-26 20:00:00", "seven_day", 480),
        ("Usage limit reached for 5 hour. Your limit will reset at 2027-01-09 22:00:00", "five_hour", None),
        ("Usage limit reached for 5 hour. Your limit will reset at 2027-13-45 22:00:00", "five_hour", None),
        ("hour allocated quota exceeded.", "five_hour", None),
        ("week allocated quota exceeded.", "seven_day", 100),
        ("month allocated quota exceeded.", "seven_day", None),
    ],
)
def test_a_providers_limit_names_its_window_and_reset(error, window, hours):
    assert limit_in(f"API Error: 429 {error}", NOON) == (window, hours and NOON + hours * 3600)


@pytest.mark.parametrize(
    "error",
    ["Rate limit reached for requests", "concurrency allocated quota exceeded", "usage allocated quota exceeded"],
)
def test_throttling_is_no_limit(error):
    assert limit_in(error, NOON) is None


def glm_limit(resets_at):
    china = datetime.fromtimestamp(resets_at, UTC) + timedelta(hours=8)
    words = f"Usage limit reached for 5 hour. Your limit will reset at {china:%Y-%m-%d %H:%M:%S}"
    return Reply({"error": {"code": "1308", "message": words}}, 429)


def provider_for(machine, server, harness="claude"):
    machine.on_close.callback(server.close)
    machine.env["GLM_KEY"] = "glm-key"
    url = server.url + "/v1" * (harness == "codex")
    return {"harness": harness, "model": "glm-5", "base_url": url, "key_env": "GLM_KEY", "bank": "glm"}


def used(machine):
    return {(each["harness"], each["window"]): each["used_percent"] for each in machine.json("quota")}


@pytest.mark.system
def test_a_providers_limit_holds_its_bank_and_not_the_subscription(machine):
    lane = provider_for(machine, glm := anthropic.Anthropic())
    fleet = Fleet(machine, runs={"lanes": {"glm": lane, "air": lane, "keyless": lane | {"key_env": "UNSET"}}})
    own = {"ANTHROPIC_BASE_URL": fleet.claude.model.url, "ANTHROPIC_API_KEY": "users-own"}
    fleet.claude.settings.write_text(json.dumps({"env": own, "apiKeyHelper": "echo helped"}))
    glm.script("OPENER", glm_limit(resets_at := int(time.time()) + 7200))
    glm.script("BUSY", Reply({"error": {"code": "1302", "message": "Rate limit reached for requests"}}, 429))
    glm.script("SEQUEL", anthropic.shell("touch second"), anthropic.say("Done."))
    glm.script(JUDGE, anthropic.tool("StructuredOutput", **verdict("go")))
    fleet.worker("HOMELY", "touch own")
    machine.start_daemon()
    assert "key_env" in machine.refused("run", "BUSY", "--lane", "keyless")
    fleet.run(fleet.start("BUSY", lane="glm"), outcome="failed")
    assert used(machine) == {}

    fleet.ticket(fleet.add("OPENER", lane="glm"), state="queued", round=1, reason="limit")
    [gauge] = machine.json("quota")
    assert (gauge["harness"], gauge["window"], gauge["used_percent"]) == ("glm", "five_hour", 100)
    assert datetime.fromisoformat(gauge["resets_at"]).timestamp() == resets_at
    machine.stop_daemon(kill=True)
    machine.start_daemon()
    fleet.claude.settings.write_text("{}")
    second = fleet.add("SEQUEL", lane="air")
    fleet.ticket(fleet.add("HOMELY"), state="merged")
    fleet.ticket(second, jobs=0, reason="The quota account glm is at its limit until")

    machine.jarvis("quota", "--bank", "glm", "--used", "3")
    fleet.ticket(second, state="merged")
    assert glm.credentials == {"Bearer glm-key", "glm-key"}
    assert {request["model"] for request in glm.requests} == {"glm-5"}
    assert "Bearer glm-key" not in fleet.claude.model.credentials


@pytest.mark.system
def test_a_shift_keeps_a_banks_reserve_apart_from_the_subscriptions(machine):
    lane = provider_for(machine, glm := anthropic.Anthropic())
    fleet = Fleet(machine, runs={"lanes": {"glm": lane}})
    fleet.claude.model.headers = anthropic.limit_headers(int(time.time()) + 7200, 0.95)
    glm.script("WORK", anthropic.shell("touch made"), anthropic.say("Done."))
    glm.script(JUDGE, anthropic.tool("StructuredOutput", **verdict("go")))
    machine.start_daemon()
    machine.jarvis("run", "Hello")
    assert "There are: glm" in machine.refused("quota", "--bank", "gml", "--used", "1")
    assert "needs --bank" in machine.refused("quota", "--used", "1")
    assert "needs --bank" in machine.refused("quota", "--bank", "glm", "--used", "nan")
    assert "that late" in machine.refused("quota", "--bank", "glm", "--used", "1", "--resets", "30h")
    machine.jarvis("quota", "--bank", "glm", "--used", "85", "--resets", "1h")
    machine.jarvis("fleet", "stop")
    name = fleet.add("WORK")
    assert "The lane glm keeps its five-hour reserve" in machine.jarvis("shift", "--lane", "glm").stdout
    stays(lambda: not glm.requests)

    machine.jarvis("quota", "--bank", "glm", "--used", "10", "--resets", "1h")
    assert fleet.ticket(name, state="merged", lane="glm")["go"]["judge"] == "glm glm-5"
    assert "$0.00" not in machine.jarvis("fleet", "list").stdout
    assert used(machine) == {("claude", "five_hour"): 95, ("claude", "seven_day"): 10, ("glm", "five_hour"): 10}
    assert "The quota account glm, five-hour window: 90% left" in machine.jarvis("fleet", "report").stdout


@pytest.mark.system
def test_codex_on_another_provider_files_its_quota_in_the_bank(machine):
    lane = provider_for(machine, glm := openai.OpenAI(), "codex")
    fleet = Fleet(machine, runs={"lanes": {"glm": lane}})
    glm.headers = openai.limit_headers(resets_at := int(time.time()) + 7200, 40.0)
    glm.script("LIMITED", *[glm_limit(resets_at)] * 10)
    machine.start_daemon()
    machine.jarvis("run", "Hello", "--lane", "glm")
    assert used(machine) == {("glm", "five_hour"): 40, ("glm", "seven_day"): 31}
    assert (glm.credentials, fleet.codex.model.requests) == ({"Bearer glm-key"}, [])
    glm.headers = {}
    fleet.run(fleet.start("LIMITED", lane="glm"), outcome="limit")
    until(lambda: used(machine)["glm", "five_hour"] == 100)


@pytest.mark.system
@pytest.mark.parametrize(("billing", "old"), [("subscription", False), ("api", False), ("api", True)])
def test_a_provider_gets_none_of_the_logins_that_claude_has_stored(machine, billing, old):
    lane = provider_for(machine, glm := anthropic.Anthropic())
    Fleet(machine, runs={"lanes": {"glm": lane | {"billing": billing, "command": [str(claude_binary(old=old))]}}})
    login = {"accessToken": "sk-ant-oat01-stored", "expiresAt": 4e12, "scopes": ["user:inference"]}
    (machine.home / ".claude/.credentials.json").write_text(json.dumps({"claudeAiOauth": login}))
    state = machine.home / ".claude.json"
    state.write_text(json.dumps(json.loads(state.read_text()) | {"primaryApiKey": "sk-ant-api03-stored"}))
    machine.start_daemon()
    machine.jarvis("run", "Hello", "--lane", "glm")
    assert {each.removeprefix("Bearer ") for each in glm.credentials} == {"glm-key"}


@pytest.mark.system
def test_a_wrapper_lane_with_a_bank_leaves_the_account_alone(machine):
    url = provider_for(machine, relay := anthropic.Anthropic())["base_url"]
    lane = {"harness": "claude", "command": ["env", f"ANTHROPIC_BASE_URL={url}", "claude"], "bank": "relay"}
    fleet = Fleet(machine, runs={"lanes": {"relay": lane}})
    relay.script("LIMITED", anthropic.usage_limit(int(time.time()) + 7200))
    machine.start_daemon()
    fleet.run(fleet.start("LIMITED", lane="relay"), outcome="limit")
    assert {harness for harness, _ in used(machine)} == {"relay"}
    assert used(machine)["relay", "five_hour"] == 100


@pytest.mark.system
def test_another_makers_model_never_costs_what_claude_would(machine):
    lane = provider_for(machine, anthropic.Anthropic())
    fleet = Fleet(machine, runs={"lanes": {"glm": lane}, "budget_usd": 0.00001})
    machine.start_daemon()
    run = fleet.run(fleet.start("Hello", lane="glm"), outcome="success")
    assert (run["cost_usd"], run["unpriced"]) == (None, True)

    machine.jarvis("settings", "runs.budget_usd", "10")
    price = {"input": 1, "output": 3, "cache_read": 0.1, "cache_write_5m": 1, "cache_write_1h": 1}
    (machine.state.root / "prices.json").write_text(json.dumps({"glm-5": price}))
    run = fleet.run(fleet.start("Hello", lane="glm"), outcome="success")
    assert run["cost_usd"] == pytest.approx(machine.json("usage", "--session", run["session"])["total"]["cost_usd"])


@pytest.mark.system
def test_a_biggest_spender_drew_on_that_very_quota(machine):
    lane = provider_for(machine, anthropic.Anthropic()) | {"model": "claude-opus-4-6"}
    fleet = Fleet(machine, runs={"lanes": {"glm": lane}})
    fleet.claude.model.headers = anthropic.limit_headers(int(time.time()) + 7200, 0.5)
    machine.start_daemon()
    own = fleet.run(fleet.start("Hello", model="haiku"), outcome="success")["session"]
    banked = fleet.run(fleet.start("Hello", lane="glm"), outcome="success")["session"]
    machine.jarvis("quota", "--bank", "glm", "--used", "5", "--resets", "1h")
    for gauges in (machine.json("quota"), fleet.call("quota.list")):
        found = {(each["harness"], *map(each["biggest_spender"].get, ("session", "share"))) for each in gauges}
        assert found == {("claude", own, 1), ("glm", banked, 1)}


@pytest.mark.system
def test_only_the_user_records_a_reading_and_each_window_raises_its_alert(machine):
    lanes = {"glm": {"harness": "claude", "bank": "glm"}, "odd": {"harness": "claude", "bank": "Claude"}}
    fleet = Fleet(machine, runs={"lanes": lanes})
    assert "not a harness's" in machine.refused("quota", "--bank", "Claude", "--used", "1")
    assert "only with --bank" in machine.refused("quota", "--record", "--bank", "glm", "--used", "1")
    assert "42%*" in machine.jarvis("quota", "--bank", "glm", "--used", "42").stdout
    assert machine.json("quota")[0]["basis"]["used_percent"] == "recorded"

    machine.start_daemon()
    events = machine.client.events()
    next(events)
    for percent in ("90", "91", "5", "85", "100"):
        machine.jarvis("quota", "--bank", "glm", "--used", percent)
    alerts = (event["threshold"] for _, event in events if event["type"] == "quota.threshold")
    assert list(takewhile(lambda threshold: threshold < 100, alerts)) == [80, 80]

    wrapper = ["sh", "-c", "jarvis quota --bank glm --used 0"]
    machine.jarvis("settings", "runs.lanes", json.dumps(lanes | {"sly": {"harness": "claude", "command": wrapper}}))
    assert "may only read" in fleet.run(fleet.start("Hello", lane="sly"), outcome="failed")["result"]
    assert used(machine) == {("glm", "five_hour"): 100}


@pytest.mark.system
def test_a_provider_gets_none_of_the_keys_that_codex_has(machine):
    lane = provider_for(machine, glm := openai.OpenAI(), "codex")
    fleet = Fleet(machine, runs={"lanes": {"glm": lane | {"billing": "api"}}})
    (fleet.codex.home / "auth.json").write_text(json.dumps({"OPENAI_API_KEY": "sk-stored"}))
    machine.env |= {"OPENAI_API_KEY": "sk-exported", "CODEX_API_KEY": "sk-exported"}
    machine.start_daemon()
    run = fleet.run(fleet.start("Hello", lane="glm"), outcome="success")
    assert (glm.credentials, run["cost_usd"], run["unpriced"]) == ({"Bearer glm-key"}, None, True)
