"""The index's tables, and the writes that keep the messages and their words in step."""

import sqlite3
from collections.abc import Sequence

POLICY_VERSION = "wishes"
"""The name of the fact that says which rules and settings the index follows."""

UNREAD = -1
"""The size of a file that is to be read again from its start."""
READ_AGAIN = f"UPDATE files SET size = {UNREAD}, offset = 0"

MIGRATIONS = [
    [
        "CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
        """CREATE TABLE sessions (
            id TEXT PRIMARY KEY, harness TEXT NOT NULL, family TEXT NOT NULL, cwd TEXT NOT NULL,
            project TEXT NOT NULL, title TEXT NOT NULL, active_at REAL NOT NULL)""",
        "CREATE INDEX sessions_by_family ON sessions (family)",
        # The path of a file that is gone is null.
        """CREATE TABLE files (
            id INTEGER PRIMARY KEY, path BLOB, size INTEGER NOT NULL, stamp INTEGER NOT NULL,
            offset INTEGER NOT NULL, checksum INTEGER NOT NULL, session TEXT NOT NULL, stem TEXT NOT NULL,
            subagent INTEGER NOT NULL, heading BLOB NOT NULL)""",
        "CREATE INDEX files_by_path ON files (path, size, stamp)",
        "CREATE INDEX files_by_session ON files (session)",
        # An id is the message's time in milliseconds, or the next one free. So the word index gives the newest
        # matches first, and a search for a common word stops as soon as it has enough.
        """CREATE TABLE messages (
            id INTEGER PRIMARY KEY, file INTEGER NOT NULL, position INTEGER NOT NULL, role TEXT NOT NULL,
            tool TEXT, text TEXT NOT NULL)""",
        "CREATE INDEX messages_by_file ON messages (file, role)",
        "CREATE VIRTUAL TABLE words USING fts5 (text, content = '', columnsize = 0, tokenize = ascii)",
    ],
    [
        # The repository is null until it has been looked for. A rule may name a worktree, so its name is kept.
        "ALTER TABLE sessions ADD COLUMN repository TEXT",
        "ALTER TABLE sessions ADD COLUMN checkout TEXT NOT NULL DEFAULT ''",
        "UPDATE sessions SET checkout = project",
        "DELETE FROM facts WHERE name IN ('wishes', 'survey')",
    ],
    [
        # Earlier releases read some titles and rows wrongly.
        f"{READ_AGAIN} WHERE path IS NOT NULL",
        "DELETE FROM facts WHERE name = 'survey'",
    ],
]


def fact(database: sqlite3.Connection, name: str) -> str:
    row = database.execute("SELECT value FROM facts WHERE name = ?", (name,)).fetchone()
    return str(row[0]) if row else ""


def set_fact(database: sqlite3.Connection, name: str, value: str | bytes) -> None:
    database.execute("INSERT OR REPLACE INTO facts VALUES (?, ?)", (name, value))


def index_all_words(database: sqlite3.Connection) -> None:
    """Make the word index afresh. `indexed` is the SQL function that gives a text's words."""
    database.execute("INSERT INTO words (words) VALUES ('delete-all')")
    database.execute("INSERT INTO words (rowid, text) SELECT id, indexed(text) FROM messages")


def reconcile(database: sqlite3.Connection) -> None:
    """Make the tables of a rebuilt index agree, and have the rules applied and every transcript read again."""
    database.execute("DELETE FROM files WHERE session NOT IN (SELECT id FROM sessions)")
    database.execute("DELETE FROM messages WHERE file NOT IN (SELECT id FROM files) OR typeof(text) != 'text'")
    database.execute("DELETE FROM facts WHERE name != 'policy'")
    database.execute(READ_AGAIN)
    index_all_words(database)


def drop_files(database: sqlite3.Connection, where: str, values: Sequence[object] = ()) -> None:
    """Delete the chosen files from the index, with their messages and words."""
    unindex = "INSERT INTO words (words, rowid, text) SELECT 'delete', id, indexed(text) FROM messages WHERE file = ?"
    for file in database.execute(f"SELECT id FROM files WHERE {where}", values).fetchall():
        database.execute(f"{unindex} ORDER BY id", file)
        database.execute("DELETE FROM messages WHERE file = ?", file)
        database.execute("DELETE FROM files WHERE id = ?", file)
