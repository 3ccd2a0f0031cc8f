"""Claude Code as a company sets it up: with managed settings, a cloud provider, a gateway or a proxy."""

import json
import shlex
import sys

import psutil
import pytest

from jarvis.harness.claude import managed
from tests.rig import anthropic
from tests.rig.agents import Claude
from tests.rig.model_server import Reply
from tests.rig.runs import Workshop
from tests.rig.terminal import Terminal

CLOUDS = {
    "VERTEX": {"ANTHROPIC_VERTEX_PROJECT_ID": "p", "CLOUD_ML_REGION": "eu"},
    "BEDROCK": {"AWS_REGION": "us-east-1", "AWS_ACCESS_KEY_ID": "a", "AWS_SECRET_ACCESS_KEY": "b"},
}


class Cloud(anthropic.Anthropic):
    """Serves Vertex's streams, and the plain requests that Claude Code falls back to on Bedrock."""

    def respond(self, path, request):
        if path.endswith((":streamRawPredict", "/invoke")):
            return super().respond("/v1/messages", {"model": "claude-sonnet-4-5"} | request)
        return Reply(None, 404), {}


def manage(machine, name, **settings):
    """Run Jarvis, and all that it starts, in a mount namespace whose /etc holds these managed settings."""
    layer = machine.root / "etc"
    file = layer / "claude-code" / name
    file.parent.mkdir(parents=True)
    file.write_text(json.dumps(settings))
    inside = f'mount -t overlay overlay -o lowerdir={layer}:/etc /etc && exec {sys.executable} -m jarvis "$@"'
    program = machine.bin / "jarvis"
    program.unlink()
    program.write_text(f'#!/bin/sh\nexec unshare --map-root-user --mount sh -c {shlex.quote(inside)} sh "$@"\n')
    program.chmod(0o700)


def test_a_later_file_of_managed_settings_adds_to_the_variables_of_an_earlier_one(monkeypatch, tmp_path):
    files = [(tmp_path, {"env": {"ANTHROPIC_BASE_URL": "gateway", "A": "1"}}), (tmp_path, {"env": {"A": "2"}})]
    monkeypatch.setattr(managed, "_sources", lambda _: files)
    assert managed.settings()["env"] == {"ANTHROPIC_BASE_URL": "gateway", "A": "2"}


def findings(machine, **options):
    checks = json.loads(machine.jarvis("doctor", "--json", check=False, **options).stdout)
    return {check["part"]: check for check in checks if check["status"] != "ok"}


@pytest.mark.system
@pytest.mark.skipif(not psutil.LINUX, reason="it needs a mount namespace")
@pytest.mark.parametrize(
    ("setting", "file"),
    [("allowManagedHooksOnly", "managed-settings.json"), ("disableAllHooks", "managed-settings.d/10-hooks.json")],
)
def test_setup_and_doctor_name_the_managed_setting_that_turns_hooks_off(machine, claude, setting, file):
    manage(machine, file, **{setting: True})
    assert setting in machine.jarvis("setup", "--yes").stdout
    found = findings(machine)["claude hooks"]
    assert found["status"] == "broken"
    assert f"{setting} in /etc/claude-code/{file}" in found["detail"]


@pytest.mark.system
@pytest.mark.skipif(not psutil.LINUX, reason="it needs a mount namespace")
def test_a_session_whose_hooks_are_turned_off_still_shows_that_it_waits(machine, claude):
    manage(machine, "managed-settings.json", allowManagedHooksOnly=True)
    machine.watch()
    claude.model.script("WORK", anthropic.shell("touch made"))
    terminal = Terminal(machine, "jarvis", "start", "--prompt", "WORK")
    terminal.shows(claude.dialog, timeout=90)
    machine.session(status="waiting")
    assert [(item["kind"], item["choices"]) for item in machine.inbox()] == [("permission", [])]


@pytest.mark.system
@pytest.mark.skipif(not psutil.LINUX, reason="it needs a mount namespace")
def test_where_a_runs_rules_are_ignored_it_asks_for_each_tool_or_is_refused(machine):
    shop = Workshop(machine)
    manage(machine, "managed-settings.json", allowManagedPermissionRulesOnly=True)
    machine.watch()
    assert "allowManagedPermissionRulesOnly" in findings(machine)["claude runs"]["detail"]

    refused = shop.run(shop.start("WORK", tools=["Bash"], unattended=True), outcome="refused")
    assert "allowManagedPermissionRulesOnly" in refused["result"]
    assert shop.claude.model.requests == []

    shop.claude.model.script("WORK", anthropic.shell("touch made"))
    run = shop.start("WORK", tools=["Bash"])
    machine.jarvis("approve", machine.item(kind="permission", summary="touch made", timeout=60)["id"])
    shop.run(run, outcome="success")
    assert (shop.project / "made").exists()


@pytest.mark.parametrize("name", CLOUDS)
def test_a_cloud_provider_serves_runs_once_the_lane_that_doctor_names_is_chosen(machine, name):
    claude = Claude(machine)
    cloud = Cloud()
    machine.on_close.callback(cloud.close)
    del machine.env["ANTHROPIC_BASE_URL"], machine.env["ANTHROPIC_API_KEY"]
    variables = CLOUDS[name] | {
        f"CLAUDE_CODE_USE_{name}": "1",
        f"CLAUDE_CODE_SKIP_{name}_AUTH": "1",
        f"ANTHROPIC_{name}_BASE_URL": cloud.url,
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    claude.settings.write_text(json.dumps({"env": variables}))
    machine.watch()
    assert "runs.lane claude-api" in findings(machine)["claude runs"]["fix"]
    assert "billing is `api`" in machine.refused("run", "Hello")
    assert cloud.requests == []

    machine.jarvis("settings", "runs.lane", "claude-api")
    assert "claude runs" not in findings(machine)
    assert machine.jarvis("run", "Hello").stdout == "ok\n"
    assert cloud.requests


def test_doctor_names_a_proxy_that_the_shell_has_and_the_daemon_lacks(machine, claude):
    machine.watch()
    assert "network" not in findings(machine)
    found = findings(machine, env={"ALL_PROXY": "http://me:secret@127.0.0.1:9", "NODE_EXTRA_CA_CERTS": "/ca.pem"})
    assert "ALL_PROXY, NODE_EXTRA_CA_CERTS" in found["network"]["detail"]
    assert "secret" not in str(found)


@pytest.mark.parametrize("address_in", ["settings", "shell"])
def test_an_address_with_no_key_gets_the_login_only_from_a_lane_that_names_it(machine, address_in):
    address = "http://gateway.invalid"  # reached through the scripted server, as its proxy
    trusting = {"harness": "claude", "command": ["env", f"ANTHROPIC_BASE_URL={address}", "claude"]}
    shop = Workshop(machine, runs={"lanes": {"trusting": trusting}})
    gateway = shop.claude.model
    machine.env |= dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"), gateway.url)
    if address_in == "settings":
        shop.claude.settings.write_text(json.dumps({"env": {"ANTHROPIC_BASE_URL": address}}))
    else:
        machine.env["ANTHROPIC_BASE_URL"] = address

    for lane in ("claude", "claude-api"):
        assert "your login would be sent there" in machine.refused("run", "Hello", "--lane", lane)
    assert gateway.credentials == set()
    machine.jarvis("run", "Hello", "--lane", "trusting", check=False)
    assert gateway.credentials == {"Bearer sk-ant-oat01-dummy"}
