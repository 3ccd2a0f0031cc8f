"""Brings stored data and the hooks up to this version. An older Jarvis runs this program when it has installed it."""

import sys
from collections.abc import Sequence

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
    """Migrate the stores and hooks, and return what went wrong. Left to itself, a store would fail only when used."""
    home.check_ours()
    if not home.root.exists():
        return []
    problems = []
    for name, migrations in STORES.items():
        path = home.root / name
        try:
            if path.exists():
                open_store(path, migrations).close()
        except JarvisError as error:
            problems.append(str(error))
    return problems + follow(home)


if __name__ == "__main__":
    found = settle(Home())
    if found:
        sys.exit(f"Jarvis {__version__} is installed, but: {' '.join(found)}")
    print(f"Jarvis {__version__} is installed, and your data is in its format.")
