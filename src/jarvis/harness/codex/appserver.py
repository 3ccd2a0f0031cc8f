"""JSON-RPC with `codex app-server`: the shared daemon on its socket, or a private one on pipes."""

import asyncio
import contextlib
import itertools
import os
import random
import signal
from collections.abc import AsyncIterator, Awaitable, Callable
from pathlib import Path
from typing import Any

import msgspec

from jarvis import __version__
from jarvis.core.errors import JarvisError
from jarvis.harness.codex import config_dir
from jarvis.harness.installer import Version, version_in

Json = dict[str, Any]
OnMessage = Callable[[Json], None]

_MESSAGE_BYTES = 64 << 20
_ANSWER_SECONDS = 20
_OVERLOADED = -32001
_RETRY_SECONDS = (0.1, 0.4, 1.6)


class RefusedError(JarvisError):
    """Codex answered with an error, so it did not do what was asked."""


def daemon_socket(folder: Path) -> Path:
    return folder / "app-server-control" / "app-server-control.sock"


def as_input(text: str) -> list[Json]:
    return [{"type": "text", "text": text}]


class AppServer:
    def __init__(self, send: Callable[[str], Awaitable[None]], pid: int | None) -> None:
        self.pid = pid
        self.version: Version = ()
        self.closed = asyncio.Event()
        self._send = send
        self._ids = itertools.count(1)
        self._pending: dict[int, asyncio.Future[Json]] = {}

    async def request(self, method: str, seconds: float = _ANSWER_SECONDS, /, **params: Any) -> Any:
        """An overloaded server has not acted on the request, and asks its clients to try again."""
        response = await self._exchange(method, params, seconds)
        for pause in _RETRY_SECONDS:
            if response.get("error", {}).get("code") == _OVERLOADED:
                await asyncio.sleep(pause * random.uniform(1, 1.5))
                response = await self._exchange(method, params, seconds)
        if "error" in response:
            raise RefusedError(f"Codex refused {method}: {response['error'].get('message')}")
        return response["result"]

    async def _exchange(self, method: str, params: Json, seconds: float) -> Json:
        number = next(self._ids)
        answer: asyncio.Future[Json] = asyncio.get_running_loop().create_future()
        self._pending[number] = answer
        try:
            await self.send({"id": number, "method": method, "params": params})
            return await asyncio.wait_for(answer, seconds)
        except TimeoutError as error:
            raise JarvisError(f"Codex did not answer {method} within {seconds:g} s.") from error
        finally:
            del self._pending[number]

    async def send(self, message: Json) -> None:
        if self.closed.is_set():
            raise JarvisError("The connection to Codex is closed.")
        await self._send(msgspec.json.encode(message).decode())

    @contextlib.asynccontextmanager
    async def opened(self, messages: AsyncIterator[str | bytes], on_message: OnMessage | None) -> AsyncIterator[None]:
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

    async def _read(self, messages: AsyncIterator[str | bytes], on_message: OnMessage | None) -> None:
        try:
            async for data in messages:
                with contextlib.suppress(msgspec.DecodeError):  # a wrapper script may print a line of its own
                    message = msgspec.json.decode(data, type=Json)
                    if "method" in message:
                        if on_message:
                            on_message(message)
                    elif (answer := self._pending.get(message.get("id", 0))) and not answer.done():
                        answer.set_result(message)
        finally:
            self.closed.set()
            for answer in self._pending.values():
                if not answer.done():
                    answer.set_exception(JarvisError("The connection to Codex closed before it had answered."))


@contextlib.asynccontextmanager
async def connect_daemon(on_message: OnMessage | None = None, folder: Path | None = None) -> AsyncIterator[AppServer]:
    from websockets.asyncio.client import unix_connect
    from websockets.exceptions import ConnectionClosed, WebSocketException

    from jarvis.core.processes import peer_pid

    try:
        # No pings: they would wake both daemons at rest, and a local socket reports its own closing.
        link = await unix_connect(
            str(daemon_socket(folder or config_dir()).resolve()),
            max_size=_MESSAGE_BYTES,
            compression=None,
            ping_interval=None,
        )
    except (OSError, WebSocketException) as error:
        raise JarvisError(f"Codex's daemon is not reachable: {error}") from error

    async def send(text: str) -> None:
        try:
            await link.send(text)
        except ConnectionClosed as error:
            raise JarvisError("The connection to Codex is closed.") from error

    async def messages() -> AsyncIterator[str | bytes]:
        with contextlib.suppress(ConnectionClosed):
            async for message in link:
                yield message

    server = AppServer(send, peer_pid(link.transport.get_extra_info("socket")))
    async with link, server.opened(messages(), on_message):
        yield server


@contextlib.asynccontextmanager
async def spawn_private(*command: str | Path, on_message: OnMessage | None = None) -> AsyncIterator[AppServer]:
    pipe, nowhere = asyncio.subprocess.PIPE, asyncio.subprocess.DEVNULL
    try:
        child = await asyncio.create_subprocess_exec(
            *command, "app-server", stdin=pipe, stdout=pipe, stderr=nowhere, limit=_MESSAGE_BYTES, process_group=0
        )
    except OSError as error:
        raise JarvisError(f"Cannot run {command[0]}: {error.strerror}.") from error
    stdin, stdout = child.stdin, child.stdout
    assert stdin
    assert stdout

    async def send(text: str) -> None:
        stdin.write(text.encode() + b"\n")

    try:
        server = AppServer(send, child.pid)
        async with server.opened(stdout, on_message):
            yield server
    finally:
        stdin.close()
        try:
            await asyncio.wait_for(child.wait(), 5)
        except TimeoutError:
            os.killpg(child.pid, signal.SIGKILL)  # the npm wrapper's child would outlive the wrapper
            await child.wait()
