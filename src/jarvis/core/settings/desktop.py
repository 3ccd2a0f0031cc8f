"""The tray, its toasts and the quick panel."""

from typing import Annotated

from msgspec import Meta

from jarvis.core.settings.group import Group


class DesktopSettings(Group, frozen=True):
    toasts: Annotated[bool, Meta(description="Show alerts as toasts while the tray runs.")] = True
