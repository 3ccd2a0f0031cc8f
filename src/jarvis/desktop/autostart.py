"""Starting the tray at login: an XDG autostart entry, or a launch agent."""

import hashlib
import os
import plistlib
import re
import sys
from pathlib import Path

from jarvis.core.files import write_text
from jarvis.core.home import Home
from jarvis.desktop.control import COMMAND


def path(home: Home) -> Path:
    """Return the autostart file's path. It is named after the home, so that one home never changes another's."""
    name = f"jarvis-mission-control-tray-{hashlib.sha256(os.fsencode(home.root)).hexdigest()[:8]}"
    if sys.platform == "darwin":
        return Path.home() / "Library/LaunchAgents" / f"local.{name}.plist"
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "autostart" / f"{name}.desktop"


def is_on(home: Home) -> bool:
    return path(home).exists()


def switch(home: Home, on: bool) -> None:
    if not on:
        path(home).unlink(missing_ok=True)
        return
    from jarvis.install.service import login_service

    environment = login_service(home).environment()  # for the daemon, which the tray may have to start
    path(home).parent.mkdir(parents=True, exist_ok=True)
    if sys.platform == "darwin":
        text = _launch_agent(path(home).stem, environment)
    else:
        text = _desktop_entry(environment)
    write_text(path(home), text, 0o644)


def _launch_agent(label: str, environment: dict[str, str]) -> str:
    job = {
        "Label": label,
        "ProgramArguments": COMMAND,
        "EnvironmentVariables": environment,
        "RunAtLoad": True,
        "AbandonProcessGroup": True,
        "LimitLoadToSessionType": "Aqua",
        "ProcessType": "Interactive",
    }
    return plistlib.dumps(job).decode()


def _desktop_entry(environment: dict[str, str]) -> str:
    arguments = (*(f"{name}={value}" for name, value in environment.items()), *COMMAND)
    command = " ".join(map(_quoted, arguments))
    return f"[Desktop Entry]\nType=Application\nName=Jarvis\nExec=env {command}\nStartupNotify=false\n"


def _quoted(text: str) -> str:
    """Quote an argument for a desktop entry, which escapes it twice: as an argument, and then as a string."""
    argument = re.sub(r'["`$\\]', r"\\\g<0>", text).replace("%", "%%")
    return '"' + argument.replace("\\", "\\\\").replace("\n", "\\n") + '"'
