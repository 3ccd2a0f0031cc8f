"""The event stream, as server-sent events. Clients read from the journal, so a stalled one costs no memory."""

from collections.abc import AsyncIterator, Callable

import msgspec

from jarvis.core.events import Event
from jarvis.core.journal import Journal


async def follow(
    journal: Journal, after: int | None, snapshot: Callable[[], Event], *, flashes: bool = False
) -> AsyncIterator[bytes]:
    """Yield the frames of the events after a position, for ever. A flash repeats the id of the last stored event."""
    seen = journal.flashed if flashes else None
    yield b": open\n\n"
    while True:
        if after is None or not journal.can_resume(after):
            journal.commit()
            after = journal.seq
            yield _frame(after, "snapshot", msgspec.json.encode(snapshot()))
        else:
            page = journal.read(after)
            if page:
                after = page[-1][0]
                yield b"".join(_frame(*event) for event in page)
        if seen is not None and seen < journal.flashed:
            passing = journal.flashes(seen)
            seen = journal.flashed
            yield b"".join(_frame(after, str(e.__struct_config__.tag), msgspec.json.encode(e)) for e in passing)
        await journal.wait_past(after, seen)


async def until(is_over: Callable[[], bool], frames: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    async for frame in frames:
        if is_over():
            return
        yield frame


def _frame(seq: int, kind: str, body: bytes) -> bytes:
    return b"id: %d\nevent: %s\ndata: %s\n\n" % (seq, kind.encode(), body)
