"""The HTTP API, on the daemon's own port and socket."""

import http.client
import json
import socket
from urllib.parse import urlsplit

import pytest

from jarvis.core.errors import JarvisError
from tests.rig.waiting import until


class Browser:
    def __init__(self, machine):
        address = urlsplit(machine.jarvis("url").stdout.strip())
        self.port, self.link = address.port, address.query.removeprefix("token=")
        self.token = json.loads(self.send("POST", "/api/sign-in", Authorization=f"Bearer {self.link}")[1])["token"]
        self.signed_in = {"Authorization": f"Bearer {self.token}"}

    def send(self, method, path, body=None, **headers):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=10)
        try:
            connection.request(method, path, body, headers)
            with connection.getresponse() as response:
                self.headers = response.headers
                return response.status, response.read()
        finally:
            connection.close()


def test_every_route_needs_a_token_and_an_allowed_host_and_origin(running):
    browser = Browser(running)
    actions = [
        f"/api/actions/{action['name']}"
        for action in json.loads(browser.send("GET", "/api/actions", **browser.signed_in)[1])
    ]
    assert "/api/actions/inbox.approve" in actions
    others = [
        "/",
        "/assets/app.js",
        "/api/events",
        "/api/sign-in",
        "/api/openapi.json",
        "/api/plugins/claude",
        "/metrics",
        "/nope",
    ]
    foreign = f"foreign.invalid:{browser.port}"
    for path in (*actions, *others):
        for method in ("GET", "POST"):
            assert browser.send(method, path)[0] == 401
            assert browser.send(method, path, Authorization=f"Bearer 9{browser.token}")[0] == 401
            for headers in (
                {"Origin": "http://foreign.invalid"},
                {"Origin": "http://127.0.0.1:1"},
                {"Origin": "null"},
                {"Host": foreign, "Origin": f"http://{foreign}"},
            ):
                assert browser.send(method, f"{path}?token={browser.link}", **browser.signed_in, **headers)[0] == 403


def test_the_cookie_opens_the_page_and_no_data(running):
    browser = Browser(running)
    assert browser.send("GET", f"/?token={browser.link}")[0] == 200
    assert "script-src 'self'" in browser.headers["Content-Security-Policy"]
    cookie = browser.headers["Set-Cookie"].partition(";")[0]
    assert browser.send("GET", "/", Cookie=cookie)[0] == 200
    assert b"jarvis url" in browser.send("GET", "/")[1]
    for headers in ({"Cookie": cookie}, {"Authorization": f"Bearer {cookie.partition('=')[2]}"}):
        assert browser.send("GET", "/api/actions/sessions.list", **headers)[0] == 401
    assert browser.send("GET", "/api/actions/sessions.list", **browser.signed_in) == (200, b"[]")


@pytest.mark.parametrize(
    ("method", "action", "body", "status", "cause"),
    [
        ("POST", "sessions.get", "{", 400, "not valid JSON"),
        ("POST", "sessions.get", "[" * 100_000, 400, "not valid JSON"),
        ("POST", "sessions.get", '{"session": 1}', 400, "session must be text"),
        ("POST", "inbox.approve", '{"id": "x", "forsession": true}', 400, "forsession"),
        ("POST", "sessions.get", " " * (2 << 20) + "{}", 400, "larger than 2 MiB"),
        ("GET", "daemon.stop", None, 400, "POST"),
        ("POST", "nothing", None, 404, "no action"),
    ],
    ids=["broken", "nested", "type", "misspelt", "oversized", "method", "unknown"],
)
def test_bad_input_names_its_cause(running, method, action, body, status, cause):
    browser = Browser(running)
    found, answer = browser.send(method, f"/api/actions/{action}", body, **browser.signed_in)
    assert found == status
    assert cause in json.loads(answer)["error"]


def test_a_query_gives_a_list_by_repeating_its_name(running):
    browser = Browser(running)
    for query, facts in {"fields=effort&fields=model": "high · opus", "fields=model": "opus"}.items():
        answer = browser.send("GET", f"/api/actions/alerts.preview?{query}", **browser.signed_in)[1]
        assert json.loads(answer)["facts"] == facts


def test_the_cli_names_what_cannot_be_sent(running):
    assert "larger than 2 MiB" in running.refused("reply", "s", "-", stdin="x" * 3_000_000)
    assert "not valid UTF-8" in running.refused("reply", "s", b"caf\xe9")
    assert "must be finite" in running.refused("settings", "budgets.day", "NaN")
    assert all("no action called" in running.refused("call", name) for name in ("", "a b", "a/b"))


def test_a_stream_resumes_across_a_restart_and_starts_afresh_when_it_cannot(running):
    running.hook("claude", "prompt", session_id="s", prompt="go")
    running.session("s")
    stream = running.client.events()
    position, snapshot = next(stream)
    assert [session["status"] for session in snapshot["sessions"]] == ["working"]
    running.stop_daemon()
    assert list(stream) == []

    running.hook("claude", "stop", session_id="s")
    running.start_daemon()
    stream = running.client.events(position)
    resumed = [next(stream) for _ in range(2)]
    assert [(seq - position, event["type"]) for seq, event in resumed] == [(1, "session.changed"), (2, "inbox.opened")]
    assert next(running.client.events(position + 100))[1]["type"] == "snapshot"


def test_a_second_daemon_is_refused_and_the_first_carries_on(running):
    assert f"already running for {running.state.root} (pid {running.daemon.pid})" in running.refused("daemon")
    assert running.json("sessions") == []
    assert running.state.root.stat().st_mode & 0o077 == running.state.socket.stat().st_mode & 0o077 == 0


def test_a_taken_port_and_a_mistake_in_the_settings_do_not_stop_it(machine):
    machine.state.claim()
    with socket.create_server(("127.0.0.1", 0)) as taken:
        machine.state.settings.write_text("\ufeff" + json.dumps({"port": taken.getsockname()[1]}))
        machine.start_daemon()
        assert machine.client.call("daemon.status")["port"] != taken.getsockname()[1]
    machine.state.settings.write_text('{"port": "high"}')
    problems = until(lambda: machine.client.call("daemon.status")["problems"])
    assert "port must be a whole number" in problems[0]["message"]


def test_a_store_from_a_newer_jarvis_is_left_alone(machine):
    machine.start_daemon()
    machine.stop_daemon()
    data = bytearray(machine.state.database.read_bytes())
    data[63] = 99  # the last byte of SQLite's user_version
    machine.state.database.write_bytes(data)
    assert "newer Jarvis" in machine.refused("daemon")
    assert machine.state.database.read_bytes() == data
    with pytest.raises(JarvisError, match="not running"):
        machine.sessions()
