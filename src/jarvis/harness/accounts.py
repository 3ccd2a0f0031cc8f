"""The config folders of a harness. Each is one account, and setup may have been run with several."""

import contextlib
import json
from pathlib import Path

from jarvis.core.home import Home
from jarvis.core.reading import exists, read_bytes, real_path


def account_folders(harness: str, current: Path) -> list[Path]:
    """Return the config folder that the environment names, followed by the others that are set up."""
    return distinct([current, *_set_up(harness)])


def distinct(folders: list[Path]) -> list[Path]:
    """Return the folders without any that leads to an earlier one. Accounts often share a folder through a link."""
    found: dict[str, Path] = {}
    for folder in folders:
        found.setdefault(real_path(folder), folder)
    return list(found.values())


def _set_up(harness: str) -> list[Path]:
    with contextlib.suppress(OSError, ValueError, LookupError, TypeError):  # doctor names a damaged record
        targets = json.loads(read_bytes(Home().setup_record))["targets"]
        folders = [Path(target["folder"]) for target in targets if target["harness"] == harness]
        return [folder for folder in folders if exists(folder)]
    return []
