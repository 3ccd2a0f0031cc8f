"""The copies that are kept of damaged databases, and what the user is told of them."""

import os
import time
from pathlib import Path

LOSSES = {
    "jarvis.db": (
        "Sessions, runs, tickets, timers and pairings in its unreadable part are lost. Tickets' work stays on their "
        "branches. As limits may be among what was lost, the fleet is stopped until you run `jarvis fleet start`."
    ),
    "usage.db": "Transcripts are read again. Usage in its unreadable part is lost only if its transcript is gone.",
    "search.db": (
        "Transcripts are read again, and exclusions and erasures still hold. Text in its unreadable part is lost only "
        "if its transcript is gone."
    ),
    "quota.db": "Quota readings in its unreadable part are lost.",
    "voice.db": "Dictations in its unreadable part are lost.",
    "assistant.db": "What the assistant remembered in its unreadable part is lost.",
    "fleet.db": "Nothing is lost, since tickets that were under way go on from their work so far.",
}
"""What damage costs, by the name of the file."""


def notice_of(path: Path, kept: Path, damage: str) -> str:
    loss = LOSSES.get(path.name, "Whatever was in its unreadable part is lost.")
    return f"{path} was damaged ({damage}). It is kept as {kept.name}, and was rebuilt from what could be read. {loss}"


def keep_damaged(path: Path) -> Path:
    """Give a damaged database a second name and return it. Its log moves along, and the caller replaces `path`."""
    prefix = f"damaged-{time.strftime('%Y%m%d-%H%M%S')}-"
    while path.with_name(prefix + path.name).exists():
        prefix += "again-"
    kept = path.with_name(prefix + path.name)
    os.link(path, kept)
    for suffix in ("-wal", "-shm"):
        companion = Path(f"{path}{suffix}")
        if companion.exists():
            companion.rename(f"{kept}{suffix}")
    return kept


def damaged_copies(path: Path) -> list[Path]:
    """Return the copies that were kept of this database, oldest first."""
    return sorted(path.parent.glob(f"damaged-*-{path.name}"))


def delete_damaged_copies(path: Path) -> None:
    """Delete the kept copies of a database. Erasing must, because nothing can be erased from a damaged file."""
    for file in list(path.parent.glob(f"damaged-*-{path.name}*")):
        file.unlink(missing_ok=True)
