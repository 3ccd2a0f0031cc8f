"""Keeping the machine awake."""

from typing import Annotated

from msgspec import Meta

from jarvis.core.settings.group import Group


class PowerSettings(Group, frozen=True):
    while_working: Annotated[bool, Meta(description="Keep the machine awake while an agent works.")] = False
    linger_seconds: Annotated[float, Meta(ge=0, description="And for this long after the last one has stopped.")] = 120
    closed_lid: Annotated[
        bool, Meta(description="Also with the lid closed, down to 15% of battery. On a Mac, run `jarvis lid on` first.")
    ] = False
