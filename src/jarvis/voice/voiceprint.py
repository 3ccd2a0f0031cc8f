"""The user's voice, as the numbers that a speaker model makes of it. No sound is kept."""

import math
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from jarvis.core.errors import JarvisError
from jarvis.core.files import write_text
from jarvis.core.home import Home
from jarvis.core.jsonfile import read_json
from jarvis.voice import catalog
from jarvis.voice.model_store import ModelStore

# Enrolment can end at any pause after the first line, and a call in the rest would then be obeyed.
PASSAGES: dict[str, tuple[str, ...]] = {
    "en": (
        "Hey Jarvis, who needs me? Tell the session to run the tests, and then show me what it has changed.",
        "Yes, go ahead. No, cancel that. How much have I spent this week?",
        "Open the panel, and keep the machine awake for two hours.",
    ),
    "ru": (
        "Hey Jarvis, кто меня ждёт? Скажи сессии запустить тесты, а потом покажи, что она изменила.",
        "Да, давай. Нет, отмени это. Сколько потрачено на этой неделе?",
        "Открой панель и не давай компьютеру уснуть ещё два часа.",
    ),
}


class VoicePrint(Struct, frozen=True):
    model: str
    vector: Annotated[tuple[float, ...], Meta(min_length=1)]


def exists(home: Home) -> bool:
    return _path(home).exists()


def load(models: ModelStore) -> VoicePrint | None:
    """Return the enrolled voice print, or None. One that cannot be used is an error, or Jarvis would obey anyone."""
    if not exists(models.home):
        return None
    try:
        found = read_json(_path(models.home), VoicePrint)
        if not found:
            raise JarvisError(f"{_path(models.home)} is empty.")
        if not math.isclose(math.hypot(*found.vector), 1, abs_tol=0.01):  # a longer one would raise every score
            raise JarvisError(f"{_path(models.home)} is damaged.")
        models.require(catalog.find(found.model, "speaker"))
    except JarvisError as error:
        raise JarvisError(
            f"Your voice cannot be checked, so nobody is heard. {error} `jarvis voice forget` lets anyone call."
        ) from error
    return found


def save(home: Home, made: VoicePrint) -> None:
    _path(home).parent.mkdir(mode=0o700, exist_ok=True)
    write_text(_path(home), msgspec.json.encode(made).decode())


def forget(home: Home) -> bool:
    """Delete the voice print, and return whether there was one."""
    existed = exists(home)
    _path(home).unlink(missing_ok=True)
    return existed


def _path(home: Home) -> Path:
    return home.root / "private" / "voiceprint.json"  # where no run can read
