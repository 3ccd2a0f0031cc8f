"""The part of printing that needs no click."""

import re
import sys

# Control characters and direction overrides could make a terminal show something other than what is asked for.
_UNSAFE = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"
_PROGRESS_BYTES = 30_000_000


def plain(text: str) -> str:
    """An agent's text, made safe for a terminal."""
    return re.sub(_UNSAFE, lambda found: found[0].encode("unicode_escape").decode(), text)


def show_progress(done: int, total: int) -> None:
    """In bytes of transcripts. Only a person at a terminal is told, and only of a long wait."""
    if total >= _PROGRESS_BYTES and sys.stderr.isatty():
        line = f"Reading history: {done / 1e6:,.0f} of {total / 1e6:,.0f} MB" if done < total else ""
        print(f"\r{line}\x1b[K", end="", file=sys.stderr, flush=True)
