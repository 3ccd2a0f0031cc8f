"""The way out of a sandbox that has no network: a proxy to the project's registries, and its local services.

On Linux the sandbox has a loopback of its own. Its first process opens the ports there and hands them out, so that
this process can serve them. On macOS the loopback is shared, and only the proxy is needed.
"""

import asyncio
import contextlib
import functools
import os
import socket
import sys

from jarvis.core.sandbox import Sandbox
from jarvis.harness import proxy
from jarvis.harness.services import Handler, relays
from jarvis.harness.shell import PROXY_PORT, proxy_variables

_BACKLOG = 1024
_OPEN_PORTS = """\
import _signal, _socket, os, sys
way_out = _socket.socket(fileno=int(sys.argv[1]))
for port in sys.argv[2].split():
    listener = _socket.socket()
    listener.bind(("127.0.0.1", int(port)))
    listener.listen(128)
    descriptor = listener.fileno().to_bytes(4, sys.byteorder)
    way_out.sendmsg([b"."], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, descriptor)])
way_out.close()
for number in (_signal.SIGPIPE, _signal.SIGXFSZ):  # Python ignores them, and the command would inherit that
    _signal.signal(number, _signal.SIG_DFL)
os.execv(sys.argv[3], sys.argv[3:])
"""


class Gateway(contextlib.ExitStack):
    """Start the command with `prefix`, `variables` and `descriptors`, and then call `serve`."""

    def __init__(self, sandbox: Sandbox) -> None:
        super().__init__()
        self._sandbox = sandbox
        self._listeners: list[socket.socket] = []
        self._pair: tuple[socket.socket, socket.socket] | None = None
        self.prefix: list[str] = []
        self.descriptors: list[int] = []
        self.readable: tuple[str, ...] = ()
        self.variables: dict[str, str] = {}
        if sandbox.network or not (sandbox.hosts or sandbox.services):
            return

        if sys.platform == "darwin":
            self._listeners.append(self.enter_context(socket.create_server(("127.0.0.1", 0))))
            port = self._listeners[0].getsockname()[1]
        else:
            port = PROXY_PORT
            ours, theirs = socket.socketpair()
            self._pair = (self.enter_context(ours), self.enter_context(theirs))
            python = os.path.realpath(sys.executable)
            ports = " ".join(map(str, (port, *sandbox.services)))
            self.prefix = [python, "-I", "-S", "-c", _OPEN_PORTS, str(theirs.fileno()), ports]
            self.descriptors = [theirs.fileno()]
            self.readable = (python, sys.base_prefix)
        if sandbox.hosts:
            self.variables = _proxy_variables(sandbox, port)

    async def serve(self) -> None:
        if self._pair:
            ours, theirs = self._pair
            theirs.close()
            self._listeners += map(self.enter_context, await asyncio.to_thread(_receive_listeners, ours))
        handlers: list[Handler] = [functools.partial(proxy.serve, self._sandbox.hosts)]
        handlers += relays(self._sandbox.services).values()
        for listener, handler in zip(self._listeners, handlers, strict=False):
            server = await asyncio.start_server(handler, sock=listener, backlog=_BACKLOG)
            self.callback(server.close)


def _proxy_variables(sandbox: Sandbox, port: int) -> dict[str, str]:
    variables = proxy_variables(port, sandbox.variables)
    # Many projects' tests mock plain HTTP and trip over a proxy, so there is one only if a registry may need it.
    if any(":" in host for host in sandbox.hosts):
        return variables
    return {name: value for name, value in variables.items() if not name.upper().endswith("HTTP_PROXY")}


def _receive_listeners(way_in: socket.socket) -> list[socket.socket]:
    listeners: list[socket.socket] = []
    while True:
        message, descriptors, _, _ = socket.recv_fds(way_in, 1, 1)
        if not message:
            return listeners
        listeners += [socket.socket(fileno=descriptor) for descriptor in descriptors]
