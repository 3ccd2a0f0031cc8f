"""What Claude Code asks before a session begins."""

import os
from pathlib import Path
from typing import Any

from jarvis.core.jsonfile import read_json
from jarvis.harness.claude import config_dir


def asks_for_trust(folder: str) -> bool:
    """Return whether Claude Code asks to trust this folder. Trust in a folder covers those inside it."""
    home = config_dir() if os.environ.get("CLAUDE_CONFIG_DIR") else Path.home()
    state = read_json(home / ".claude.json", dict[str, Any]) or {}
    projects = state.get("projects", {})
    for path in (folder, *Path(folder).parents):
        if projects.get(str(path), {}).get("hasTrustDialogAccepted"):
            return False
    return True
