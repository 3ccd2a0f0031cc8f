"""What Copilot CLI asks before a session begins."""

import os
from pathlib import Path
from typing import Any

from jarvis.core.errors import InvalidError
from jarvis.core.files import read_text
from jarvis.harness.copilot import config_dir
from jarvis.harness.patches import open_json


def setting(folder: Path, name: str) -> Any:
    """Return a value from the user's settings, or else from the file in which Copilot CLI keeps its own."""
    for file in ("settings.json", "config.json"):
        try:
            value = open_json(read_text(folder / file), comments=True).get(name)
        except InvalidError as error:
            raise InvalidError(f"Cannot read {folder / file}: {error}") from error
        if value is not None:
            return value
    return None


def asks_for_trust(folder: str) -> bool:
    """Return whether Copilot CLI asks to trust this folder. It does unless that or one above it is trusted."""
    trusted = setting(config_dir(), "trustedFolders")
    if not isinstance(trusted, list):
        return True
    project = Path(os.path.realpath(folder))
    return not any(isinstance(path, str) and project.is_relative_to(os.path.realpath(path)) for path in trusted)
