"""Checks every request before any route sees it, so that a new route cannot be left open."""

from collections.abc import Callable
from typing import NamedTuple

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from jarvis.core.gate import Caller, CallingRun
from jarvis.core.processes import lineage
from jarvis.daemon.signin import LIFETIME, SIGNED_OUT_PAGE, Purpose, Tokens

SOCKET = "socket"
"""Stands for the client's host on the Unix socket, where its port is the caller's pid."""

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; "
        "manifest-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
}
_PURPOSES: dict[str, Purpose] = {"/api/sign-in": "link", "/metrics": "metrics"}
_SIGN_IN = "This browser is not signed in to Jarvis. Run `jarvis` or `jarvis url` for an address that signs it in."


class Access(NamedTuple):
    tokens: Tokens
    port: int
    agent_pids: Callable[[], set[int]]
    run_of: Callable[[list[int]], CallingRun | None]
    """The run that a process belongs to, given its lineage."""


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
        scope["caller"] = Caller("user", "browser")
        linked = self._access.tokens.accepts("link", request.query_params.get("token"))

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                if linked and message["status"] in (200, 304):
                    cookie = f"{self._cookie}={self._access.tokens.issue('page')}; Max-Age={LIFETIME['page']}"
                    headers.append("Set-Cookie", f"{cookie}; Path=/; HttpOnly; SameSite=Lax")
            await send(message)

        return await (self._refusal(request, linked) or self._app)(scope, receive, send_guarded)

    def _socket_caller(self, pid: int, says_agent: bool) -> Caller:
        """A caller that cannot be traced is treated as an agent."""
        chain = lineage(pid)
        run = self._access.run_of(chain)
        is_user = (chain or pid == 1) and not run and not says_agent and self._access.agent_pids().isdisjoint(chain)
        return Caller("user" if is_user else "agent", f"pid {pid}", run)

    def _refusal(self, request: HTTPConnection, linked: bool) -> Response | None:
        tokens, headers, path = self._access.tokens, request.headers, request.scope["path"]
        host = headers.get("host", "")
        if host not in self._hosts or headers.get("origin", f"http://{host}") != f"http://{host}":
            return JSONResponse({"error": "That Host or Origin is not allowed.", "code": "forbidden"}, 403)
        if not path.startswith("/api/") and path not in _PURPOSES:
            signed_in = linked or tokens.accepts("page", request.cookies.get(self._cookie))
            return None if signed_in else HTMLResponse(SIGNED_OUT_PAGE, 401)
        bearer = headers.get("authorization", "").removeprefix("Bearer ")
        if tokens.accepts(_PURPOSES.get(path, "api"), bearer):
            return None
        return JSONResponse({"error": _SIGN_IN, "code": "signed_out"}, 401)
