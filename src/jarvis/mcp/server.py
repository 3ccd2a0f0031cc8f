"""Serves MCP on stdio. Whoever starts it counts as an agent, and is offered what the gate lets that agent call."""

import asyncio
import json
import time
from typing import Any

from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from jarvis import __version__
from jarvis.client import Client, DaemonDownError
from jarvis.core.errors import JarvisError

_RETURN_SECONDS = 20


def _is_bare_value(text: str) -> bool:
    """Return whether a text is JSON but no object. A client may take it for the structured result, and then fail."""
    try:
        return not isinstance(json.loads(text), dict)
    except ValueError:
        return False


class _Tools:
    def __init__(self) -> None:
        self._client = Client(as_agent=True)
        self._actions: dict[str, str] = {}

    async def listed(self, context: Any, params: Any) -> types.ListToolsResult:
        offers = await asyncio.to_thread(self._send, "actions.mine", {})
        self._actions = {offer["name"].replace(".", "_"): offer["name"] for offer in offers}
        return types.ListToolsResult(
            tools=[
                types.Tool(
                    name=name,
                    description=offer["summary"],
                    input_schema=offer["input"],
                    annotations=types.ToolAnnotations(read_only_hint=offer["risk"] == "read"),
                )
                for name, offer in zip(self._actions, offers, strict=True)
            ]
        )

    async def call(self, context: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
        action = self._actions.get(params.name) or params.name.replace("_", ".", 1)
        failed = False
        try:
            result = await asyncio.to_thread(self._send, action, params.arguments or {})
        except JarvisError as error:
            result = str(error)
            failed = True
        frames = []
        if isinstance(result, dict):
            frames = result.pop("images", [])
        images = [types.ImageContent(type="image", data=frame, mime_type="image/jpeg") for frame in frames]
        text = result
        if not isinstance(result, str):
            text = json.dumps(result, ensure_ascii=False)
        return types.CallToolResult(
            content=[types.TextContent(type="text", text=text), *images],
            structured_content={"result": result} if _is_bare_value(text) else None,
            is_error=failed,
        )

    def _send(self, action: str, params: dict[str, Any]) -> Any:
        """Run an action. A run outlives a restart of the daemon, so its tools wait for the daemon to return."""
        deadline = time.monotonic() + _RETURN_SECONDS
        while not self._client.is_running():
            if time.monotonic() > deadline:
                raise DaemonDownError
            time.sleep(0.2)
        return self._client.send(action, params)


async def serve() -> None:
    tools = _Tools()
    server = Server("jarvis", version=__version__, on_list_tools=tools.listed, on_call_tool=tools.call)
    async with stdio_server() as (reading, writing):
        await server.run(reading, writing, server.create_initialization_options())
