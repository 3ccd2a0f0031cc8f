"""The daemon's process: its lock, log, sockets and life cycle."""

import asyncio
import contextlib
import fcntl
import logging
import logging.handlers
import os
import resource
import signal
import socket
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import uvicorn
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from jarvis.app import App
from jarvis.core.errors import JarvisError
from jarvis.core.feature import keep_running
from jarvis.core.home import Home
from jarvis.core.journal import MIGRATIONS
from jarvis.core.processes import peer_pid
from jarvis.core.sockets import check_room_for_sockets
from jarvis.core.store import repair
from jarvis.daemon.about import About
from jarvis.daemon.api import create_api
from jarvis.daemon.guard import SOCKET, Access
from jarvis.daemon.signin import Tokens
from jarvis.install.runtime import install_runtime
from jarvis.sessions.tracker import WatcherFactory

_LOG_BYTES = 1 << 20
_OPEN_FILES = 1024  # as on Linux. `select` takes no descriptor beyond it


class _Protocol(HttpToolsProtocol):
    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        connection = transport.get_extra_info("socket")
        if connection.family == socket.AF_UNIX:
            self.client = (SOCKET, peer_pid(connection) or 0)
        else:  # asyncio skips this on a socket made by `create_server`, and a body then waits 40 ms behind its headers
            with contextlib.suppress(OSError):
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)


class _Server(uvicorn.Server):
    """Waits to be told to stop, where uvicorn would wake ten times a second to ask."""

    def __init__(self, config: uvicorn.Config, stopping: asyncio.Event) -> None:
        super().__init__(config)
        self._stopping = stopping

    async def main_loop(self) -> None:
        await self._stopping.wait()
        await asyncio.sleep(0.05)  # lets the answer to `daemon.stop` go out
        for connection in list(self.server_state.connections):
            connection.transport.close()  # streams and long polls would never finish by themselves
        for task in self.server_state.tasks:
            task.cancel()

    @contextlib.contextmanager
    def capture_signals(self) -> Iterator[None]:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            asyncio.get_running_loop().add_signal_handler(number, self._stopping.set)
        yield


def serve(home: Home, on_ready: Callable[[Access], None], watchers: Mapping[str, WatcherFactory] | None = None) -> None:
    """Run the daemon until it is stopped. `on_ready` is called once connections are accepted."""
    check_room_for_sockets(home)
    _allow_enough_files()
    home.claim()
    with _only_daemon(home):
        install_runtime(home)
        _log_to_file(home)
        asyncio.run(_serve(home, on_ready, watchers))


async def _serve(home: Home, on_ready: Callable[[Access], None], watchers: Mapping[str, WatcherFactory] | None) -> None:
    damage = repair(home.database, MIGRATIONS)
    app = App(home, watchers)
    stopping = asyncio.Event()
    journal = app.context.journal
    if damage:
        journal.report(damage)
    with contextlib.closing(journal), _listen_on_port(app.context.settings.current().port) as tcp:
        access = Access(
            Tokens(home), tcp.getsockname()[1], app.tracker.agent_pids, app.launcher.run_of, app.phone.devices
        )
        app.gate.add([About(app.context, access, stopping.set)])
        await app.intake.refresh()
        config = uvicorn.Config(
            create_api(app, access),
            http=_Protocol,
            ws="none",
            lifespan="off",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            date_header=False,
        )
        with _listen_on_socket(home) as unix:
            async with asyncio.TaskGroup() as tasks:
                running = [tasks.create_task(keep_running(feature.run, journal)) for feature in app.features]
                on_ready(access)
                await _Server(config, stopping).serve([unix, tcp])
                for task in running:
                    task.cancel()


@contextlib.contextmanager
def _only_daemon(home: Home) -> Iterator[None]:
    with open(os.open(home.pid_file, os.O_RDWR | os.O_CREAT, 0o600), "r+b", buffering=0) as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            pid = lock.read().decode().strip()
            raise JarvisError(f"A Jarvis daemon is already running for {home.root} (pid {pid}).") from None
        try:
            lock.truncate(lock.write(b"%d\n" % os.getpid()))
        except OSError as error:
            raise JarvisError(f"Cannot write to {home.pid_file}: {error.strerror}.") from error
        try:
            yield
        finally:
            lock.truncate(0)


def _allow_enough_files() -> None:
    """Raise the limit on open files. macOS starts a process with 256, and each session and open request holds one."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _OPEN_FILES
    if 0 <= hard < wanted:
        wanted = hard
    if 0 <= soft < wanted:
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def _log_to_file(home: Home) -> None:
    handler = logging.handlers.RotatingFileHandler(home.log, maxBytes=_LOG_BYTES, backupCount=2, encoding="utf-8")
    # Cancelling open streams at shutdown is no fault.
    handler.addFilter(lambda record: not (record.exc_info and record.exc_info[0] is asyncio.CancelledError))
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", handlers=[handler])
    logging.raiseExceptions = False


def _listen_on_port(port: int) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", port))
    except OSError:
        return socket.create_server(("127.0.0.1", 0))


@contextlib.contextmanager
def _listen_on_socket(home: Home) -> Iterator[socket.socket]:
    home.socket.unlink(missing_ok=True)
    with socket.create_server(str(home.socket), family=socket.AF_UNIX, backlog=1024) as listener:
        home.socket.chmod(0o600)
        try:
            yield listener
        finally:
            home.socket.unlink(missing_ok=True)
