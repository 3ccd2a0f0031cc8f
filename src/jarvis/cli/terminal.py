"""The part of printing that needs no click."""

import os
import sys

from jarvis.core.printable import plain as plain

DIM = "2"
_PROGRESS_BYTES = 30_000_000


def show_progress(done: int, total: int) -> None:
    """In bytes of transcripts. Only a person at a terminal is told, and only of a long wait."""
    if total >= _PROGRESS_BYTES and sys.stderr.isatty():
        line = f"Reading history: {done / 1e6:,.0f} of {total / 1e6:,.0f} MB" if done < total else ""
        print(f"\r{line}\x1b[K", end="", file=sys.stderr, flush=True)


def styled(text: str, style: str) -> str:
    """`style` is an ANSI code. Only a terminal gets it."""
    return f"\x1b[{style}m{text}\x1b[0m" if sys.stdout.isatty() and not os.environ.get("NO_COLOR") else text


def print_line(text: str) -> None:
    sys.stdout.buffer.write(f"{text}\n".encode(sys.stdout.encoding, "replace"))
    sys.stdout.buffer.flush()
