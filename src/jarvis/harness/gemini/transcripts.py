"""Where Gemini CLI keeps its sessions."""

import contextlib
import re
from pathlib import Path

from jarvis.core.reading import read_bytes
from jarvis.harness.accounts import distinct
from jarvis.harness.gemini import config_dirs

_LAYOUT = re.compile(r"[^/]+/(chats/(session-[^/]+\.jsonl?|[^/]+/([^/]+\.jsonl?)?)?)?")


def folders() -> list[Path]:
    return distinct([folder / "tmp" for folder in config_dirs()])


def is_wanted(path: str) -> bool:
    """Return whether this is a project's chat or a subagent's. Early releases wrote each as one `.json` value."""
    return bool(_LAYOUT.fullmatch(path))


def render(path: str) -> bytes:
    from jarvis.harness.gemini import records

    return records.render(path)


def root_of(project: Path) -> str:
    """Return the folder that a project's sessions ran in, or nothing if an early release kept only its hash."""
    with contextlib.suppress(OSError):
        return read_bytes(project / ".project_root", 4096).decode(errors="replace").strip()
    return ""


def chats_of(cwd: str) -> list[Path]:
    """Return the transcripts of the sessions that ran in a folder."""
    projects = (project for folder in folders() for project in folder.glob("*") if root_of(project) == cwd)
    return [chat for project in projects for chat in project.glob("chats/session-*.jsonl")]
