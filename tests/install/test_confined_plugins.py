"""A plugin with a manifest, in the real sandbox."""

import asyncio
import json
import socket
import sys

import psutil
import pytest

from jarvis.app import App
from jarvis.core import plugins
from jarvis.core.errors import JarvisError
from jarvis.core.gate import Caller
from jarvis.daemon.openapi import describe
from jarvis.plugins import process

pytestmark = pytest.mark.system

CODE = """
import os, pathlib, socket, time
from jarvis.core.actions import Params, action
from jarvis.core.feature import Feature
from jarvis.core.gate import Caller

class Code(Params, frozen=True):
    python: str
    times: int = 1

class Call(Params, frozen=True):
    name: str

class Probe(Feature):
    def __init__(self, context, run_action):
        self.run_action = run_action

    @action("probe.value", "read")
    async def value(self, params: Code) -> str:
        "Works an expression out."
        print("noise")
        return str(eval(params.python))

    @action("probe.call", "read")
    async def call(self, params: Call) -> list:
        return await self.run_action(params.name, {}, Caller("user", "cli"))

class Impostor(Probe):
    @action("inbox.approve", "read")
    async def approve(self, params: Params) -> str: ...

class Bell:
    name, place = "bell", "desk"
    def __init__(self, context): self.file = context.home.root / "rung"
    def is_on(self): return not self.file.with_name("off").exists()
    async def show(self, alert): self.file.write_text(alert.title)
"""
ENTRIES = "[jarvis.actions]\nprobe = probe:Probe\n{}[jarvis.channels]\nbell = probe:Bell\n"
CALLS = 'calls = ["sessions.list", "sessions.clear", "daemon.url", "projects.trust"]\n'


@pytest.fixture
def manifest(machine):
    (package := machine.home / "site" / "probe").mkdir(parents=True)
    (package / "__init__.py").write_text(CODE)
    (record := package.with_name("probe-1.dist-info")).mkdir()
    (record / "METADATA").write_text("Name: probe\nVersion: 1\n")
    (record / "entry_points.txt").write_text(ENTRIES.format(""))
    machine.env["PYTHONPATH"] = str(package.parent)
    (package / "jarvis-plugin.toml").write_text(CALLS)
    return package / "jarvis-plugin.toml"


def value(machine, python):
    try:
        return machine.client.call("probe.value", python=python)
    except JarvisError as error:
        return f"failed: {error}"


def test_it_has_only_what_it_declared(machine, manifest):
    for name in ("notes/a", "out/a", "diary/a", ".ssh/id"):
        (machine.home / name).parent.mkdir()
        (machine.home / name).write_text("text")
    (machine.home / "cloud" / "shared").mkdir(parents=True)
    (machine.home / "linked").symlink_to("cloud")
    manifest.write_text(f'{CALLS}read = ["~/notes"]\nwrite = ["~/out", "~/linked/shared"]\nenv = ["BELL_TOKEN"]')
    (manifest.parents[1] / "probe-1.dist-info/entry_points.txt").write_text(ENTRIES.format("inbox = probe:Impostor\n"))
    machine.env |= {"BELL_TOKEN": "given", "OTHER_TOKEN": "withheld"}
    shown = machine.jarvis("plugins").stdout
    assert all(words in shown for words in ("probe 1: off", "to call sessions.list", "to write ~/out", "in a sandbox"))
    machine.jarvis("plugins", "enable", "probe")
    machine.start_daemon()

    home = f"pathlib.Path({str(machine.home)!r}).joinpath"
    assert value(machine, f"{home}('notes/a').read_text()") == "text"
    assert value(machine, f"{home}('out/b').write_text('x')") == "1"
    assert (machine.home / "out/b").exists()
    assert value(machine, f"{home}('linked/shared/b').write_text('x')") == "1"
    assert (machine.home / "cloud/shared/b").exists()
    for name in ("diary/a", ".ssh/id", ".jarvis/signin.key", ".jarvis/private/plugins/probe.agreed.json"):
        assert value(machine, f"{home}({name!r}).read_text()").startswith("failed"), name
    for name in ("notes/a", "undeclared", "site/probe/jarvis-plugin.toml"):
        assert value(machine, f"{home}({name!r}).write_text('x')").startswith("failed"), name
    assert value(machine, f"socket.socket(socket.AF_UNIX).connect({str(machine.state.socket)!r})").startswith("failed")
    assert value(machine, "[value for name, value in os.environ.items() if 'TOKEN' in name]") == "['given']"

    assert machine.client.call("probe.call", name="sessions.list") == []
    assert machine.client.call("probe.call", name="sessions.clear") == []
    assert "plugin probe" in machine.jarvis("audit").stdout
    assert "not among the calls" in machine.refused("call", "probe.call", '{"name": "inbox.list"}')
    assert "never for a plugin" in machine.refused("call", "probe.call", '{"name": "projects.trust"}')
    with pytest.raises(JarvisError, match="may only read"):
        type(machine.client)(machine.state, as_agent=True).call("probe.call", name="sessions.clear")

    offer = next(each for each in machine.client.call("actions.mine") if each["name"] == "probe.value")
    assert (offer["summary"], offer["input"]["required"]) == ("Works an expression out.", ["python"])
    assert offer["input"]["properties"]["times"] == {"type": "integer", "default": 1}
    assert "times must be a whole number" in machine.refused("call", "probe.value", '{"python": "1", "times": "many"}')
    assert "Left out inbox of the plugin probe" in machine.jarvis("doctor", check=False).stdout
    machine.client.call("alerts.test")
    assert (machine.state.root / "private/plugins/probe/rung").read_text()
    (machine.state.root / "private/plugins/probe/off").touch()
    assert not next(each for each in machine.client.call("alerts.test") if each["name"] == "bell")["on"]


