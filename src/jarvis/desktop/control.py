"""Starting the tray, and talking to the one that runs."""

import importlib.util
import os
import socket
import subprocess
import sys
import time
from pathlib import Path
from typing import Literal

from jarvis.core.errors import JarvisError
from jarvis.core.home import Home
from jarvis.core.locks import is_held

Order = Literal["ping", "panel", "quit"]

COMMAND = (sys.executable, "-P", "-m", "jarvis.desktop")
_WAIT_SECONDS = 30
_LIBRARIES = (
    "Qt needs a display and some system libraries. On Debian or Ubuntu: sudo apt install libegl1 libgl1 libxcb-cursor0 "
    "libxcb-icccm4 libxcb-keysyms1 libxcb-shape0 libxkbcommon-x11-0"
)


def socket_path(home: Home) -> Path:
    return home.root / "tray.sock"


def lock_path(home: Home) -> Path:
    return home.root / "tray.lock"


def check_installed() -> None:
    if not importlib.util.find_spec("PySide6"):
        from jarvis.core.installation import how_to_add

        raise JarvisError(f"The tray and the quick panel need the desktop extra. {how_to_add('desktop')}")


def check_display() -> None:
    if sys.platform != "darwin" and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        raise JarvisError("There is no display here. `jarvis watch` and `jarvis count` work in a terminal.")


def tell(home: Home, order: Order) -> bool:
    """Send an order to the tray, and return whether there was one."""
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as line:
        line.settimeout(_WAIT_SECONDS)
        try:
            line.sendto(order.encode(), str(socket_path(home)))
        except (FileNotFoundError, ConnectionRefusedError):
            return False
    return True


def start(home: Home) -> bool:
    """Start the tray in the background, and wait until it shows. Returns False if it was there already."""
    if tell(home, "ping"):
        return False
    check_installed()
    check_display()
    home.claim()
    log = home.root / "tray.log"
    with log.open("wb") as output:
        tray = subprocess.Popen(
            COMMAND,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            cwd="/",
            env={**os.environ, "JARVIS_HOME": str(home.root)},
            start_new_session=True,
        )
    deadline = time.monotonic() + _WAIT_SECONDS
    while not tell(home, "ping"):
        if tray.poll() or time.monotonic() > deadline:  # it exits with 0 when another has just won the lock
            said = log.read_text(errors="replace").strip()
            reason = said[-300:]
            if sys.platform == "linux" and ("xcb" in said or ".so" in said):
                reason = _LIBRARIES
            raise JarvisError(f"The tray did not start. {reason}\nSee {log}.")
        time.sleep(0.03)
    return True


def stop(home: Home) -> bool:
    """Stop the tray, and return whether there was one."""
    if not tell(home, "quit"):
        return False
    deadline = time.monotonic() + _WAIT_SECONDS
    while is_held(lock_path(home)):
        if time.monotonic() > deadline:
            raise JarvisError("The tray did not quit.")
        time.sleep(0.03)
    return True
