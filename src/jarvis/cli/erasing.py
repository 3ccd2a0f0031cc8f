"""Erasing sessions from every store while the daemon is down. A running daemon does the same by itself."""

import contextlib

from jarvis.assistant.memory import Memory
from jarvis.core.home import Home
from jarvis.core.settings import Settings
from jarvis.history.traces import Erased
from jarvis.runs import erasing
from jarvis.voice.dictation_store import DictationStore


def erase_without_daemon(home: Home, erased: Erased) -> None:
    erasing.erase_without_daemon(home, erased)
    DictationStore(home, Settings).erase(erased)
    with contextlib.closing(Memory(home)) as memory:
        memory.erase(erased)
