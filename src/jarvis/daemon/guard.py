"""Checks every request before any route sees it, so that a new route cannot be left open."""

from collections.abc import Callable
from typing import NamedTuple

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from jarvis.core.gate import Caller, CallingRun
from jarvis.core.processes import lineage
from jarvis.daemon.signin import LIFETIME, SIGNED_OUT_PAGE, UNPAIRED_PAGE, Purpose, Tokens
from jarvis.phone.devices import Device, Devices

SOCKET = "socket"
"""Stands for the client's host on the Unix socket, where its port is the caller's pid."""

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data: blob:; connect-src 'self'; "
        "media-src 'self' blob:; worker-src 'self'; "
        "manifest-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
}
_PURPOSES: dict[str, Purpose] = {"/api/sign-in": "link", "/metrics": "metrics"}
_SIGN_IN = "This browser is not signed in to Jarvis. Run `jarvis` or `jarvis url` for an address that signs it in."

_PAIR = "This device is not paired with Jarvis. Run `jarvis phone pair` on the machine that runs it."
# What installs a web app fetches these with no cookie.
_PUBLIC = {f"/assets/{name}" for name in ("app.webmanifest", "icon-192.png", "icon-512.png", "icon-full.png")}
_DEVICE_COOKIE = "__Host-jarvis"
_DEVICE_COOKIE_SECONDS = 400 * 86400  # the longest that browsers keep one


class Access(NamedTuple):
    tokens: Tokens
    port: int
    agent_pids: Callable[[], set[int]]
    run_of: Callable[[list[int]], CallingRun | None]
    """The run that a process belongs to, given its lineage."""
    devices: Devices

    def link(self) -> str:
        """Return an address that signs a browser in."""
        return f"http://127.0.0.1:{self.port}/?token={self.tokens.issue('link')}"


def device_cookie(device: Device) -> str:
    return f"{_DEVICE_COOKIE}={device.cookie}; Max-Age={_DEVICE_COOKIE_SECONDS}; Path=/; Secure; HttpOnly; SameSite=Lax"


class _Verdict(NamedTuple):
    refusal: Response | None = None
    cookie: str | None = None


class Guard:
    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app = app
        self._access = access
        self._hosts = {f"127.0.0.1:{access.port}", f"localhost:{access.port}"}
        self._cookie = f"jarvis-{access.port}"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = HTTPConnection(scope)
        if request.client and request.client.host == SOCKET:
            scope["caller"] = self._socket_caller(request.client.port, request.headers.get("jarvis-caller") == "agent")
            return await self._app(scope, receive, send)
        host = request.headers.get("host", "")
        origin = request.headers.get("origin")
        public = self._access.devices.origin()
        if host in self._hosts and origin in (None, f"http://{host}"):
            verdict = self._for_browser(request)
        elif f"https://{host.lower().removesuffix(':443')}" == public and origin in (None, public):
            verdict = self._for_device(request)
        else:
            verdict = _Verdict(JSONResponse({"error": "That Host or Origin is not allowed.", "code": "forbidden"}, 403))

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                if verdict.cookie and message["status"] in (200, 304):
                    headers.append("Set-Cookie", verdict.cookie)
            await send(message)

        return await (verdict.refusal or self._app)(scope, receive, send_guarded)

    def _socket_caller(self, pid: int, says_agent: bool) -> Caller:
        """Return who is calling over the socket. A caller that cannot be traced is treated as an agent."""
        chain = lineage(pid)
        run = self._access.run_of(chain)
        is_user = (chain or pid == 1) and not run and not says_agent and self._access.agent_pids().isdisjoint(chain)
        return Caller("user" if is_user else "agent", f"pid {pid}", run)

    def _for_browser(self, request: HTTPConnection) -> _Verdict:
        tokens = self._access.tokens
        path = request.scope["path"]
        request.scope["caller"] = Caller("user", "browser")
        if path.startswith("/api/") or path in _PURPOSES:
            if tokens.accepts(_PURPOSES.get(path, "api"), _bearer(request)):
                return _Verdict()
            return _signed_out(_SIGN_IN)
        if tokens.accepts("link", request.query_params.get("token")):
            cookie = f"{self._cookie}={tokens.issue('page')}; Max-Age={LIFETIME['page']}"
            return _Verdict(cookie=f"{cookie}; Path=/; HttpOnly; SameSite=Lax")
        if path in _PUBLIC or tokens.accepts("page", request.cookies.get(self._cookie)):
            return _Verdict()
        return _Verdict(HTMLResponse(SIGNED_OUT_PAGE, 401))

    def _for_device(self, request: HTTPConnection) -> _Verdict:
        """Judge a request to the phone's address, where only pairing counts, and not a browser's sign-in.

        A stranger gets the panel's files only while a code waits to be typed.
        """
        devices = self._access.devices
        path = request.scope["path"]
        request.scope["remote"] = True
        if path == "/api/pair":
            return _Verdict()
        if path in _PURPOSES:
            return _signed_out(_PAIR)
        if path.startswith("/api/"):
            device = devices.with_token(_bearer(request))
            if not device:
                return _signed_out(_PAIR)
            request.scope.update(caller=device.caller, device=device.id)
            return _Verdict()
        device = devices.with_cookie(request.cookies.get(_DEVICE_COOKIE, ""))
        if device and path == "/":
            return _Verdict(cookie=device_cookie(device))
        if device or path in _PUBLIC or devices.is_inviting():
            return _Verdict()
        return _Verdict(HTMLResponse(UNPAIRED_PAGE, 401))


def _bearer(request: HTTPConnection) -> str:
    return request.headers.get("authorization", "").removeprefix("Bearer ")


def _signed_out(reason: str) -> _Verdict:
    return _Verdict(JSONResponse({"error": reason, "code": "signed_out"}, 401))
