"""The part of printing that needs no click."""

import os
import sys

from jarvis.core.printable import plain as plain

DIM = "2"
_PROGRESS_BYTES = 30_000_000


def show_progress(done: int, total: int) -> None:
    """Show how many bytes of transcripts have been read, but only at a terminal, and only in a long wait."""
    if total < _PROGRESS_BYTES or not sys.stderr.isatty():
        return
    line = ""
    if done < total:
        line = f"Reading history: {done / 1e6:,.0f} of {total / 1e6:,.0f} MB"
    print(f"\r{line}\x1b[K", end="", file=sys.stderr, flush=True)


def styled(text: str, style: str) -> str:
    """Return the text in an ANSI style, if it goes to a terminal."""
    if not sys.stdout.isatty() or os.environ.get("NO_COLOR"):
        return text
    return f"\x1b[{style}m{text}\x1b[0m"


def print_line(text: str) -> None:
    sys.stdout.buffer.write(f"{text}\n".encode(sys.stdout.encoding, "replace"))
    sys.stdout.buffer.flush()
