"""The desktop's phrases, in the language that the settings choose. The text of alerts comes from the daemon."""

import time

from PySide6.QtCore import QLocale

from jarvis.core.languages import Phrases, choose_language

phrase = Phrases("desktop")


def set_language(setting: str) -> None:
    phrase.language = choose_language(setting, QLocale.system().name())


def age(since: float) -> str:
    """Return how long ago a time was, in its largest unit."""
    seconds = int(time.time() - since)
    for unit, size in (("days", 86400), ("hours", 3600), ("minutes", 60)):
        if seconds >= size:
            return phrase(unit, seconds // size)
    return phrase("now")
