"""The shell of an unattended run: what it inherits, what it runs before each command, and what the model is told."""

import asyncio
import contextlib
import functools
import itertools
import re
import shlex
import sys
from collections.abc import AsyncIterator, Iterable, Mapping
from fnmatch import fnmatchcase
from pathlib import Path

from jarvis.core.sandbox import Sandbox
from jarvis.harness import proxy, services
from jarvis.harness.reach import Reach

_USERS_OWN = ("XDG_*", "JARVIS_LANE_*", "JARVIS_HOME", "BASH_ENV", "ENV", "ZDOTDIR")
_SECRET = ("*KEY*", "*TOKEN*", "*SECRET*", "*PASSWORD*", "*CREDENTIAL*")
_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
PROXY_PORT = 61080  # above the ports that Linux picks for a program by itself
_PROXY_VARIABLES = ("HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy", "YARN_HTTP_PROXY", "YARN_HTTPS_PROXY")
# Each harness names a proxy of its own, in a dozen variables.
_FORGET_PROXIES = r"unset NO_PROXY $(env | sed -n 's|^\([A-Za-z_]*_[Pp][Rr][Oo][Xx][Yy]\)=.*://.*|\1|p')"
_FORGET_NO_COLOR = "unset NO_COLOR"  # Codex sets it, which fails the tests of programs that print colour


def withheld(names: Iterable[str], harness_patterns: Iterable[str]) -> list[str]:
    """Return those of the harness's variables that its commands must not inherit."""
    patterns = (*harness_patterns, *_USERS_OWN, *_SECRET)
    valid = filter(_NAME.fullmatch, names)
    return [name for name in valid if any(fnmatchcase(name.upper(), pattern) for pattern in patterns)]


def is_proxy(name: str) -> bool:
    """Return whether a variable is about a proxy. The user's own is reached only by way of the run's."""
    return name.upper().endswith("_PROXY")


@contextlib.asynccontextmanager
async def prologue(sandbox: Sandbox, reach: Reach, helpers: Path) -> AsyncIterator[str]:
    """Yield the script that bash or zsh runs inside the sandbox before each command, and serve its network meanwhile.

    The variables are set only there. Outside, a PATH that leads into the workspace would run the worker's programs.

    The harness's own proxy lets nothing out, and the run's stands in for it. Codex's kills a command that asks for
    an unlisted host, as an installer does to report its use. Claude Code's wants a password that Maven does not send.
    """
    variables = {name: value for name, value in sandbox.variables.items() if not is_proxy(name)}
    handlers = services.relays(reach.services)
    serve = functools.partial(proxy.serve, reach.hosts)
    async with contextlib.AsyncExitStack() as stack:
        if reach.hosts:
            if sys.platform == "linux":
                port = next(port for port in itertools.count(PROXY_PORT) if port not in handlers)
                handlers[port] = serve
            else:
                server = stack.enter_context(contextlib.closing(await asyncio.start_server(serve, "127.0.0.1", 0)))
                port = server.sockets[0].getsockname()[1]
            variables |= proxy_variables(port, variables)
        bridges = await stack.enter_async_context(services.bridged(handlers, helpers))
        exports = [f"export {name}={shlex.quote(value)}" for name, value in variables.items() if _NAME.fullmatch(name)]
        yield "\n".join([_FORGET_PROXIES, _FORGET_NO_COLOR, *exports, *bridges, ""])


def briefing(sandbox: Sandbox) -> str:
    """Return what the model needs to know of its sandbox, so that it spends no turns on finding out."""
    lines = ["Your commands run in a sandbox, and a `cd` lasts for one command. Keep temporary files in $TMPDIR."]
    if not sandbox.network:
        lines.append(f"The only hosts that they can reach are: {', '.join(sandbox.hosts) or 'none'}.")
    if sandbox.services:
        ports = ", ".join(map(str, sandbox.services))
        lines.append(f"The project's services are on these ports of localhost: {ports}.")
    if sys.platform == "linux":
        lines.append("Each command has a localhost of its own, so start a server and its client in the same command.")
    return " ".join(lines)


def proxy_variables(port: int, others: Mapping[str, str]) -> dict[str, str]:
    variables = dict.fromkeys(_PROXY_VARIABLES, f"http://127.0.0.1:{port}")
    variables |= dict.fromkeys(("NO_PROXY", "no_proxy"), "localhost,127.0.0.1,::1")
    java = ["-Daether.connector.http.useSystemProperties=true"]  # Java reads no proxy from the environment
    for scheme in ("http", "https"):
        java += [f"-D{scheme}.proxyHost=127.0.0.1", f"-D{scheme}.proxyPort={port}"]
    for name in ("MAVEN_OPTS", "GRADLE_OPTS"):
        variables[name] = " ".join([others.get(name, ""), *java]).strip()
    return variables
