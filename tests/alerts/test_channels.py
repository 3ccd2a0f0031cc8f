"""Alerts through the daemon: to a real notification server, and to a push service on loopback."""

import json
import sys

import pytest

from tests.rig import desktop
from tests.rig.anthropic import say, shell
from tests.rig.model_server import ModelServer, Reply
from tests.rig.waiting import stays, until

ASK = {"session_id": "s", "agent_id": "a", "tool_name": "Bash", "tool_use_id": "1", "model": "opus"}


class PushService(ModelServer):
    down = False
    refused = 0

    def respond(self, path, request):
        self.refused += self.down
        self.requests += [] if self.down else [request]
        return Reply(None, 503 if self.down else 200), {}


def standing(machine):
    return machine.client.call("alerts.state")["alerts"]


def test_a_push_is_redacted_survives_an_outage_and_goes_once(running):
    service = PushService()
    running.on_close.callback(service.close)
    service.down = True
    running.jarvis("settings", "alerts.push_url", service.url.replace("http", "json") + "/secret-topic")
    running.jarvis("settings", "alerts.phone_after_seconds", "0")
    running.hook("claude", "prompt", session_id="s", prompt="go")
    command = "ssh me@host say @everyone <!here> [docs](x)"
    running.hook("claude", "PermissionRequest", **ASK, tool_input={"command": f"TOKEN=hunter2 {command}"})
    until(lambda: "did not take" in running.jarvis("alerts").stdout, "the outage to show")
    service.down = False
    [push] = until(lambda: service.requests, "the push")
    assert push["title"] == "project needs permission"
    assert push["message"].startswith(
        "TOKEN=••• ssh me@host say @\u200beveryone <\u200b!here> [docs]\u200b(x)\nreaches outside · go · main · "
    )
    until(lambda: "did not take" not in running.jarvis("alerts").stdout, "the outage to clear")
    running.stop_daemon(kill=True)
    running.start_daemon()
    stays(lambda: len(service.requests) == 1)
    assert "secret-topic" not in running.jarvis("audit").stdout


def test_presenting_muting_and_the_language(running):
    running.hook("claude", "notification", session_id="s", message="Deploy the merger?")
    until(lambda: standing(running), "an alert")
    running.jarvis("alerts", "presenting", "on")
    until(lambda: not standing(running), "the preview to go")
    running.hook("claude", "notification", session_id="t", message="Deploy the merger?")
    [alert] = until(lambda: standing(running), "an alert")
    assert (alert["title"], alert["body"], alert["facts"], alert["discreet"]) == (
        "A session needs permission",
        "",
        "",
        True,
    )

    running.jarvis("alerts", "presenting", "off")
    assert running.jarvis("alerts", "mute", ".").stdout == "Muted project.\n"
    running.jarvis("alerts", "mute", "Project")
    running.hook("claude", "notification", session_id="u", message="Later")
    running.item(summary="Later", choices=[])
    stays(lambda: standing(running) == [alert], seconds=1)
    running.jarvis("settings", "language", "ru")
    running.jarvis("alerts", "unmute", "project")
    until(lambda: standing(running)[-1]["title"] == "project: нужно разрешение", lambda: standing(running))
    assert running.jarvis("alerts", "preview", "model", "tokens").stdout.endswith("opus · 48 тыс. токенов\n")


def test_a_digest_shrinks_as_it_is_answered_and_hidden_characters_are_not_approvable(running):
    running.jarvis("alerts", "mute")
    for session, command in {**dict.fromkeys("abc", "make clean"), "d": "make\u200d deploy"}.items():
        running.hook("claude", "prompt", session_id=session, prompt="go")
        running.hook("claude", "PermissionRequest", **ASK | {"session_id": session}, tool_input={"command": command})
        running.item(session=session, choices=[])
    running.jarvis("alerts", "unmute")
    [digest] = until(lambda: standing(running), "the digest")
    assert digest["title"] == "4 waiting"
    for session in "abc":
        running.hook("claude", "SessionEnd", session_id=session)
    until(lambda: standing(running)[0]["count"] == 1, lambda: standing(running))
    [rest] = standing(running)
    assert (rest["id"], rest["title"], rest["approvable"]) == (digest["id"], "project needs permission", False)


@pytest.mark.system
def test_a_native_notification_approves_and_is_withdrawn(machine, claude):
    desktop.need("Xvfb", "dbus-daemon", "dunst")
    desktop.start_display(machine)
    desktop.start_bus(machine)
    config = machine.root / "dunstrc"
    config.write_text("[global]\nmarkup = full\n[all]\ndefault_action = approve\naction_name = approve\n")
    desktop.launch(machine, "dunst", "-config", config)
    until(lambda: machine.run("dunstctl", "count", check=False).returncode == 0, "dunst")
    claude.model.script("[one]", shell("echo '<b>' >one"), shell("touch two"), say("Done."))
    machine.watch()
    terminal = claude.open()

    def displayed():
        return int(machine.run("dunstctl", "count", "displayed").stdout)

    terminal.submit("[one]")
    until(lambda: displayed() == 1, "the notification")
    machine.run("dunstctl", "action")
    machine.item(summary="touch two")
    assert machine.json("audit")[0]["caller"] == {"role": "user", "via": "notification", "run": None, "only": None}
    [entry] = until(lambda: json.loads(machine.run("dunstctl", "history").stdout)["data"][0], "the history")
    assert entry["body"]["data"].startswith("echo '&lt;b&gt;' &gt;one")

    until(lambda: displayed() == 1, "the second notification")
    machine.stop_daemon(kill=True)
    terminal.press_until("Escape", lambda: claude.dialog not in terminal.screen())
    machine.start_daemon()
    until(lambda: displayed() == 0, "the notification to be withdrawn")
    assert "sent" in machine.jarvis("alerts", "test").stdout


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux notifies through a session bus")
def test_a_machine_with_no_desktop_says_so(running):
    running.jarvis("settings", "alerts.native", "true")
    assert "notifications: There is no desktop here" in running.jarvis("alerts", "test", check=False).stdout


def test_a_title_is_redacted_before_it_is_cut_and_is_a_field_that_can_be_left_out(running):
    running.hook("claude", "prompt", session_id="s", prompt=f"Use postgres://me:{'hunter2' * 28}@db/app")
    running.hook("claude", "notification", session_id="s", message="Go on?")
    [alert] = until(lambda: standing(running), "an alert")
    assert "Use postgres" in alert["facts"]
    assert "hunter2" not in alert["facts"] + running.session("s")["title"]

    running.jarvis("settings", "alerts.fields", '["branch"]')
    running.hook("claude", "prompt", session_id="t", prompt="Plan the merger")
    running.hook("claude", "notification", session_id="t", message="Go on?")
    [alert] = until(lambda: [each for each in standing(running) if each["session"] == "t"], "its alert")
    assert ("main" in alert["facts"], "merger" in alert["facts"]) == (True, False)
