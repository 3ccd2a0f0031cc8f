"""What Gemini CLI asks before a session begins. In a folder that it does not trust, it runs no hooks."""

import os
from pathlib import Path

from jarvis.core.files import read_text
from jarvis.core.jsontext import JsonText
from jarvis.harness.gemini import config_dir
from jarvis.harness.patches import open_json


def read_config(path: Path) -> JsonText:
    return open_json(read_text(path), comments=True)


def asks_for_trust(folder: str) -> bool:
    """Return whether Gemini CLI asks to trust this folder. It does unless a rule, for or against, covers it."""
    if read_config(config_dir() / "settings.json").get("security", "folderTrust", "enabled") is False:
        return False
    for path, level in read_config(config_dir() / "trustedFolders.json").expect(dict).items():
        if level == "TRUST_PARENT":
            path = os.path.dirname(path)
        if Path(os.path.realpath(folder)).is_relative_to(os.path.realpath(path)):
            return False
    return True
