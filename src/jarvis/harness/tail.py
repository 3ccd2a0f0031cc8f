"""Following a transcript as it grows."""

import os
from collections.abc import Iterator, Sequence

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
        """One system call, which is all that a session at rest costs."""
        try:
            stat = os.stat(self.path)
        except (OSError, ValueError):
            return False
        grew = stat.st_size != self._size
        self._size, self.modified_at = stat.st_size, stat.st_mtime
        return grew

    def dated(self, stamps: Sequence[float | None]) -> list[float]:
        """The times of the lines just read. One from before the clock was set back must not pass for the newest."""
        newest = max([self.modified_at, next(filter(None, reversed(stamps)), 0)]) + _DISORDER_SECONDS
        return [_LONG_AGO if stamp and stamp > newest else stamp or self.modified_at for stamp in stamps]

    def lines(self) -> Iterator[bytes]:
        if self._size < self.offset:  # it was rewritten
            self.offset = 0
        try:
            with open(self.path, "rb") as transcript:
                if self._size - self.offset > _LOOK_BACK_BYTES:
                    self.offset = transcript.seek(self._size - _LOOK_BACK_BYTES) + len(transcript.readline())
                transcript.seek(self.offset)
                while (line := transcript.readline(_LINE_BYTES)).endswith(b"\n"):
                    self.offset += len(line)
                    yield line
        except OSError:
            return
