"""Finding and following the files in which harnesses keep their conversations."""

import contextlib
import io
import os
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple, Protocol

from jarvis.core.reading import open_regular
from jarvis.harness import find, offering

_COMPRESSED = ".jsonl.zst"
_SUFFIXES = (".jsonl", _COMPRESSED)
_BUFFER_BYTES = 1 << 18
_SAMPLE_BYTES = 1024
_NEWLINE = ord("\n")


class TranscriptFolders(Protocol):
    """What a harness's `transcripts` module holds."""

    def folders(self) -> list[Path]:
        """Return the folders below which every `.jsonl` or `.jsonl.zst` file is a transcript."""


def folders_of(harness: str) -> list[Path]:
    """Return the folders in which a harness keeps its transcripts."""
    record = find(harness)
    return record.load(record.transcripts, "find the transcripts of").folders()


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
    def compressed(self) -> bool:
        """Whether it is compressed. Offsets then count unpacked bytes, and it can only be read from its start."""
        return self.path.endswith(_COMPRESSED)


class Bookmark(NamedTuple):
    """How far a file was read. The checksum tells a file that grew from one that was rewritten."""

    offset: int = 0
    checksum: int = 0


def find_transcripts(on_error: Callable[[OSError], None], visited: list[str] | None = None) -> Iterator[Transcript]:
    """Yield every transcript of every harness, opening none. Each folder that is tried is added to `visited`."""
    for harness in offering("transcripts"):
        folders = [str(folder.absolute()) for folder in folders_of(harness)]
        linked = set()
        while folders:
            if visited is not None:
                visited.append(folders[-1])
            try:
                entries = list(os.scandir(folders.pop()))
            except OSError as error:
                entries = []
                _report(error, on_error)
            for entry in entries:
                try:
                    if entry.name.endswith(_SUFFIXES) and entry.is_file():
                        yield Transcript.of(harness, entry.path, entry.stat())
                    elif entry.is_dir(follow_symlinks=False):
                        folders.append(entry.path)
                    elif entry.is_dir() and os.path.realpath(entry) not in linked:
                        linked.add(os.path.realpath(entry))
                        folders.append(entry.path)
                except OSError as error:
                    _report(error, on_error)


def compare(
    found: Iterable[Transcript], read: Iterable[tuple[bytes, int, int]]
) -> tuple[list[Transcript], list[bytes]]:
    """Return the transcripts that have changed and the paths that are gone, given each path, size and stamp read."""
    known = {row[0]: row[1:] for row in read}
    changed = [each for each in found if known.pop(os.fsencode(each.path), None) != (each.size, each.stamp)]
    # The rest may only be out of sight, under another CLAUDE_CONFIG_DIR for example.
    return changed, [path for path in known if not os.path.exists(path)]


def stem_of(path: str) -> str:
    """Return a transcript's name without its suffix, which it keeps when it is moved, archived or compressed."""
    return os.path.basename(path).partition(".jsonl")[0].encode(errors="replace").decode()


def _report(error: OSError, on_error: Callable[[OSError], None]) -> None:
    if not isinstance(error, FileNotFoundError):  # never installed, or deleted just now
        on_error(error)


@contextlib.contextmanager
def open_transcript(path: str) -> Iterator[BinaryIO]:
    """Open a plain or compressed transcript. Damage raises OSError."""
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
        descriptor = self._file.fileno()
        length = min(offset, _SAMPLE_BYTES)
        samples = os.pread(descriptor, length, 0) + os.pread(descriptor, length, offset - length)
        return zlib.crc32(samples, os.fstat(descriptor).st_ino & 0xFFFFFFFF)
