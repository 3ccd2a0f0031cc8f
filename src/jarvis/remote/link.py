"""One SSH connection to `jarvis bridge` on another machine."""

import asyncio
import contextlib
import itertools
import shlex
import tempfile
from collections.abc import Callable
from typing import Any

import msgspec

from jarvis.core.errors import JarvisError

_ANSWER_SECONDS = 40
_LINE_BYTES = 64 << 20
_OPTIONS = (
    "BatchMode=yes",
    "ConnectTimeout=10",
    "ServerAliveInterval=5",
    "ServerAliveCountMax=3",
    "ClearAllForwardings=yes",
)
# A shell that SSH starts for a command has not read the user's profile.
_USUAL_PLACES = 'PATH="$PATH:$HOME/.local/bin:/opt/homebrew/bin:/usr/local/bin" exec "$0" bridge'


class Line(msgspec.Struct):
    """An event, or the answer to the call with this `id`."""

    event: dict[str, Any] | None = None
    id: int = 0
    result: Any = None
    error: str | None = None


class Link:
    def __init__(self, host: str, program: str) -> None:
        self._host = host
        self._program = program
        self._stdin: asyncio.StreamWriter | None = None
        self._numbers = itertools.count(1)
        self._answers: dict[int, asyncio.Future[Line]] = {}

    async def hold(self, on_event: Callable[[dict[str, Any]], None]) -> str:
        """Return the reason, once the link is down."""
        command = shlex.join(("sh", "-c", _USUAL_PLACES, self._program))
        options, pipe = (word for option in _OPTIONS for word in ("-o", option)), asyncio.subprocess.PIPE
        with tempfile.TemporaryFile() as complaints:
            try:
                ssh = await asyncio.create_subprocess_exec(
                    "ssh",
                    "-T",
                    "-a",
                    *options,
                    "--",
                    self._host,
                    command,
                    stdin=pipe,
                    stdout=pipe,
                    stderr=complaints,
                    limit=_LINE_BYTES,
                )
            except OSError as error:
                return f"Cannot run ssh: {error.strerror}."
            assert ssh.stdout
            self._stdin = ssh.stdin
            try:
                with contextlib.suppress(ValueError):  # a line past the limit
                    async for text in ssh.stdout:
                        self._hear(text, on_event)
            finally:
                self._stdin = None
                while self._answers:
                    if not (answer := self._answers.popitem()[1]).done():
                        answer.set_result(
                            Line(error=f"The link to {self._host} dropped. It is not known whether that arrived.")
                        )
                with contextlib.suppress(ProcessLookupError):
                    ssh.terminate()
                await ssh.wait()
            complaints.seek(0)
            return complaints.read()[-400:].decode(errors="replace").strip() or "The link dropped."

    async def call(self, action: str, params: Any) -> Any:
        if not self._stdin:
            raise JarvisError(f"The link to {self._host} is down. Nothing was sent.")
        number = next(self._numbers)
        self._answers[number] = asyncio.get_running_loop().create_future()
        self._stdin.write(msgspec.json.encode({"id": number, "action": action, "params": params}) + b"\n")
        try:
            answer = await asyncio.wait_for(self._answers[number], _ANSWER_SECONDS)
        except TimeoutError as error:
            raise JarvisError(f"{self._host} did not answer. It is not known whether that arrived.") from error
        finally:
            self._answers.pop(number, None)
        if answer.error is not None:
            raise JarvisError(answer.error)
        return answer.result

    def _hear(self, text: bytes, on_event: Callable[[dict[str, Any]], None]) -> None:
        with contextlib.suppress(ValueError, RecursionError):  # a shell's start-up file may print lines of its own
            line = msgspec.json.decode(text, type=Line)
            if line.event:
                on_event(line.event)
            elif (answer := self._answers.get(line.id)) and not answer.done():
                answer.set_result(line)
