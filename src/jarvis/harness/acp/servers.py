"""A run's MCP servers, as an ACP agent is given them."""

import contextlib
from typing import Any

import psutil

from jarvis.core.errors import JarvisError
from jarvis.core.processes import UNREADABLE
from jarvis.harness.runner import Job


def offered(job: Job, given: dict[str, Any], capabilities: Any) -> list[Any]:
    """Return the job's servers in the protocol's form. Every agent takes a command, and says if it takes an address."""
    from acp.schema import EnvVariable, HttpHeader, HttpMcpServer, McpServerStdio, SseMcpServer

    servers: list[Any] = []
    for name, server in given.items():
        if "command" in server:
            env = [EnvVariable(name=key, value=value) for key, value in server.get("env", {}).items()]
            servers.append(McpServerStdio(name=name, command=server["command"], args=server.get("args", []), env=env))
        elif "url" in server:
            transport = server.get("type", "http")
            shape: Any = {"http": HttpMcpServer, "sse": SseMcpServer}.get(transport)
            if shape and getattr(capabilities and capabilities.mcp_capabilities, transport, False):
                headers = [HttpHeader(name=key, value=value) for key, value in server.get("headers", {}).items()]
                servers.append(shape(type=transport, name=name, url=server["url"], headers=headers))
            elif job.mcp_tools(name):  # a project's servers also go to the runs that have no use for them
                raise JarvisError(f"This agent takes no MCP server over {transport}, which {name} needs.")
    return servers


def lacks_actions(job: Job) -> bool:
    """Return whether the run declares Jarvis's own server and has not got it. An agent can leave one out silently."""
    arguments = job.mcp_servers.get("jarvis", {}).get("args")
    if not job.mcp_tools("jarvis") or not arguments:
        return False
    for process in psutil.Process().children(recursive=True):
        with contextlib.suppress(*UNREADABLE):
            if process.cmdline()[-len(arguments) :] == arguments:
                return False
    return True
