"""One SSH connection to `jarvis bridge` on another machine."""

import asyncio
import contextlib
import shlex
import tempfile
from collections.abc import Callable
from typing import Any

import msgspec

from jarvis.core.errors import JarvisError
from jarvis.core.jsonlines import ChildError, JsonLinesProcess, PendingRequests

OnEvent = Callable[[dict[str, Any]], None]

_ANSWER_SECONDS = 40
_EXIT_SECONDS = 1
_OPTIONS = (
    "BatchMode=yes",
    "ConnectTimeout=10",
    "ServerAliveInterval=5",
    "ServerAliveCountMax=3",
    "ClearAllForwardings=yes",
)
# A shell that SSH starts for a command has not read the user's profile.
_USUAL_PLACES = 'PATH="$PATH:$HOME/.local/bin:/opt/homebrew/bin:/usr/local/bin" exec "$0" bridge'


class BridgeMessage(msgspec.Struct):
    """An event, or the answer to the call with this `id`."""

    event: dict[str, Any] | None = None
    id: int = 0
    result: Any = None
    error: str | None = None


class Link:
    def __init__(self, host: str, program: str) -> None:
        self._host = host
        self._program = program
        self._ssh: JsonLinesProcess | None = None
        self._pending = PendingRequests[BridgeMessage]()

    async def hold(self, on_event: OnEvent) -> str:
        """Connect, and pass each event on until the link is down. Return the reason why it is."""
        # The errors go to a file, since a shared SSH connection can keep a pipe open long after this one has ended.
        with tempfile.TemporaryFile() as stderr:
            try:
                ssh = await JsonLinesProcess.start("ssh", self._command(), log=stderr)
            except ChildError as error:
                return str(error)
            self._ssh = ssh
            try:
                with contextlib.suppress(ChildError):  # a line past the limit
                    async for message in ssh.messages(BridgeMessage, skip_invalid=True):
                        self._handle(message, on_event)
            finally:
                self._ssh = None
                self._pending.fail_all(f"The link to {self._host} dropped. It is not known whether that arrived.")
                await ssh.stop(_EXIT_SECONDS)
            stderr.seek(0)
            return stderr.read()[-400:].decode(errors="replace").strip() or "The link dropped."

    async def call(self, action: str, params: Any) -> Any:
        """Run an action on the other machine, and return its result."""
        if not self._ssh:
            raise JarvisError(f"The link to {self._host} is down. Nothing was sent.")
        with self._pending.open() as (number, reply):
            self._ssh.send({"id": number, "action": action, "params": params})
            try:
                answer = await asyncio.wait_for(reply, _ANSWER_SECONDS)
            except TimeoutError as error:
                raise JarvisError(f"{self._host} did not answer. It is not known whether that arrived.") from error
        if answer.error is not None:
            raise JarvisError(answer.error)
        return answer.result

    def _command(self) -> list[str]:
        command = ["ssh", "-T", "-a"]
        for option in _OPTIONS:
            command += ["-o", option]
        return [*command, "--", self._host, shlex.join(("sh", "-c", _USUAL_PLACES, self._program))]

    def _handle(self, message: BridgeMessage, on_event: OnEvent) -> None:
        if not message.event:
            self._pending.resolve(message.id, message)
            return
        with contextlib.suppress(ValueError, RecursionError):  # an event in a shape that this release does not know
            on_event(message.event)
