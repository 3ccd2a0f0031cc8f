"""What Codex asks before a session begins."""

import tomllib

from jarvis.core.files import read_text
from jarvis.core.git import repository_of
from jarvis.harness.codex import config_dir


def asks_for_trust(folder: str) -> bool:
    """Return whether Codex asks to trust this folder. It records either answer, for the folder or its repository."""
    try:
        projects = tomllib.loads(read_text(config_dir() / "config.toml") or "").get("projects", {})
    except tomllib.TOMLDecodeError:  # then Codex does not start at all
        return False
    return folder not in projects and repository_of(folder) not in projects
