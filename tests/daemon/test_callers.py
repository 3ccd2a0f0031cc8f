"""Every action and route against every kind of caller, from the application's own tables, so that a new one cannot
be left open."""

import asyncio
import os
from contextlib import closing
from unittest import mock

import httpx
import pytest

from jarvis.app import App
from jarvis.core.errors import ForbiddenError, InvalidError, NotFoundError
from jarvis.core.gate import Caller, CallingRun
from jarvis.daemon.about import About
from jarvis.daemon.api import create_api
from jarvis.daemon.guard import SOCKET, Access
from jarvis.daemon.signin import Tokens
from tests.phone.rig import ORIGIN

# All that changes anything and that a run may call. Adding to this is a decision about safety.
MAY_CHANGE = {
    "worker": {"fleet.ask", "fleet.give_up", "fleet.report_in", "fleet.request_grant", "fleet.use_grant"},
    "chief": {
        "chief.note",
        *(f"fleet.{name}" for name in ("add", "answer", "cancel", "continue", "grant", "message", "pause", "refuse")),
        *("fleet.retask", "fleet.retry"),
    },
    "assistant": {
        "camera.look",
        *(f"assistant.{name}" for name in ("build", "forget_one", "history", "open", "propose", "remember")),
        *(f"screen.{name}" for name in ("clear", "effect", "orbit", "parts", "recolour", "reset", "resize")),
    },
}
RUNS = ("agent", "todo", "build", "prompt", "worker", "judge", "chief", "assistant")
# The private actions that a paired device may call, besides the assistant's.
FROM_A_DEVICE = {
    *("daemon.audit", "dictation.history", "dictation.statistics", "fleet.approve", "settings.get", "voice.transcribe"),
    *("phone.push_key", "phone.revoke", "phone.state", "phone.subscribe", "setup.close", "setup.status"),
}

ON_THE_SOCKET = {"user", "says it is an agent", "below a session", "untraceable", *(f"{kind} run" for kind in RUNS)}
READERS = ON_THE_SOCKET - {"worker run", "judge run", "chief run"}
SIGNED_IN = {"api token", "device token"}
WITH_A_PAGE = {*ON_THE_SOCKET, "link", "page cookie", "device cookie"}
REMOTE = {"stranger", "revoked device", "device token", "device cookie", "the desk's tokens from afar"}
# Who gets through to each route. A new route fails the test until it is listed here.
ADMITTED = {
    "/": WITH_A_PAGE,
    "/worker.js": WITH_A_PAGE,
    "/assets": WITH_A_PAGE,
    "/metrics": {*READERS, "metrics token"},
    "/api/pair": REMOTE,  # the code in the body decides
    "/api/sign-in": {"user", "link"},
    "/api/openapi.json": ON_THE_SOCKET | SIGNED_IN,
    "/api/actions": ON_THE_SOCKET | SIGNED_IN,
    "/api/actions/{name}": READERS | SIGNED_IN,
    "/api/events": READERS | SIGNED_IN,
    "/api/plugins/{harness}": ON_THE_SOCKET,
}
PORT = 7717


@pytest.fixture
def app(machine):
    machine.state.claim()
    machine.state.settings.write_text(f'{{"phone": {{"origin": "{ORIGIN}"}}}}')
    with mock.patch.dict(os.environ, machine.env, clear=True):
        app = App(machine.state)
        with closing(app.context.journal):
            yield app


