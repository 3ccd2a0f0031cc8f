"""The config folders of a harness. Each is one account, and setup may have been run with several."""

import contextlib
import json
import os
from pathlib import Path

from jarvis.core.home import Home


def account_folders(harness: str, current: Path) -> list[Path]:
    """The one that the environment names, then the others that are set up."""
    return distinct([current, *_set_up(harness)])


def distinct(folders: list[Path]) -> list[Path]:
    """Without a second way to the same folder: accounts often share one through a link."""
    found: dict[str, Path] = {}
    for folder in folders:
        found.setdefault(os.path.realpath(folder), folder)
    return list(found.values())


def _set_up(harness: str) -> list[Path]:
    with contextlib.suppress(OSError, ValueError, LookupError, TypeError):  # doctor names a damaged record
        targets = json.loads(Home().setup_record.read_bytes())["targets"]
        folders = [Path(target["folder"]) for target in targets if target["harness"] == harness]
        return list(filter(os.path.isdir, folders))
    return []
