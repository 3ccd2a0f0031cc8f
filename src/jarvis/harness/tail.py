"""Following a transcript as it grows."""

from collections.abc import Iterator, Sequence

from jarvis.core import reading

_LOOK_BACK_BYTES = 4 << 20
_LINE_BYTES = 32 << 20
_DISORDER_SECONDS = 5
_LONG_AGO = 0.0


class Tail:
    """Yields each whole line once. It starts near the end, because the status depends only on the latest turn."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.offset = 0
        self.modified_at = 0.0
        self._size = 0

    def grew(self) -> bool:
        """Return whether the file's size has changed. This one system call is all that a session at rest costs."""
        try:
            stat = reading.stat(self.path)
        except (OSError, ValueError):
            return False
        grew = stat.st_size != self._size
        self._size = stat.st_size
        self.modified_at = stat.st_mtime
        return grew

    def dated(self, stamps: Sequence[float | None]) -> list[float]:
        """Return a time for each of the lines just read, given their own stamps.

        A line from before the clock was set back must not pass for the newest, so it counts as very old.
        """
        last_stamp = next((stamp for stamp in reversed(stamps) if stamp), 0)
        newest = max(self.modified_at, last_stamp) + _DISORDER_SECONDS
        times = []
        for stamp in stamps:
            if not stamp:
                times.append(self.modified_at)
            elif stamp > newest:
                times.append(_LONG_AGO)
            else:
                times.append(stamp)
        return times

    def lines(self) -> Iterator[bytes]:
        """Yield the whole lines that were added since the last call."""
        if self._size < self.offset:  # it was rewritten
            self.offset = 0
        try:
            self.offset, lines = reading.bounded(self.path, self._read)
        except TimeoutError:
            self._size = self.offset  # so that the file seems to have grown, and is tried again
            return
        except OSError:
            return
        for line in lines:
            self.offset += len(line)
            yield line

    def _read(self) -> tuple[int, list[bytes]]:
        """Return the position of the first new line, and the new lines."""
        start = self.offset
        lines = []
        with reading.open_regular(self.path) as transcript:
            if self._size - start > _LOOK_BACK_BYTES:
                start = transcript.seek(self._size - _LOOK_BACK_BYTES) + len(transcript.readline())
            transcript.seek(start)
            while (line := transcript.readline(_LINE_BYTES)).endswith(b"\n"):
                lines.append(line)
        return start, lines
