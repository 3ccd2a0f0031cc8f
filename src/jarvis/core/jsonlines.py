"""The client for every child process that talks in JSON, one value a line, on its standard input and output."""

import asyncio
import contextlib
import itertools
import os
import re
import signal
import sys
from asyncio.subprocess import PIPE, Process
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from pathlib import Path
from typing import IO, Any, Generic, Self, TypeVar

import msgspec

from jarvis.core.errors import JarvisError

T = TypeVar("T")

LINE_BYTES = 256 << 20
"""The longest line that a child may write."""

_STDERR_BYTES = 2000
_EXIT_SECONDS = 2


class ChildError(JarvisError):
    """A child process could not be started, or wrote something that is not a message."""


class ChildEndedError(ChildError):
    """A child process ended while a message was expected from it."""

    def __init__(self, name: str, exit_status: int | None, stderr: str) -> None:
        super().__init__(f"{name} ended with status {exit_status}. {_cause_in(stderr)}".strip())
        self.exit_status = exit_status
        self.stderr = stderr


def _cause_in(stderr: str) -> str:
    """Return the line that says why a program ended. That is the last, except that Node.js ends with its version."""
    rest, _, last_line = stderr.rpartition("\n")
    errors = re.findall(r"^\w*Error\b.*", rest, re.MULTILINE)
    if errors and last_line.startswith("Node.js v"):
        return f"{errors[-1]} ({last_line})"
    return last_line


def python_module(module: str, *arguments: str | Path) -> list[str | Path]:
    """Return the command that runs one of Jarvis's modules, without importing from the working folder."""
    return [sys.executable, "-P", "-m", module, *arguments]


class JsonLinesProcess:
    """A running child process. Whoever starts one must also call `stop`, even after it has ended by itself."""

    def __init__(self, name: str, process: Process, *, own_group: bool) -> None:
        assert process.stdin
        assert process.stdout
        self.name = name
        self.pid = process.pid
        self._process = process
        self._stdin = process.stdin
        self._stdout = process.stdout
        self._own_group = own_group
        self._killed = False
        self._stderr_tail = b""
        self._stderr_reader = asyncio.create_task(self._read_stderr())

    @classmethod
    async def start(
        cls,
        name: str,
        command: Sequence[str | Path],
        *,
        cwd: str | Path | None = None,
        env: Mapping[str, str] | None = None,
        log: IO[bytes] | None = None,
        own_group: bool = False,
        line_bytes: int = LINE_BYTES,
    ) -> Self:
        """Start a child. `name` begins the sentences of its errors, as in "The audio process".

        Its standard error goes to `log`. Without a log, the end of it is kept for `ChildEndedError`.
        With `own_group` it leads a process group, and whatever it has started is killed with it.
        """
        try:
            process = await asyncio.create_subprocess_exec(
                *command,
                cwd=cwd,
                env=env,
                stdin=PIPE,
                stdout=PIPE,
                stderr=log or PIPE,
                limit=line_bytes,
                process_group=0 if own_group else None,
            )
        except OSError as error:
            raise ChildError(f"Cannot run {command[0]}: {error.strerror}.") from error
        return cls(name, process, own_group=own_group)

    @property
    def is_running(self) -> bool:
        return not self._killed and self._process.returncode is None and not self._stdout.at_eof()

    def send(self, message: object) -> None:
        """Write one message. It is dropped if the child has gone, which the reading side then reports."""
        if not self._stdin.is_closing():
            self._stdin.write(msgspec.json.encode(message) + b"\n")

    async def read_line(self) -> bytes | None:
        """Return the next line undecoded, or None once the output has ended. It is safe to cancel."""
        try:
            line = await self._stdout.readline()
        except ValueError as error:
            raise ChildError(f"{self.name} wrote a line that is too long.") from error
        if not line.endswith(b"\n"):  # a child that is killed can leave half a line
            return None
        return line

    async def receive(self, shape: Any) -> Any:
        """Return the next message, decoded as `shape`. Raise `ChildEndedError` if there will be none."""
        line = await self.read_line()
        if line is None:
            raise await self.ended_error()
        return self._decode(line, shape)

    async def messages(self, shape: Any, *, skip_invalid: bool = False) -> AsyncIterator[Any]:
        """Yield each message, decoded as `shape`, until the output ends.

        `skip_invalid` is for programs behind a wrapper script or a login shell, which may print lines of their own.
        """
        while line := await self.read_line():
            try:
                message = self._decode(line, shape)
            except ChildError:
                if skip_invalid:
                    continue
                raise
            yield message

    async def ended_error(self) -> ChildEndedError:
        """Stop a child whose output has ended, and return the error that says how it ended."""
        await self.stop(grace_seconds=_EXIT_SECONDS)
        stderr = self._stderr_tail.decode(errors="replace").strip()
        return ChildEndedError(self.name, self._process.returncode, stderr)

    def close_input(self) -> None:
        """Close the child's standard input, which asks it to finish and exit."""
        self._stdin.close()

    def kill(self) -> None:
        """Kill the child at once, without waiting for it."""
        if self._killed:
            return
        self._killed = True
        with contextlib.suppress(ProcessLookupError, PermissionError):
            if self._own_group:
                os.killpg(self.pid, signal.SIGKILL)
            else:
                self._process.kill()

    async def stop(self, grace_seconds: float | None = 0) -> None:
        """Close the child's input, give it `grace_seconds` to exit (None has no limit), and then kill it."""
        self.close_input()
        try:
            if grace_seconds != 0:
                await self._wait(grace_seconds)
        finally:
            self.kill()
        await self._wait(_EXIT_SECONDS)  # something that it started may hold the pipes open

    async def _wait(self, seconds: float | None) -> None:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._process.wait()
                await asyncio.wait([self._stderr_reader])

    def _decode(self, line: bytes, shape: Any) -> Any:
        try:
            return msgspec.json.decode(line, type=shape)
        except (ValueError, RecursionError) as error:
            raise ChildError(f"{self.name} wrote a line that is not a message: {error}") from error

    async def _read_stderr(self) -> None:
        if not self._process.stderr:
            return
        while chunk := await self._process.stderr.read(1 << 16):
            self._stderr_tail = (self._stderr_tail + chunk)[-_STDERR_BYTES:]


class PendingRequests(Generic[T]):
    """The numbered requests that wait for a reply, in a protocol where several can be open at once."""

    def __init__(self) -> None:
        self._numbers = itertools.count(1)
        self._replies: dict[int, asyncio.Future[T]] = {}

    def __len__(self) -> int:
        return len(self._replies)

    @contextlib.contextmanager
    def open(self) -> Iterator[tuple[int, asyncio.Future[T]]]:
        """Give a new request its number and the future of its reply, for the length of the block."""
        number = next(self._numbers)
        reply: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        self._replies[number] = reply
        try:
            yield number, reply
        finally:
            del self._replies[number]

    def resolve(self, number: int, value: T) -> None:
        """Hand a reply to its request. A reply that nobody waits for is dropped."""
        reply = self._replies.get(number)
        if reply and not reply.done():
            reply.set_result(value)

    def fail_all(self, reason: str) -> None:
        """Make every open request raise `ChildError`."""
        for reply in self._replies.values():
            if not reply.done():
                reply.set_exception(ChildError(reason))
