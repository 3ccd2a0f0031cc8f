"""The client of the daemon's API, over its private socket.

It speaks HTTP/1.0 by hand, because importing an HTTP library takes longer than all the rest of `jarvis sessions`.
"""

import json
import os
import re
import socket
import sys
import time
from collections.abc import Iterator
from typing import Any, BinaryIO

from jarvis.core.errors import InvalidError, JarvisError, NotFoundError
from jarvis.core.home import Home
from jarvis.core.limits import BODY_BYTES

_ANSWER_SECONDS = 45
_START_SECONDS = 30


class DaemonDownError(JarvisError):
    def __init__(self) -> None:
        super().__init__("The Jarvis daemon is not running. Start it with `jarvis`, or `jarvis daemon`.")


class Client:
    def __init__(self, home: Home | None = None, *, as_agent: bool = False, timeout: float = _ANSWER_SECONDS) -> None:
        """With `as_agent`, the client gives up the user's rights, whoever runs it."""
        self.home = home or Home()
        self._timeout = timeout
        self._headers = "Jarvis-Caller: agent\r\n" if as_agent else ""

    def call(self, action: str, /, **params: Any) -> Any:
        """Run an action. Parameters that are None are left at their defaults."""
        return self.send(action, {name: value for name, value in params.items() if value is not None})

    def send(self, action: str, params: dict[str, Any]) -> Any:
        """Run an action with exactly these parameters, null ones included."""
        if not re.fullmatch(r"[\w.-]+", action, re.ASCII) or not action.strip("."):
            raise NotFoundError(f"There is no action called {action!r}. GET /api/actions lists them.")
        return self._fetch(f"POST /api/actions/{action}", _body(params), self._timeout)

    def events(self, after: int | None = None) -> Iterator[tuple[int, dict[str, Any]]]:
        """Yield (position, event) until the daemon stops. Without `after`, the first event is a snapshot."""
        request = "GET /api/events"
        if after is not None:
            request += f"?after={after}"
        with self._open(request, b"", None) as stream:
            position = 0
            for line in stream:
                if line.startswith(b"id: "):
                    position = int(line[4:])
                elif line.startswith(b"data: ") and line.endswith(b"\n"):
                    yield position, json.loads(line[6:])

    def is_running(self) -> bool:
        try:
            return isinstance(self._fetch("GET /", b"", 5), dict)
        except DaemonDownError:
            return False

    def start_daemon(self) -> None:
        """Start the daemon in the background unless it runs, and wait until it answers."""
        if self.is_running():
            return
        import subprocess
        import tempfile

        with tempfile.TemporaryFile() as complaints:
            daemon = subprocess.Popen(
                [sys.executable, "-P", "-m", "jarvis", "daemon", "--quiet"],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=complaints,
                cwd="/",
                env={**os.environ, "JARVIS_HOME": str(self.home.root)},
                start_new_session=True,
            )
            deadline = time.monotonic() + _START_SECONDS
            while not self.is_running():
                if daemon.poll() is not None or time.monotonic() > deadline:
                    complaints.seek(0)
                    reason = complaints.read().decode(errors="replace").strip().removeprefix("Error: ")
                    raise JarvisError(f"The daemon did not start. {reason or f'See {self.home.log}.'}")
                time.sleep(0.03)

    def stop_daemon(self) -> bool:
        """Stop the daemon, and return whether there was one to stop."""
        if self.is_running():
            self.call("daemon.stop")
        elif not self._terminate_daemon():
            return False
        deadline = time.monotonic() + _START_SECONDS
        while self.home.pid_file.exists() and self.home.pid_file.stat().st_size:
            if time.monotonic() > deadline:
                raise JarvisError(f"The daemon did not stop. Its pid is in {self.home.pid_file}.")
            time.sleep(0.03)
        return True

    def _terminate_daemon(self) -> bool:
        """Signal a daemon whose socket is gone. Its pid is sure to be its own while it holds the file's lock."""
        import signal

        from jarvis.core.locks import is_held

        if not is_held(self.home.pid_file):
            return False
        pid = self.home.pid_file.read_text().strip()
        if not pid.isdigit():
            return False
        try:
            os.kill(int(pid), signal.SIGTERM)
        except ProcessLookupError:  # it has just died, and a child that it was starting still held the lock
            return False
        return True

    def _fetch(self, request: str, body: bytes, timeout: float) -> Any:
        try:
            with self._open(request, body, timeout) as response:
                return json.load(response)
        except TimeoutError as error:
            raise JarvisError(f"The daemon did not answer within {timeout:g} s. See {self.home.log}.") from error
        except (ConnectionError, ValueError) as error:
            raise JarvisError(f"The daemon stopped before it had answered. See {self.home.log}.") from error

    def _open(self, request: str, body: bytes, timeout: float | None) -> BinaryIO:
        with socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(timeout)
            try:
                connection.connect(str(self.home.socket))
            except OSError as error:
                raise DaemonDownError from error
            connection.sendall(
                f"{request} HTTP/1.0\r\n{self._headers}Content-Length: {len(body)}\r\n\r\n".encode() + body
            )
            response = connection.makefile("rb")
        status = response.readline()
        while response.readline().strip():
            pass
        if status.split()[1:2] != [b"200"]:
            with response:
                if not status:
                    raise DaemonDownError
                raise JarvisError(json.load(response)["error"])
        return response


def _body(params: dict[str, Any]) -> bytes:
    """Encode a request's body. What the daemon would refuse obscurely is refused here with a clear message."""
    try:
        body = json.dumps(params, ensure_ascii=False, allow_nan=False).encode()
    except UnicodeEncodeError as error:
        raise InvalidError("The text is not valid UTF-8. Nothing was sent.") from error
    except ValueError as error:
        raise InvalidError("A number must be finite. Nothing was sent.") from error
    if len(body) > BODY_BYTES:
        raise InvalidError(f"The request is larger than {BODY_BYTES >> 20} MiB. Nothing was sent.")
    return body
