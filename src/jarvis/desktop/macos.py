"""The window settings on macOS that Qt has no API for."""

from ctypes import c_void_p

import AppKit
import objc


def leave_the_dock() -> None:
    """Make the program an accessory, since only an accessory's windows may join another's fullscreen Space."""
    AppKit.NSApplication.sharedApplication().setActivationPolicy_(AppKit.NSApplicationActivationPolicyAccessory)


def float_over_everything(view: int) -> None:
    """Keep a window above all others without activating Jarvis, so that the program in front stays there."""
    panel = objc.objc_object(c_void_p=c_void_p(view)).window()
    panel.setStyleMask_(panel.styleMask() | AppKit.NSWindowStyleMaskNonactivatingPanel)
    if panel.respondsToSelector_("_setPreventsActivation:"):  # AppKit tells the window server only when it makes one
        panel._setPreventsActivation_(True)
    # Replaced and not added to: Qt sets MoveToActiveSpace, which AppKit refuses beside CanJoinAllSpaces.
    panel.setCollectionBehavior_(
        AppKit.NSWindowCollectionBehaviorCanJoinAllSpaces | AppKit.NSWindowCollectionBehaviorFullScreenAuxiliary
    )
    panel.setLevel_(AppKit.NSScreenSaverWindowLevel)
    panel.setHidesOnDeactivate_(False)
