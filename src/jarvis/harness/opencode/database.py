"""OpenCode's database, which holds all its sessions, and its logins too."""

import os

from jarvis.harness.opencode import data_dir


def database_path() -> str:
    """Return the database that this environment names."""
    return str((data_dir() / (os.environ.get("OPENCODE_DB") or "opencode.db")).absolute())


def transcript_of(session: str) -> str:
    """Return the path that stands for a session's transcript, which is the database's followed by the session's id."""
    return f"{database_path()}/{session}"
