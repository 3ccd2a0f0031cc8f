"""Brings stored data and the hooks up to this version. An older Jarvis runs this program when it has installed it."""

import sys
from collections.abc import Sequence
from pathlib import Path

from jarvis import __version__
from jarvis.assistant import memory
from jarvis.core import journal
from jarvis.core.errors import JarvisError
from jarvis.core.home import Home
from jarvis.core.store import Migration, open_store
from jarvis.history import tables as history
from jarvis.install.follow import follow
from jarvis.quota import ledger as quota
from jarvis.usage import tables as usage
from jarvis.voice import dictation_store

STORES: dict[str, Sequence[Migration]] = {
    "jarvis.db": journal.MIGRATIONS,
    "usage.db": usage.MIGRATIONS,
    "quota.db": quota.MIGRATIONS,
    "search.db": history.MIGRATIONS,
    "voice.db": dictation_store.MIGRATIONS,
    "private/assistant.db": memory.MIGRATIONS,
}


def settle(home: Home) -> list[str]:
    """Return what went wrong. Each store also migrates when it is first opened; this shows a failure at once."""
    home.check_ours()
    if not home.root.exists():
        return []
    return [*filter(None, (_migrate(home.root / name, steps) for name, steps in STORES.items())), *follow(home)]


def _migrate(path: Path, migrations: Sequence[Migration]) -> str | None:
    try:
        if path.exists():
            open_store(path, migrations).close()
    except JarvisError as error:
        return str(error)
    return None


if __name__ == "__main__":
    if problems := settle(Home()):
        sys.exit(f"Jarvis {__version__} is installed, but: {' '.join(problems)}")
    print(f"Jarvis {__version__} is installed, and your data is in its format.")
