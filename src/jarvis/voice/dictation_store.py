"""The store of what has been dictated: `voice.db`, and the latest recordings beside it."""

import contextlib
import sqlite3
import time
from collections.abc import Callable, Collection, Iterator
from datetime import date
from pathlib import Path
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from jarvis.core.damage import delete_damaged_copies
from jarvis.core.errors import JarvisError, NotFoundError
from jarvis.core.home import Home
from jarvis.core.settings import Settings
from jarvis.core.store import open_store
from jarvis.harness.model import Session
from jarvis.history.traces import Erased
from jarvis.voice.transcript import Transcript

Outcome = Literal["delivered", "queued", "typed", "kept", "failed"]

MIGRATIONS = [
    [
        """CREATE TABLE dictations (
            id INTEGER PRIMARY KEY AUTOINCREMENT, at REAL NOT NULL, text TEXT NOT NULL, original TEXT NOT NULL,
            seconds REAL NOT NULL, model TEXT NOT NULL, project TEXT, outcome TEXT NOT NULL, error TEXT)"""
    ],
    ["ALTER TABLE dictations ADD COLUMN session TEXT"],
]
_COLUMNS = "id, at, text, original, seconds, model, project, outcome, error"


class Dictated(Struct, frozen=True):
    """One dictation. `original` is the wording that was first heard. `id` is 0 if it was not kept."""

    id: int
    at: float
    text: str
    original: str
    seconds: float
    model: str
    project: str | None
    outcome: Outcome
    error: str | None
    day: str = ""
    has_audio: bool = False


class DictationStore:
    def __init__(self, home: Home, settings: Callable[[], Settings]) -> None:
        self._settings = settings
        self._path = home.root / "voice.db"
        self._recordings = home.root / "dictations"

    def add(
        self,
        heard: Transcript,
        audio: bytes,
        project: str | None,
        outcome: Outcome,
        error: str | None,
        *,
        unread: bool = False,
        session: Session | None = None,
        text: str | None = None,
    ) -> Dictated:
        """Store a dictation and return its entry. `text` is what was handed over, if not what was heard.

        Words that reached nowhere are kept even with the history off, and so is sound that is still `unread`.
        """
        settings = self._settings().voice.dictation
        row = (time.time(), text or heard.text, heard.text, heard.seconds, heard.model, project, outcome, error)
        if not settings.keep_history and not error:
            return self._completed(Dictated(0, *row))
        with self._open() as database:
            values = (*row, session.id if session else None)
            inserted = database.execute("INSERT INTO dictations VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)", values)
            number = inserted.lastrowid or 0
            self._recordings.mkdir(exist_ok=True)
            if (settings.keep_history or unread) and settings.keep_audio:
                path = self.recording(number)
                if audio.startswith(b"RIFF"):
                    path = path.with_suffix(".wav")
                path.write_bytes(audio)
            newest_first = sorted(filter(_is_recording, self._recordings.iterdir()), reverse=True)
            for old in newest_first[settings.keep_audio :]:
                old.unlink()
        return self.get(number)

    def entries(self) -> Iterator[Dictated]:
        """Yield every dictation, newest first."""
        if self._path.exists():
            with self._open() as database:
                for row in database.execute(f"SELECT {_COLUMNS} FROM dictations ORDER BY id DESC"):
                    yield self._completed(Dictated(*row))

    def get(self, number: int) -> Dictated:
        with self._open() as database:
            row = database.execute(f"SELECT {_COLUMNS} FROM dictations WHERE id = ?", (number,)).fetchone()
            if row:
                return self._completed(Dictated(*row))
        raise NotFoundError(f"There is no dictation {number}. `jarvis dictations` lists them.")

    def reword(self, number: int, text: str, model: str) -> Dictated:
        with self._open() as database:
            database.execute("UPDATE dictations SET text = ?, model = ? WHERE id = ?", (text, model, number))
        return self.get(number)

    def delete(self, numbers: Collection[int]) -> None:
        delete_damaged_copies(self._path)
        with self._open() as database:
            database.execute("DELETE FROM dictations WHERE id IN (SELECT value FROM json_each(?))", (str([*numbers]),))
            for number in numbers:
                self.recording(number).unlink(missing_ok=True)

    def erase(self, erased: Erased) -> None:
        """Delete the dictations that went to erased sessions. Old entries name only their session's project."""
        if not self._path.exists():
            return
        with self._open() as database:
            rows = database.execute("SELECT id, session, project FROM dictations").fetchall()
        numbers = []
        for number, session, project in rows:
            if session in erased.sessions or (project and (erased.everything or project == erased.project)):
                numbers.append(number)
        self.delete(numbers)

    def recording(self, number: int) -> Path:
        """Return the path of a dictation's sound. It is FLAC, or WAV if it was rescued from a failed audio process."""
        rescued = self._recordings / f"{number:09}.wav"
        if rescued.exists():
            return rescued
        return rescued.with_suffix(".flac")

    def _completed(self, entry: Dictated) -> Dictated:
        return replace(entry, day=date.fromtimestamp(entry.at).isoformat(), has_audio=self.recording(entry.id).exists())

    @contextlib.contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        try:
            with contextlib.closing(open_store(self._path, MIGRATIONS)) as database:
                database.execute("PRAGMA secure_delete = ON")
                yield database
        except (sqlite3.Error, OSError) as error:
            raise JarvisError(f"Cannot use the history of dictations in {self._path}: {error}.") from error


def _is_recording(path: Path) -> bool:
    return path.stem.isdigit() and path.suffix in (".flac", ".wav")
