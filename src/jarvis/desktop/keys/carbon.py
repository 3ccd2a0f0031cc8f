"""Hotkeys on macOS. RegisterEventHotKey needs no Accessibility permission, but pyobjc does not wrap it."""

import ctypes
from ctypes import byref, c_int32, c_uint32, c_ulong, c_void_p

import AppKit

from jarvis.desktop.keys import Bindings, Report

# From HIToolbox's Events.h and CarbonEvents.h. A key's code is its place on a US keyboard, whatever the layout.
_MASKS = {"cmd": 1 << 8, "shift": 1 << 9, "alt": 1 << 11, "ctrl": 1 << 12}
_FUNCTION_KEYS = (122, 120, 99, 118, 96, 97, 98, 100, 101, 109, 103, 111, 105, 107, 113, 106, 64, 79, 80, 90)
_CODES = {
    **{key: code for code, key in enumerate("asdfhgzxcv§bqweryt123465=97-80]ou[ip\rlj'k;\\,/nm")},
    **{f"f{number}": code for number, code in enumerate(_FUNCTION_KEYS, 1)},
    "space": 49,
}
_KEYBOARD, _DIRECT_OBJECT, _HOT_KEY_ID, _JARVIS = (int.from_bytes(c) for c in (b"keyb", b"----", b"hkid", b"Jrvs"))
_PRESSED = 5
_RELEASED = 6
_Handler = ctypes.CFUNCTYPE(c_int32, c_void_p, c_void_p, c_void_p)


class _HotKeyId(ctypes.Structure):
    _fields_ = (("signature", c_uint32), ("id", c_uint32))


def listen(bindings: Bindings, report: Report) -> None:
    application = AppKit.NSApplication.sharedApplication()
    application.setActivationPolicy_(AppKit.NSApplicationActivationPolicyAccessory)
    carbon = ctypes.CDLL("/System/Library/Frameworks/Carbon.framework/Carbon")
    carbon.GetApplicationEventTarget.restype = c_void_p
    target = c_void_p(carbon.GetApplicationEventTarget())
    names = list(bindings)

    def handle(_call: int, event: int, _data: int) -> int:
        hotkey = _HotKeyId()
        size = c_ulong(ctypes.sizeof(_HotKeyId))
        if not carbon.GetEventParameter(c_void_p(event), _DIRECT_OBJECT, _HOT_KEY_ID, None, size, None, byref(hotkey)):
            if carbon.GetEventKind(c_void_p(event)) == _PRESSED:
                report("press", names[hotkey.id])
            else:
                report("release", names[hotkey.id])
        return 0

    handler = _Handler(handle)
    kinds = (c_uint32 * 4)(_KEYBOARD, _PRESSED, _KEYBOARD, _RELEASED)
    carbon.InstallEventHandler(target, handler, c_ulong(2), kinds, None, None)
    for number, (name, (modifiers, key)) in enumerate(bindings.items()):
        mask = sum(_MASKS[modifier] for modifier in modifiers)
        made = c_void_p()
        failed = carbon.RegisterEventHotKey(_CODES[key], mask, _HotKeyId(_JARVIS, number), target, 0, byref(made))
        report("taken" if failed else "bound", name)
    application.run()
