"""Controls the machine's media player, volume and apps. Every function here blocks."""

import configparser
import os
import re
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from jarvis.core.applescript import tell
from jarvis.core.commands import run, spawn
from jarvis.core.display import find_display
from jarvis.core.errors import InvalidError, JarvisError, NotFoundError
from jarvis.core.reading import read_bytes

_STEP_PERCENT = 10
_MAC_PLAYER = {"play": "play", "pause": "pause", "next": "next track", "previous": "previous track"}
_FULL_NAMES = {
    "chrome": "Google Chrome",
    "vscode": "Visual Studio Code",
    "zoom": "zoom.us",
    "settings": "System Settings",
    "word": "Microsoft Word",
    "excel": "Microsoft Excel",
    "teams": "Microsoft Teams",
    "edge": "Microsoft Edge",
    "outlook": "Microsoft Outlook",
    "brave": "Brave Browser",
    "browser": "Safari",
    "files": "Finder",
}
_CATEGORIES = {"terminal": "TerminalEmulator", "browser": "WebBrowser", "files": "FileManager", "mail": "Email"}


def media(action: str) -> None:
    if action not in _MAC_PLAYER:
        raise InvalidError("A player can play, pause, or go to the next or previous track.")
    if sys.platform == "darwin":
        running = {Path(line).name for line in run("ps", "-axo", "comm=").splitlines()}
        player = "Spotify" if "Spotify" in running else "Music"
        if player not in running and action != "play":  # telling it anything would start it
            raise JarvisError("Neither Spotify nor Music is running.")
        tell(player, f'tell application "{player}" to {_MAC_PLAYER[action]}')
    else:
        run(_program("playerctl"), action)


def volume(direction: str | None, level: int | None) -> None:
    if level is None and direction not in ("up", "down"):
        raise InvalidError("The volume goes up, down, or to a level from 0 to 100.")
    if level is None:
        step = _STEP_PERCENT if direction == "up" else -_STEP_PERCENT
        level = _volume_now() + step
    level = min(max(level, 0), 100)
    if sys.platform == "darwin":
        run("osascript", "-e", f"set volume output volume {level}")
    elif shutil.which("wpctl") and not shutil.which("pactl"):
        run("wpctl", "set-volume", "@DEFAULT_AUDIO_SINK@", f"{level}%")
    else:
        run(_program("pactl"), "set-sink-volume", "@DEFAULT_SINK@", f"{level}%")


def open_app(name: str) -> None:
    """Open an installed app by its name. A command or a path is refused."""
    name = name.strip().lower()
    if not re.fullmatch(r"\w[\w .+-]{0,59}", name):
        raise InvalidError("That is not the name of an app.")
    if sys.platform == "darwin":
        run("open", "-a", _FULL_NAMES.get(name, name))
        return
    entries = sorted(_entries(name))
    if not entries:
        raise NotFoundError(f"No app called {name} is installed.")
    _, best = entries[0]
    find_display()
    spawn(_program("gio"), "launch", best)


def _volume_now() -> int:
    scale = 1
    if sys.platform == "darwin":
        found = re.search(r"(\d+)", run("osascript", "-e", "output volume of (get volume settings)"))
    elif shutil.which("wpctl") and not shutil.which("pactl"):
        found = re.search(r"(\d+\.\d+)", run("wpctl", "get-volume", "@DEFAULT_AUDIO_SINK@"))
        scale = 100
    else:
        found = re.search(r"(\d+) ?%", run(_program("pactl"), "get-sink-volume", "@DEFAULT_SINK@"))
    if not found:
        raise JarvisError("This output has no volume that can be set.")
    return round(float(found[1]) * scale)


def _entries(name: str) -> Iterator[tuple[int, Path]]:
    """Yield the desktop entries that fit a name, each with its rank. The lowest rank fits best."""
    own = os.environ.get("XDG_DATA_HOME") or str(Path.home() / ".local/share")
    folders = [own, *(os.environ.get("XDG_DATA_DIRS") or "/usr/local/share:/usr/share").split(":")]
    for file in (file for folder in folders for file in Path(folder, "applications").glob("*.desktop")):
        parser = configparser.RawConfigParser(strict=False)
        try:
            parser.read_string(read_bytes(file).decode("utf-8-sig", "replace"))
            entry = parser["Desktop Entry"]
        except (OSError, KeyError, configparser.Error):
            continue
        title = entry.get("Name", "").lower()
        if "true" in (entry.get("NoDisplay"), entry.get("Hidden")):
            continue
        if title in (name, _FULL_NAMES.get(name, name).lower()) or file.stem.lower() == name:
            yield 0, file
        elif f" {name} " in f" {title} ":
            yield 1, file
        elif _CATEGORIES.get(name) in entry.get("Categories", "").split(";"):
            yield 2, file


def _program(name: str) -> str:
    if not shutil.which(name):
        raise JarvisError(f"That needs the program {name}, which is not installed.")
    return name
