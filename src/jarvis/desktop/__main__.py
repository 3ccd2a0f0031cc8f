"""The tray's process. A home has one at most."""

import fcntl
import os
import sys

from jarvis.core.errors import JarvisError
from jarvis.core.home import Home
from jarvis.desktop.control import lock_path


def main() -> None:
    home = Home()
    home.claim()
    with lock_path(home).open("a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            print("The tray is already running.")
            return
        from jarvis.desktop.app import run

        run(home)
        os._exit(0)  # the thread that reads events cannot be woken, and must not outlive Qt's objects


if __name__ == "__main__":
    try:
        main()
    except (JarvisError, OSError) as error:
        sys.exit(str(error))
