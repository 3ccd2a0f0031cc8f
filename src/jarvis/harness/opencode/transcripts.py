"""Where OpenCode keeps its sessions. They are rows of a database, so each is named by a path below that file."""

import contextlib
import os
import re
from collections.abc import Iterator
from pathlib import Path

from jarvis.harness.accounts import distinct
from jarvis.harness.databases import tables_of, text
from jarvis.harness.opencode import data_dir
from jarvis.harness.opencode.database import database_path, opened
from jarvis.harness.transcripts import Transcript

_BYTES_PER_MESSAGE = 4096
_OLD_STORAGE = "storage/migration"
# Only the last message's parts change without the message.
_SESSIONS = """
SELECT session.id, count(message.id), max(session.time_updated, coalesce(max(message.time_updated), 0)),
    session.time_updated + total(message.time_updated % 1000000007) + (
        SELECT total(time_updated % 1000000007) FROM part WHERE message_id = (
            SELECT id FROM message WHERE session_id = session.id ORDER BY time_created DESC, id DESC LIMIT 1))
FROM session LEFT JOIN message ON session_id = session.id GROUP BY session.id"""


def folders() -> list[Path]:
    return distinct([data_dir(), Path(database_path()).parent])


def is_wanted(path: str) -> bool:
    """Return whether this is a database, of which each release channel has one, or the files that came before it."""
    if re.fullmatch(r"opencode(-[^/]+)?\.db", path):
        return True
    return path in (os.path.basename(database_path()), "storage/", _OLD_STORAGE)


def transcripts_in(path: str) -> Iterator[Transcript]:
    """Yield the sessions in a database. Their sizes are estimates."""
    if path.endswith(_OLD_STORAGE):
        if not any(Path(path).parent.parent.glob("opencode*.db")):
            raise OSError(None, "Its format is from before OpenCode 1.2, which converts it", os.path.dirname(path))
        return
    with opened(path) as database:
        is_newer = any(re.fullmatch(r"(session|message)_v\d+", table) for table in tables_of(database))
        rows = database.execute(_SESSIONS).fetchall()
    for session, messages, written_ms, stamp in rows:
        if not isinstance(written_ms, int):
            raise OSError(None, "Its times are in a format that Jarvis does not know", path)
        size = messages * _BYTES_PER_MESSAGE
        yield Transcript("opencode", f"{path}/{text(session)}", size, written_ms * 1_000_000, int(stamp))
    if is_newer:
        raise OSError(None, "Some of its sessions are in a format that is newer than Jarvis", path)


def render(path: str) -> bytes:
    from jarvis.harness.opencode import records

    return records.render(path)


def written_in(cwd: str) -> dict[str, float]:
    """Return when each session of a folder was last written."""
    query = "SELECT id, time_updated / 1000.0 FROM session WHERE directory = ? AND parent_id IS NULL"
    with contextlib.suppress(OSError), opened(database_path()) as database:
        return {text(session): at for session, at in database.execute(query, (cwd,))}
    return {}
