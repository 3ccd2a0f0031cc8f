"""Where pi keeps its sessions."""

import contextlib
import json
import os
import re
from pathlib import Path

from jarvis.core.reading import read_bytes
from jarvis.harness.accounts import distinct
from jarvis.harness.pi import config_dirs

_NAME = re.compile(r"\d{4}-[\d-]+T[\d-]+Z_(.+)")


def folders() -> list[Path]:
    """Return the usual folders, and any that the user has chosen. One that is relative to each project is not found."""
    found = [folder / "sessions" for folder in config_dirs()]
    for chosen in (os.environ.get("PI_CODING_AGENT_SESSION_DIR"), *map(_setting_in, config_dirs())):
        if isinstance(chosen, str) and os.path.isabs(os.path.expanduser(chosen)):
            found.append(Path(chosen).expanduser())
    return distinct(found)


def session_named(stem: str) -> str | None:
    """Return the session's id in a transcript's name, if pi chose that name."""
    named = _NAME.fullmatch(stem)
    if not named:
        return None
    return named[1]


def transcripts_of(cwd: str) -> list[Path]:
    """Return the transcripts of the sessions that began in a folder."""
    name = re.sub(r"[/\\:]", "-", cwd.removeprefix("/"))
    return [path for folder in folders() for path in (folder / f"--{name}--").glob("*.jsonl")]


def _setting_in(folder: Path) -> object:
    with contextlib.suppress(OSError, ValueError, LookupError, TypeError, RecursionError):
        return json.loads(read_bytes(folder / "settings.json"))["sessionDir"]
    return None
