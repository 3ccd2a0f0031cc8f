"""The assistant."""

from typing import Annotated

from msgspec import Meta

from jarvis.core.settings.group import Group


class AssistantSettings(Group, frozen=True):
    lane: Annotated[
        str | None,
        Meta(
            description="The lane (an agent, a model and a way of paying) that answers questions, if not the default."
        ),
    ] = None
    model: Annotated[str | None, Meta(description="The brain's model. A small one answers sooner.")] = None
    idle_seconds: Annotated[float, Meta(gt=0, le=3600, description="How long an unused brain keeps running.")] = 300
    send_after_seconds: Annotated[
        float, Meta(ge=0, le=30, description="How long a reply can be cancelled, once it has been read back.")
    ] = 5
    web_search: Annotated[
        bool, Meta(description="Let the brain search the web. A query can hold what it has read of your sessions.")
    ] = False
    own_servers: Annotated[
        bool, Meta(description="Give the brain your own MCP servers' read-only tools. They can get what it has read.")
    ] = False
    tools: Annotated[
        tuple[str, ...], Meta(description="More that the brain may use, such as `mcp__calendar` or `WebFetch`.")
    ] = ()
    camera: Annotated[bool, Meta(description="Let the brain ask the assistant's page for the camera.")] = True
    keep_history: Annotated[bool, Meta(description="Keep your conversations, on this machine.")] = True
