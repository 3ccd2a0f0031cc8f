"""JSON-RPC with `codex app-server`: the shared daemon on its socket, or a private one on pipes."""

import asyncio
import contextlib
import random
from collections.abc import AsyncIterator, Awaitable, Callable
from pathlib import Path
from typing import Any

import msgspec

from jarvis import __version__
from jarvis.core.errors import JarvisError
from jarvis.core.jsonlines import JsonLinesProcess, PendingRequests
from jarvis.core.reading import real_path
from jarvis.harness.codex import config_dir
from jarvis.harness.installer import Version, version_in

Json = dict[str, Any]
OnMessage = Callable[[Json], None]

_MESSAGE_BYTES = 64 << 20
_ANSWER_SECONDS = 20
_EXIT_SECONDS = 5
_OVERLOADED = -32001
_RETRY_SECONDS = (0.1, 0.4, 1.6)


class RefusedError(JarvisError):
    """Codex answered with an error, so it did not do what was asked."""


def daemon_socket(folder: Path) -> Path:
    return folder / "app-server-control" / "app-server-control.sock"


def as_input(text: str) -> list[Json]:
    return [{"type": "text", "text": text}]


class AppServer:
    """One connection to an app-server."""

    def __init__(self, send: Callable[[Json], Awaitable[None]], pid: int | None) -> None:
        self.pid = pid
        self.version: Version = ()
        self.closed = asyncio.Event()
        self._send = send
        self._pending: PendingRequests[Json] = PendingRequests()

    async def request(self, method: str, seconds: float = _ANSWER_SECONDS, /, **params: Any) -> Any:
        """Send a request and return its result. It is sent again if the server is overloaded and has not acted."""
        response = await self._exchange(method, params, seconds)
        for pause in _RETRY_SECONDS:
            if response.get("error", {}).get("code") == _OVERLOADED:
                await asyncio.sleep(pause * random.uniform(1, 1.5))
                response = await self._exchange(method, params, seconds)
        if "error" in response:
            raise RefusedError(f"Codex refused {method}: {response['error'].get('message')}")
        return response["result"]

    async def _exchange(self, method: str, params: Json, seconds: float) -> Json:
        with self._pending.open() as (number, reply):
            await self.send({"id": number, "method": method, "params": params})
            try:
                return await asyncio.wait_for(reply, seconds)
            except TimeoutError as error:
                raise JarvisError(f"Codex did not answer {method} within {seconds:g} s.") from error

    async def send(self, message: Json) -> None:
        if self.closed.is_set():
            raise JarvisError("The connection to Codex is closed.")
        await self._send(message)

    @contextlib.asynccontextmanager
    async def opened(self, messages: AsyncIterator[Json], on_message: OnMessage | None) -> AsyncIterator[None]:
        """Greet the server, and pass its notifications and requests to `on_message` for the length of the block."""
        reader = asyncio.create_task(self._read(messages, on_message))
        try:
            client = {"name": "jarvis", "title": "Jarvis", "version": __version__}
            about = await self.request("initialize", clientInfo=client, capabilities={"experimentalApi": True})
            self.version = version_in(about.get("userAgent", ""))
            await self.send({"method": "initialized"})
            yield
        finally:
            reader.cancel()
            await asyncio.wait([reader])
            if not reader.cancelled():
                reader.result()

    async def _read(self, messages: AsyncIterator[Json], on_message: OnMessage | None) -> None:
        try:
            async for message in messages:
                if "method" not in message:
                    self._pending.resolve(message.get("id", 0), message)
                elif on_message:
                    on_message(message)
        finally:
            self.closed.set()
            self._pending.fail_all("The connection to Codex closed before it had answered.")


@contextlib.asynccontextmanager
async def connect_daemon(on_message: OnMessage | None = None, folder: Path | None = None) -> AsyncIterator[AppServer]:
    """Connect to the shared daemon of a config folder."""
    from websockets.asyncio.client import unix_connect
    from websockets.exceptions import ConnectionClosed, WebSocketException

    from jarvis.core.processes import peer_pid

    try:
        # No pings: they would wake both daemons at rest, and a local socket reports its own closing.
        link = await unix_connect(
            real_path(daemon_socket(folder or config_dir())),
            max_size=_MESSAGE_BYTES,
            compression=None,
            ping_interval=None,
        )
    except (OSError, WebSocketException) as error:
        raise JarvisError(f"Codex's daemon is not reachable: {error}") from error

    async def send(message: Json) -> None:
        try:
            await link.send(msgspec.json.encode(message).decode())
        except ConnectionClosed as error:
            raise JarvisError("The connection to Codex is closed.") from error

    async def messages() -> AsyncIterator[Json]:
        with contextlib.suppress(ConnectionClosed):
            async for data in link:
                with contextlib.suppress(msgspec.DecodeError):
                    yield msgspec.json.decode(data, type=Json)

    server = AppServer(send, peer_pid(link.transport.get_extra_info("socket")))
    async with link, server.opened(messages(), on_message):
        yield server


@contextlib.asynccontextmanager
async def spawn_private(*command: str | Path, on_message: OnMessage | None = None) -> AsyncIterator[AppServer]:
    """Start an app-server that serves only the caller, and stop it after the block."""
    # In a group of its own, or the child of npm's wrapper script would outlive the wrapper.
    child = await JsonLinesProcess.start("Codex", [*command, "app-server"], own_group=True)

    async def send(message: Json) -> None:
        child.send(message)

    try:
        server = AppServer(send, child.pid)
        async with server.opened(child.messages(Json, skip_invalid=True), on_message):
            yield server
    finally:
        await child.stop(grace_seconds=_EXIT_SECONDS)
