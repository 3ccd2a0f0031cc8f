"""Finding and following the files in which harnesses keep their conversations."""

import contextlib
import functools
import io
import os
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, Protocol

from jarvis.core.reading import open_regular
from jarvis.harness import find, offering

_COMPRESSED = ".jsonl.zst"
_BUFFER_BYTES = 1 << 18
_SAMPLE_BYTES = 1024
_NEWLINE = ord("\n")


class TranscriptFolders(Protocol):
    """What a harness's `transcripts` module holds.

    It may also have any of these functions, if its transcripts are not just the `.jsonl` files in its folders.

    - `is_wanted(path)` says whether to look at a file or a folder. The path is relative, and a folder's ends in `/`.
    - `transcripts_in(path)` yields the transcripts in a file that holds many. Each is named by a path below the file.
    - `render(path)` returns a transcript's lines, which are not those of a file. See `jarvis.harness.entries`.
    """

    def folders(self) -> list[Path]:
        """Return the folders below which every `.jsonl` or `.jsonl.zst` file is a transcript."""


def folders_of(harness: str) -> list[Path]:
    """Return the folders in which a harness keeps its transcripts."""
    record = find(harness)
    return record.load(record.transcripts, "find the transcripts of").folders()


@functools.cache
def _optional(harness: str, function: str) -> Any:
    """Return one of the functions that a harness's `transcripts` module may have, or None."""
    record = find(harness)
    if not record.transcripts:
        return None
    return getattr(record.transcripts(), function, None)


class Transcript(NamedTuple):
    harness: str
    path: str
    size: int
    modified_ns: int
    stamp: int
    """Differs after any write, even one that keeps the size and puts the modification time back."""

    @classmethod
    def of(cls, harness: str, path: str, stat: os.stat_result) -> "Transcript":
        return cls(harness, path, stat.st_size, stat.st_mtime_ns, stat.st_mtime_ns + stat.st_ctime_ns)

    @property
    def is_resumable(self) -> bool:
        """Whether it can be read from a bookmark. One that is compressed or rendered is read from its start."""
        return not self.path.endswith(_COMPRESSED) and not _optional(self.harness, "render")


class Bookmark(NamedTuple):
    """How far a file was read. The checksum tells a file that grew from one that was rewritten."""

    offset: int = 0
    checksum: int = 0


def find_transcripts(
    on_error: Callable[[OSError], None], visited: list[str] | None = None, harnesses: Iterable[str] | None = None
) -> Iterator[Transcript]:
    """Yield every transcript of these harnesses, or of all, reading none.

    Each folder that is tried is added to `visited`, and so is each file of many transcripts that could be listed.
    """
    if visited is None:
        visited = []
    if harnesses is None:
        harnesses = offering("transcripts")
    for harness in harnesses:
        transcripts_in = _optional(harness, "transcripts_in")
        for entry in _files_of(harness, on_error, visited):
            try:
                if transcripts_in:
                    yield from transcripts_in(entry.path)
                    visited += [entry.path, f"{os.path.realpath(entry)}-wal"]  # SQLite writes there first
                else:
                    yield Transcript.of(harness, entry.path, entry.stat())
            except OSError as error:
                _report(error, on_error)


def _files_of(harness: str, on_error: Callable[[OSError], None], visited: list[str]) -> Iterator[os.DirEntry[str]]:
    is_wanted = _optional(harness, "is_wanted") or _is_usually_wanted
    folders = [(str(folder.absolute()), "") for folder in folders_of(harness)]
    linked = set()
    while folders:
        folder, relative = folders.pop()
        visited.append(folder)
        try:
            entries = list(os.scandir(folder))
        except OSError as error:
            entries = []
            _report(error, on_error)
        for entry in entries:
            name = relative + entry.name
            try:
                if is_wanted(name) and entry.is_file():
                    yield entry
                elif entry.is_dir() and is_wanted(f"{name}/"):
                    if entry.is_symlink():
                        if os.path.realpath(entry) in linked:
                            continue
                        linked.add(os.path.realpath(entry))
                    folders.append((entry.path, f"{name}/"))
            except OSError as error:
                _report(error, on_error)


def _is_usually_wanted(path: str) -> bool:
    return path.endswith((".jsonl", _COMPRESSED, "/"))


def stem_of(path: str) -> str:
    """Return a transcript's name without its suffix, which it keeps when it is moved, archived or compressed."""
    return os.path.basename(path).partition(".jsonl")[0].encode(errors="replace").decode()


def _report(error: OSError, on_error: Callable[[OSError], None]) -> None:
    if not isinstance(error, FileNotFoundError):  # never installed, or deleted just now
        on_error(error)


@contextlib.contextmanager
def open_transcript(path: str, harness: str = "") -> Iterator[BinaryIO]:
    """Open a transcript, which may be compressed or be one that its harness renders. Damage raises OSError."""
    render = _optional(harness, "render")
    if render:
        yield io.BytesIO(render(path))
        return
    if not path.endswith(_COMPRESSED):
        with open_regular(path, _BUFFER_BYTES) as file:
            yield file
        return
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    try:
        with open_regular(path) as packed, io.BufferedReader(zstd.ZstdFile(packed), _BUFFER_BYTES) as file:
            yield file
    except (zstd.ZstdError, EOFError) as error:
        raise OSError(None, str(error), path) from error


class Tail:
    """The whole lines after a bookmark, or from the start if the file no longer holds what was read."""

    def __init__(self, file: BinaryIO, bookmark: Bookmark) -> None:
        self._file = file
        self.resumed = bookmark.offset > 0 and self._checksum(bookmark.offset) == bookmark.checksum
        self._offset = file.seek(bookmark.offset if self.resumed else 0)

    def __iter__(self) -> Iterator[bytes]:
        unfinished = 0
        for line in self._file:
            if line[-1] != _NEWLINE:
                unfinished = len(line)
                break
            yield line
        self._offset = self._file.tell() - unfinished

    def bookmark(self) -> Bookmark:
        """Return how far the file has been read. Call it once the lines are exhausted."""
        return Bookmark(self._offset, self._checksum(self._offset))

    def _checksum(self, offset: int) -> int:
        """Return a checksum of the file's identity, its first bytes and those just before `offset`."""
        if isinstance(self._file, io.BytesIO):  # it was rendered
            return 0
        descriptor = self._file.fileno()
        length = min(offset, _SAMPLE_BYTES)
        samples = os.pread(descriptor, length, 0) + os.pread(descriptor, length, offset - length)
        return zlib.crc32(samples, os.fstat(descriptor).st_ino & 0xFFFFFFFF)
