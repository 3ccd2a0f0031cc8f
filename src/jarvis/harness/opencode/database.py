"""OpenCode's database, which holds all its sessions, and its logins too. Jarvis only reads it, and only the former."""

import os
import sqlite3
from contextlib import AbstractContextManager

from jarvis.harness.databases import open_tables
from jarvis.harness.opencode import data_dir

_CONVERSATION_TABLES = ("session", "message", "part", "event", "session_message")


def database_path() -> str:
    """Return the database that this environment names."""
    return str((data_dir() / (os.environ.get("OPENCODE_DB") or "opencode.db")).absolute())


def transcript_of(session: str) -> str:
    """Return the path that stands for a session's transcript, which is the database's followed by the session's id."""
    return f"{database_path()}/{session}"


def opened(path: str) -> AbstractContextManager[sqlite3.Connection]:
    return open_tables(path, _CONVERSATION_TABLES)
