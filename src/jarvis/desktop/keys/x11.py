"""Hotkeys on X11, as passive grabs on the root window."""

from collections import deque
from typing import Any

from Xlib import XK, X
from Xlib.display import Display
from Xlib.error import CatchError

from jarvis.desktop.keys import Bindings, Report

_MASKS = {"shift": X.ShiftMask, "ctrl": X.ControlMask, "alt": X.Mod1Mask, "cmd": X.Mod4Mask}
_LOCKS = (0, X.LockMask, X.Mod2Mask, X.LockMask | X.Mod2Mask)  # a grab is exact about Caps Lock and Num Lock too


def listen(bindings: Bindings, report: Report) -> None:
    display = Display()
    names = _grab(display, bindings, report)
    held: dict[int, str] = {}
    queue: deque[Any] = deque()
    while True:
        event = queue.popleft() if queue else display.next_event()
        if event.type == X.KeyPress and event.detail not in held:
            name = names.get((event.detail, event.state & sum(_MASKS.values())))
            if name:
                held[event.detail] = name
                report("press", name)
        elif event.type == X.KeyRelease and event.detail in held:
            display.sync()
            queue.extend(display.next_event() for _ in range(display.pending_events()))
            if not (queue and _is_repeat(event, queue[0])):
                report("release", held.pop(event.detail))


def _grab(display: Any, bindings: Bindings, report: Report) -> dict[tuple[int, int], str]:
    names = {}
    for name, (modifiers, key) in bindings.items():
        if key[1:].isdigit():  # X spells a function key as F8
            key = key.upper()
        code = display.keysym_to_keycode(XK.string_to_keysym(key))
        mask = sum(_MASKS[modifier] for modifier in modifiers)
        refusal = CatchError()
        if code:  # code 0 would mean every key
            for locks in _LOCKS:
                display.screen().root.grab_key(code, mask | locks, False, X.GrabModeAsync, X.GrabModeAsync, refusal)
        display.sync()
        if code and not refusal.get_error():
            report("bound", name)
        else:
            report("taken", name)
        names[code, mask] = name
    return names


def _is_repeat(release: Any, following: Any) -> bool:
    """Return whether a release is only X's way of repeating a held key: a release and a press at the same instant."""
    return bool(following.type == X.KeyPress and (following.detail, following.time) == (release.detail, release.time))
