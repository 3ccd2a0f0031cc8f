"""Where Copilot CLI keeps its sessions."""

import os
import re
from pathlib import Path

from jarvis.harness.accounts import distinct
from jarvis.harness.copilot import config_dirs
from jarvis.harness.transcripts import stem_of

_LAYOUT = re.compile(r"[^/]+/(events\.jsonl)?|[\da-f-]{36}\.jsonl")


def folders() -> list[Path]:
    return distinct([folder / "session-state" for folder in config_dirs()])


def is_wanted(path: str) -> bool:
    """Return whether this is a session's folder or its events. Early releases wrote a file in place of the folder."""
    return bool(_LAYOUT.fullmatch(path))


def session_of(path: str) -> str:
    """Return the id of the session whose transcript this is."""
    if os.path.basename(path) == "events.jsonl":
        path = os.path.dirname(path)
    return stem_of(path)
