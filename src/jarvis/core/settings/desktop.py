"""The tray, its toasts and the quick panel."""

import re
import sys
from typing import Annotated, Literal, NamedTuple

from msgspec import Meta

from jarvis.core.settings.group import Group

Corner = Literal["top-right", "top-left", "bottom-right", "bottom-left"]
Spot = Literal["center", "top", "pointer", Corner]

_MODIFIERS = {"ctrl": "ctrl", "alt": "alt", "option": "alt", "shift": "shift", "cmd": "cmd", "super": "cmd"}
_FUNCTION_KEY = r"f([1-9]|1\d|20)"


class Hotkey(NamedTuple):
    modifiers: tuple[str, ...]
    key: str


def parse_hotkey(text: str) -> Hotkey | None:
    """Return the hotkey that a setting names, or None for `off`.

    A key that is needed for typing is refused, since a hotkey is taken from every program.
    """
    name = text.lower().replace(" ", "")
    if name == "off":
        return None
    if name == "auto":
        name = "cmd+j" if sys.platform == "darwin" else "ctrl+alt+j"
    *modifiers, key = name.split("+")
    if not (_MODIFIERS.keys() >= set(modifiers) and re.fullmatch(rf"[a-z0-9]|space|{_FUNCTION_KEY}", key, re.ASCII)):
        raise ValueError(f"The hotkey {text!r} is not `auto`, `off` or keys such as `ctrl+alt+j`, `cmd+space` or `f8`")
    if set(modifiers) <= {"shift"} and not re.fullmatch(_FUNCTION_KEY, key):
        raise ValueError(f"The hotkey {text!r} needs ctrl, alt or cmd, or it could no longer be typed")
    return Hotkey(tuple(dict.fromkeys(_MODIFIERS[modifier] for modifier in modifiers)), key)


class DesktopSettings(Group, frozen=True):
    hotkey: Annotated[
        str,
        Meta(description="Opens the quick panel: keys such as `alt+space`, or `off`. `auto` is ⌘J, or Ctrl+Alt+J."),
    ] = "auto"
    panel_at: Annotated[Spot, Meta(description="Where the quick panel opens, on the pointer's screen.")] = "center"
    toasts: Annotated[bool, Meta(description="Show alerts as toasts while the tray runs.")] = True
    toasts_at: Annotated[Corner, Meta(description="The corner for toasts.")] = "top-right"
    toast_seconds: Annotated[
        float, Meta(ge=1, le=3600, description="How long a toast shows. A request's stays until it is answered.")
    ] = 8
    hud: Annotated[bool, Meta(description="Show a strip with your words while Jarvis listens.")] = True
    theme: Annotated[Literal["system", "light", "dark"], Meta(description="Of toasts and the quick panel.")] = "system"

    def __post_init__(self) -> None:
        parse_hotkey(self.hotkey)
