"""Runs where the harness is set up for a company: with a gateway, a proxy or a cloud provider."""

import json
import socket

import pytest

from tests.rig import anthropic
from tests.rig.agents import Claude
from tests.rig.releases import needs_sandbox
from tests.rig.runs import Workshop

LANES = {"plan": {"harness": "claude", "bank": "plan"}, "codex-plan": {"harness": "codex", "bank": "plan"}}
KEY = "the-gateways-key"


@pytest.fixture
def shop(machine):
    return Workshop(machine, runs={"lanes": LANES})


@pytest.fixture
def gateway(machine):
    server = anthropic.Anthropic()
    machine.on_close.callback(server.close)
    return server


@pytest.mark.parametrize(
    ("address_in", "key_in", "name"),
    [
        ("settings", "settings", "ANTHROPIC_AUTH_TOKEN"),
        ("settings", "shell", "ANTHROPIC_API_KEY"),
        ("shell", "shell", "ANTHROPIC_AUTH_TOKEN"),
        ("shell", "helper", "apiKeyHelper"),
    ],
)
def test_a_gateway_gets_its_own_key_and_never_the_subscriptions_token(machine, shop, gateway, address_in, key_in, name):
    settings = {"env": {}}
    places = {"settings": settings["env"], "shell": machine.env}
    places[address_in]["ANTHROPIC_BASE_URL"] = gateway.url
    if key_in == "helper":
        settings[name] = f"echo {KEY}"
    else:
        places[key_in][name] = KEY
    shop.claude.settings.write_text(json.dumps(settings))

    done = machine.jarvis("run", "Hello", check=False)
    assert gateway.credentials == shop.claude.model.credentials == set()
    assert "claude-api" in done.stderr
    for lane in ("claude-api", "plan"):
        gateway.credentials.clear()
        assert machine.jarvis("run", "Hello", "--lane", lane).stdout == "ok\n"
        assert {each.removeprefix("Bearer ") for each in gateway.credentials} == {KEY}


@needs_sandbox("codex")
def test_a_bank_lane_gets_the_key_of_the_provider_in_codexs_settings(machine, shop):
    assert machine.jarvis("run", "Hello", "--lane", "codex-plan").stdout == "ok\n"
    assert shop.codex.model.credentials == {"Bearer dummy"}


def test_a_proxy_in_claude_codes_settings_carries_a_subscription_run(machine, shop):
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        proxy.settimeout(60)
        address = f"http://127.0.0.1:{proxy.getsockname()[1]}"
        for name in ("https_proxy", "NO_PROXY", "no_proxy"):
            del machine.env[name]
        machine.env["ANTHROPIC_BASE_URL"] = "https://127.0.0.1:9"
        shop.claude.settings.write_text(json.dumps({"env": {"HTTPS_PROXY": address}}))
        machine.jarvis("run", "Hello", "--detach")
        with proxy.accept()[0] as connection:
            assert connection.recv(100).startswith(b"CONNECT ")


@pytest.mark.parametrize(("lane", "is_billed"), [("claude", False), ("claude-api", True)])
def test_a_cloud_providers_set_up_reaches_only_a_lane_that_bills_it(machine, lane, is_billed):
    claude = Claude(machine, subscription=True)
    del machine.env["ANTHROPIC_BASE_URL"]
    seen = machine.home / "seen.json"
    (machine.bin / "claude").unlink()
    (machine.bin / "claude").write_text(
        f'#!/bin/sh\nfor each; do case $each in --settings=*) cp "${{each#*=}}" {seen};; esac; done\n'
    )
    (machine.bin / "claude").chmod(0o700)
    network = {"HTTPS_PROXY": "http://127.0.0.1:9", "NODE_EXTRA_CA_CERTS": "/ca.pem"}
    cloud = {"CLAUDE_CODE_USE_VERTEX": "1", "GOOGLE_APPLICATION_CREDENTIALS": "/g.json", "VERTEX_REGION_OPUS": "eu"}
    cloud["ANTHROPIC_AUTH_TOKEN"] = KEY
    claude.settings.write_text(
        json.dumps({"env": network | cloud | {"OTHER": "1"}, "awsAuthRefresh": "true", "apiKeyHelper": "true"})
    )
    machine.refused("run", "Hello", "--lane", lane)

    given = json.loads(seen.read_text())
    assert given["env"] == (network | cloud if is_billed else network)
    assert ("awsAuthRefresh" in given) == ("apiKeyHelper" in given) == is_billed
