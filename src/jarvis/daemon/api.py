"""The HTTP routes. Those of actions derive from the registry."""

import functools
import time
from pathlib import Path
from typing import Annotated, Any, cast

import msgspec
from msgspec import inspect
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.gzip import GZipMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, Response, StreamingResponse
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from jarvis import __version__
from jarvis.app import App
from jarvis.core.errors import FieldError, ForbiddenError, InvalidError, JarvisError, NotFoundError
from jarvis.core.gate import Audit
from jarvis.core.limits import BODY_BYTES
from jarvis.daemon.guard import SOCKET, Access, Guard, device_cookie
from jarvis.daemon.openapi import describe
from jarvis.daemon.stream import follow, until
from jarvis.phone import rights
from jarvis.sessions.events import Snapshot

_PANEL = Path(__file__).with_name("panel")
_STATUS = {"invalid": 400, "forbidden": 403, "not_found": 404, "failed": 409}
_PAIRING_BYTES = 4096


class _Pairing(msgspec.Struct, frozen=True):
    code: str
    name: Annotated[str, msgspec.Meta(max_length=60)] = ""


def create_api(app: App, access: Access) -> ASGIApp:
    async def root(request: Request) -> Response:
        if _socket_peer(request) is not None:
            return _json({"name": "jarvis", "version": __version__})
        return FileResponse(_PANEL / "index.html")

    async def sign_in(request: Request) -> Response:
        if request.scope["caller"].role != "user":
            raise ForbiddenError("Signing in is for the user alone.")
        return _json({"token": access.tokens.issue("api")})

    async def worker(request: Request) -> Response:
        """Serve the service worker from the root, since its scope is the folder that it is served from."""
        return FileResponse(_PANEL / "worker.js")

    async def pair(request: Request) -> Response:
        if not request.scope.get("remote"):
            raise ForbiddenError("A device is paired at the address in `phone.origin`.")
        try:
            given = msgspec.json.decode(await _body(request, _PAIRING_BYTES), type=_Pairing)
        except (ValueError, RecursionError) as error:
            raise InvalidError(f"Bad input for pairing: {error}") from error
        device, token = access.devices.admit(given.code, given.name)
        app.context.journal.audit(Audit(time.time(), device.caller, "phone.pair", "{}", "ok"))
        response = _json({"token": token})
        response.headers["Set-Cookie"] = device_cookie(device)
        return response

    def is_shut_out(request: Request) -> bool:
        """Return whether the device of a request that was let in has been shut out since."""
        device = request.scope.get("device")
        return bool(device) and not (device in access.devices.all and access.devices.origin())

    def check_device(request: Request, name: str, given: Any) -> None:
        if is_shut_out(request):
            raise ForbiddenError("This device has been shut out.")
        if name not in app.gate.actions:
            return
        reason = rights.refusal(app.gate.actions[name], given)
        if reason:
            app.context.journal.audit(Audit(time.time(), request.scope["caller"], name, "{}", f"forbidden: {reason}"))
            raise ForbiddenError(reason)

    async def run_action(request: Request) -> Response:
        name = request.path_params["name"]
        given: Any = dict(request.query_params)
        if request.method == "POST":
            try:
                given = msgspec.json.decode(await _body(request) or b"{}")
            except (ValueError, RecursionError) as error:
                raise InvalidError(f"The body is not valid JSON: {error}") from error
        elif name in app.gate.actions and app.gate.actions[name].risk != "read":
            raise InvalidError(f"{name} must be called with POST.")
        elif name in app.gate.actions:
            lists = _lists_in(app.gate.actions[name].params) & given.keys()
            given |= {key: request.query_params.getlist(key) for key in lists}
        if "device" in request.scope:
            check_device(request, name, given)
        result = await app.gate.run(name, given, request.scope["caller"])
        if "device" in request.scope:
            result = rights.shown(result)
        return _json(result)

    async def events(request: Request) -> Response:
        reason = app.gate.refusal(app.gate.actions["sessions.list"], request.scope["caller"])
        if reason:
            raise ForbiddenError(f"The stream tells of every session. {reason}")
        frames = follow(
            app.context.journal,
            _resume_position(request),
            snapshot,
            flashes=request.scope["caller"].role == "user",
        )
        # A revocation is itself an event, so the stream wakes and ends at once. nginx would hold frames back.
        allowed = until(lambda: is_shut_out(request), frames)
        return StreamingResponse(allowed, headers={"X-Accel-Buffering": "no"}, media_type="text/event-stream")

    def snapshot() -> Snapshot:
        return Snapshot(app.tracker.sessions(), app.tracker.inbox())

    async def plugin(request: Request) -> Response:
        pid = _socket_peer(request)
        if not pid:
            raise NotFoundError("This route is for Jarvis's own plugins, on the socket.")
        watcher = app.tracker.watcher_called(request.path_params["harness"])
        return _json(await watcher.exchange(pid, await _body(request)))

    @functools.cache
    def document() -> dict[str, Any]:
        return describe(app.gate.actions.values())

    async def openapi(request: Request) -> Response:
        return _json(document())

    async def actions(request: Request) -> Response:
        return _json([{"name": a.name, "risk": a.risk, "summary": a.summary} for a in app.gate.actions.values()])

    @functools.cache
    def exporter() -> Any:
        from jarvis.daemon.metrics import Metrics

        return Metrics(app.gate)

    async def metrics(request: Request) -> Response:
        return Response(await exporter().render(request.scope["caller"]), media_type="text/plain; version=0.0.4")

    routes = [
        Route("/metrics", metrics),
        Route("/", root),
        Route("/worker.js", worker),
        Route("/api/pair", pair, methods=["POST"]),
        Route("/api/sign-in", sign_in, methods=["POST"]),
        Route("/api/openapi.json", openapi),
        Route("/api/actions", actions),
        Route("/api/actions/{name}", run_action, methods=["GET", "POST"]),
        Route("/api/events", events),
        Route("/api/plugins/{harness}", plugin, methods=["POST"]),
        Mount("/assets", StaticFiles(directory=_PANEL, check_dir=False), middleware=[Middleware(GZipMiddleware)]),
    ]
    return Guard(Starlette(routes=routes, exception_handlers={JarvisError: _failure, Exception: _failure}), access)