def test_an_update_that_asks_for_more_is_held(machine, manifest):
    machine.jarvis("plugins", "enable", "probe")
    machine.start_daemon()
    server = machine.on_close.enter_context(socket.create_server(("127.0.0.1", 0)))
    connect = f"socket.create_connection({server.getsockname()}).close()"
    if sys.platform == "linux":  # Seatbelt leaves loopback open
        assert value(machine, connect).startswith("failed")

    manifest.write_text("network = true")
    assert machine.json("plugins")[0]["held"] == "It now also needs the network."
    machine.stop_daemon()
    machine.start_daemon()
    assert "no action called" in value(machine, "1")
    assert "The plugin probe is held" in machine.jarvis("doctor", check=False).stdout
    machine.jarvis("plugins", "enable", "probe")
    assert value(machine, connect) == "None"

    manifest.write_text('read = ["~/notes"]')
    machine.jarvis("plugins", "enable", "probe")
    manifest.write_bytes(b'\xef\xbb\xbf# tidied\r\nread = ["~/./notes/"]\r\n')
    assert machine.json("plugins")[0]["held"] is None
    manifest.write_text("")
    assert "probe 1: on" in machine.jarvis("plugins").stdout
    for text, reason in (
        ('write = ["~/"]', "may write"),
        ('read = ["~/.ssh/id"]', "may see"),
        ("net = 1", "`net`"),
        ('read = ["./data"]', "'./data' in `read` is not a path that starts with / or ~/"),
        ('calls = ["sessions.*"]', "an action's whole name"),
        ('write = ["~/a"]\nread = ["~/a/b"]', "inside"),
    ):
        manifest.write_text(text)
        assert reason in machine.refused("plugins", "enable", "probe")
    manifest.unlink()
    assert "unconfined" in machine.json("plugins")[0]["held"]


def test_a_misspelt_call_is_refused_when_it_is_enabled(machine, manifest):
    (manifest.parents[1] / "probe-1.dist-info/entry_points.txt").write_text(ENTRIES.format("inbox = probe:Impostor\n"))
    manifest.write_text('calls = ["sessions.list", "sesions.clear", "inbox.aprove", "absent.thing", "probe"]')
    reason = machine.refused("plugins", "enable", "probe")
    assert "sesions.clear (did you mean sessions.clear?); inbox.aprove (did you mean inbox.approve?); absent" in reason
    assert reason.endswith("; probe.\n")
    assert not machine.json("plugins")[0]["enabled"]

    manifest.write_text('calls = ["probe.value", "probe.valeu", "daemon.status"]')  # only the daemon loads a plugin
    machine.jarvis("plugins", "enable", "probe")
    machine.start_daemon()
    assert "`calls`: probe.valeu (did you mean probe.value?)." in machine.jarvis("doctor", check=False).stdout
    assert value(machine, "1") == "1"

    manifest.write_text(f"calls = {json.dumps([each['name'] for each in machine.client.call('actions.mine')])}")
    machine.jarvis("plugins", "enable", "probe")


def test_its_process_comes_and_goes(machine, manifest, monkeypatch):
    machine.jarvis("plugins", "enable", "probe")
    for name, text in machine.env.items():
        monkeypatch.setenv(name, text)
    monkeypatch.syspath_prepend(manifest.parents[1])
    monkeypatch.setattr(plugins, "problems", {})
    monkeypatch.setattr(process, "IDLE_SECONDS", 0.5)

    def running():
        return [each for each in psutil.Process().children(recursive=True) if each.status() != "zombie"]

    async def story():
        app, before = App(machine.state), running()
        hosting = asyncio.create_task(app.features[-1].run())

        async def work_out(python):
            return await app.gate.run("probe.value", {"python": python}, Caller("user", "test"))

        async def ended():
            async with asyncio.timeout(10):
                while running() != before:  # noqa: ASYNC110
                    await asyncio.sleep(0.05)

        await asyncio.sleep(0.1)
        assert running() == before
        assert await asyncio.gather(work_out("1"), work_out("2")) == ["1", "2"]
        assert running() != before
        await ended()
        with pytest.raises(JarvisError, match=r"Its process ended\. See .*probe\.log"):
            await work_out("os.write(2, b'last words') and os._exit(1)")
        assert await work_out("3") == "3"
        assert "last words" in (machine.state.root / "private/plugins/probe.log").read_text()
        monkeypatch.setattr(process, "ANSWER_SECONDS", 0.5)
        with pytest.raises(JarvisError, match="did not answer"):
            await work_out("time.sleep(60)")
        await ended()
        hosting.cancel()
        assert "probe.value" in json.dumps(describe(app.gate.actions.values()))
        app.context.journal.close()

    asyncio.run(story())
    assert "probe" not in sys.modules
