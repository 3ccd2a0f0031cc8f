"""What each part of voice is doing, or why it cannot."""

import shutil
import sys
from collections.abc import Callable, Mapping

from msgspec import Struct

from jarvis.alerts.wording import is_russian
from jarvis.core.display import is_wayland
from jarvis.core.errors import JarvisError
from jarvis.voice import voiceprint
from jarvis.voice.audio import echo
from jarvis.voice.catalog import SERVER
from jarvis.voice.extra import require_extra
from jarvis.voice.shelf import Shelf


class VoicePart(Struct, frozen=True):
    name: str
    on: bool
    detail: str
    problem: str | None


def examine(shelf: Shelf, failures: Mapping[str, str] | None = None, ignored: float | None = None) -> list[VoicePart]:
    """`failures` are the daemon's latest, by part. `ignored` is the likeness of the last voice that it ignored."""
    voice, failures = shelf.settings.voice, failures or {}
    can_hear = any(model.kind == "dictation" and model.state == "downloaded" for model in shelf.listing())
    can_hear |= bool(voice.dictation.server_url)
    if voice.dictation.server_url and "recogniser" in failures:
        failures = {"dictation": failures["recogniser"], **failures}
    parts: tuple[tuple[str, bool, Callable[[Shelf], str]], ...] = (
        ("speech", voice.speech.alerts and not voice.speech.muted, _speech),
        ("dictation", can_hear, _dictation),
        ("wake word", voice.wake.enabled, lambda shelf: _wake(shelf, ignored)),
    )
    found = []
    for name, on, look in parts:
        try:
            require_extra()
            found.append(VoicePart(name, on or name in failures, look(shelf), failures.get(name)))
        except JarvisError as error:
            found.append(VoicePart(name, on, "", str(error)))
    return found


def _speech(shelf: Shelf) -> str:
    speech = shelf.settings.voice.speech
    hint = " It is muted." if speech.muted else "" if speech.alerts else " `jarvis voice alerts on` speaks alerts."
    if speech.engine == "fish":
        return "Fish Audio." + hint
    if speech.engine == "server":
        if not speech.server_url:
            raise JarvisError("The speech server has no address. Set voice.speech.server_url.")
        return "Your server." + hint
    piper = speech.engine == "piper" and shelf.voice(russian=is_russian(shelf.settings))
    if (piper or sys.platform != "darwin") and not shutil.which("espeak-ng"):
        raise JarvisError("Speech needs the espeak-ng program. Install it with your package manager.")
    better = " `jarvis models download speech` gets a better one." * (speech.engine == "piper")
    return (f"{piper.name}." if piper else f"The system's voice.{better}") + hint


def key_to_hold(shelf: Shelf) -> str | None:
    key = shelf.settings.voice.dictation.key.upper()
    return None if key == "OFF" or is_wayland() else key


def _dictation(shelf: Shelf) -> str:
    key = key_to_hold(shelf)
    name = "Your server" if (model := shelf.recogniser()) == SERVER else model.name
    return f"{name}. " + (f"Hold {key}, or run" if key else "Run") + " `jarvis dictate`."


def _wake(shelf: Shelf, ignored: float | None) -> str:
    if not shelf.has(shelf.named("wake")):
        raise JarvisError("The wake word needs the pymicro-wakeword package.")
    hint = "" if shelf.settings.voice.wake.enabled else " `jarvis voice wake on` listens for it."
    hint += "" if echo.library() else " Install SpeexDSP to be heard over Jarvis's own voice."
    name, whose = shelf.local_recogniser().name, "any voice, until `jarvis voice enroll`"
    if voiceprint.load(shelf):
        whose = "your voice only"
        if ignored is not None:
            least = shelf.settings.voice.wake.likeness
            hint += f" The last voice ignored scored {ignored:g}, and voice.wake.likeness is {least:g}."
    return f'"Hey Jarvis" in {whose}, confirmed by {name}.{hint}'