def _socket_peer(request: Request) -> int | None:
    """Return the caller's pid, if the request came over the Unix socket."""
    if request.client and request.client.host == SOCKET:
        return request.client.port
    return None


def _resume_position(request: Request) -> int | None:
    position = request.headers.get("last-event-id") or request.query_params.get("after")
    if position is None:
        return None
    if not position.isdecimal() or len(position) >= 19:
        raise InvalidError("The position to resume after must be an event's id.")
    return int(position)


async def _body(request: Request, limit: int = BODY_BYTES) -> bytes:
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > limit:
                size = f"{limit >> 20} MiB" if limit >> 20 else f"{limit >> 10} KiB"
                raise InvalidError(f"The request is larger than {size}.")
    except ClientDisconnect as error:
        raise InvalidError("The client left before it had sent the request.") from error
    return bytes(body)


def _json(value: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(value), status, media_type="application/json")


async def _failure(request: Request, error: Exception) -> Response:
    if isinstance(error, FieldError):
        particulars = {"field": error.field, "reason": error.reason, "detail": error.detail}
        return _json({"error": str(error), "code": error.code, **particulars}, _STATUS[error.code])
    if isinstance(error, JarvisError):
        return _json({"error": str(error), "code": error.code}, _STATUS[error.code])
    return _json({"error": f"Jarvis hit a fault: {error!r}. The daemon's log has more.", "code": "fault"}, 500)


def _lists_in(params: type) -> set[str]:
    """Return the fields that a query gives by repeating their name."""
    fields = cast(inspect.StructType, inspect.type_info(params)).fields
    return {field.encode_name for field in fields if _is_list(field.type)}


def _is_list(kind: inspect.Type) -> bool:
    if isinstance(kind, inspect.UnionType):
        return any(map(_is_list, kind.types))
    if isinstance(kind, inspect.Metadata):
        return _is_list(kind.type)
    return isinstance(kind, inspect.CollectionType)