class Doors:
    """The daemon's application, and a way in for each kind of caller. `test_api` covers the real listeners."""

    def __init__(self, app):
        tokens, devices, me = Tokens(app.context.home), app.phone.devices, (SOCKET, os.getpid())
        self._run, self._agents = None, set()
        access = Access(tokens, PORT, lambda: self._agents, lambda _: self._run, devices)
        app.gate.add([About(app.context, access, lambda: None)])
        self._api = create_api(app, access)
        self.routes = self._api._app.routes
        (device, token), (revoked, old_token) = (devices.admit(devices.invite()[0], "") for _ in range(2))
        devices.revoke(revoked)
        link, api, page = map(tokens.issue, ("link", "api", "page"))
        with mock.patch("time.time", return_value=0):
            expired = [tokens.issue(purpose) for purpose in ("link", "api", "page")]

        def having(bearer="", cookie="", link="", host=f"127.0.0.1:{PORT}", **more):
            cookies = f"jarvis-{PORT}={cookie}; __Host-jarvis={cookie}"
            headers = {"Authorization": f"Bearer {bearer}", "Cookie": cookies, "Host": host, **more}
            return ("127.0.0.1", 1), headers, link

        remote = ORIGIN.removeprefix("https://")
        self.callers = {
            **dict.fromkeys(ON_THE_SOCKET, (me, {}, "")),
            "says it is an agent": (me, {"Jarvis-Caller": "agent"}, ""),
            "untraceable": ((SOCKET, 1 << 30), {}, ""),
            "nobody": having(),
            "link": having(link, link=link),
            "page cookie": having(page, page),
            "api token": having(api, api, api),
            "metrics token": having(*[tokens.issue("metrics")] * 3),
            "expired": having(expired[1], expired[2], expired[0]),
            "forged": having(f"9{api}", f"9{page}", f"9{link}"),
            "a device's tokens at the desk": having(token, device.cookie),
            "foreign page": having(api, page, link, Origin="http://foreign.invalid"),
            "another port's page": having(api, page, link, Origin="http://127.0.0.1:1"),
            "a build's page": having(api, page, link, Origin="null"),
            "rebound name": having(api, page, link, f"foreign.invalid:{PORT}", Origin=f"http://foreign.invalid:{PORT}"),
            "stranger": having(host=remote),
            "the desk's tokens from afar": having(api, page, link, remote),
            "device token": having(token, token, host=remote, Origin=ORIGIN),
            "device cookie": having(device.cookie, device.cookie, host=remote),
            "revoked device": having(old_token, revoked.cookie, host=remote),
            "foreign page on a device": having(token, device.cookie, host=remote, Origin="https://foreign.invalid"),
        }

    async def admits(self, caller, method, path):
        """The input is wrong on purpose, so that whatever is let through does nothing, and a stream ends."""
        peer, headers, link = self.callers[caller]
        self._run = CallingRun("run", caller.split()[0], "subject") if caller.endswith(" run") else None
        self._agents = {os.getpid()} if caller == "below a session" else set()
        given = {"params": {"token": link, "after": "never"}, "headers": headers, "content": b"[]"}
        async with httpx.AsyncClient(transport=httpx.ASGITransport(self._api, client=peer)) as client:
            status = (await client.request(method, f"http://jarvis{path}", **given)).status_code
        assert status in (200, 400, 401, 403, 404), (caller, method, path)
        return status in (200, 400)


def test_each_route_admits_only_those_listed(app):
    async def admitted():
        doors, found = Doors(app), {}
        for route in doors.routes:
            path = route.path.format(name="sessions.list", harness="claude").replace("/assets", "/assets/index.html")
            for method in getattr(route, "methods", ["GET"]):
                let_in = {caller for caller in doors.callers if await doors.admits(caller, method, path)}
                assert found.setdefault(route.path, let_in) == let_in, (method, path)
        return found

    assert asyncio.run(admitted()) == ADMITTED


def test_a_device_gets_no_private_action_but_those_listed(app):
    async def admitted():
        doors = Doors(app)
        return {name for name in app.gate.actions if await doors.admits("device token", "POST", f"/api/actions/{name}")}

    found = asyncio.run(admitted())
    private = {name for name in found if app.gate.actions[name].risk == "private"}
    assert {name for name in private if not name.startswith("assistant.")} == FROM_A_DEVICE
    assert "daemon.stop" not in found


def test_no_agent_gets_past_its_role(app):
    async def passed(caller):
        """No action takes a list, so one that is let through fails on its input, and does nothing."""
        found = set()
        for name in app.gate.actions:
            try:
                await app.gate.run(name, [], caller)
            except InvalidError:
                found.add(name)
            except ForbiddenError:
                pass
        return found

    reading = {name for name, action in app.gate.actions.items() if action.risk == "read"}
    assert asyncio.run(passed(Caller("user", "test"))) == app.gate.actions.keys()
    assert asyncio.run(passed(Caller("agent", "test"))) == reading
    for kind in RUNS:
        allowed = asyncio.run(passed(Caller("agent", "test", CallingRun("run", kind, "subject"))))
        assert allowed - reading == MAY_CHANGE.get(kind, set()), kind
    private = {name for name, action in app.gate.actions.items() if action.risk == "private"}
    assert {role for name in private for role in app.gate.actions[name].roles} == {"assistant"}


@pytest.mark.parametrize("action", ["review.diff", "review.patch"])
def test_a_run_cannot_read_past_its_sandbox_through_a_diff(app, action):
    with pytest.raises(ForbiddenError, match="your own folder"):
        asyncio.run(app.gate.run(action, {"name": "api"}, Caller("agent", "test", CallingRun("run", "prompt", ""))))
    with pytest.raises(NotFoundError):
        asyncio.run(app.gate.run(action, {"name": "api"}, Caller("agent", "test")))
