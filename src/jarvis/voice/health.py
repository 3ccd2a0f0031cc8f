"""What each part of voice is doing, or why it cannot."""

import shutil
import sys
from collections.abc import Callable, Mapping

from msgspec import Struct

from jarvis.core.display import is_wayland
from jarvis.core.errors import JarvisError
from jarvis.voice import voiceprint
from jarvis.voice.audio import echo
from jarvis.voice.catalog import SERVER
from jarvis.voice.extra import require_extra
from jarvis.voice.model_store import ModelStore


class VoicePart(Struct, frozen=True):
    name: str
    on: bool
    detail: str
    problem: str | None


def examine(
    models: ModelStore, failures: Mapping[str, str] | None = None, ignored: float | None = None
) -> list[VoicePart]:
    """Return the state of speech, dictation and the wake word.

    `failures` holds the daemon's latest failure of each part. `ignored` is the likeness of the last voice it ignored.
    """
    voice = models.settings.voice
    failures = failures or {}
    has_recogniser = any(model.kind == "dictation" and model.state == "downloaded" for model in models.listing())
    can_hear = has_recogniser or bool(voice.dictation.server_url)
    if voice.dictation.server_url and "recogniser" in failures:
        failures = {"dictation": failures["recogniser"], **failures}
    parts: tuple[tuple[str, bool, Callable[[ModelStore], str]], ...] = (
        ("speech", voice.speech.alerts and not voice.speech.muted, _speech),
        ("dictation", can_hear, _dictation),
        ("wake word", voice.wake.enabled, lambda models: _wake(models, ignored)),
    )
    found = []
    for name, on, describe in parts:
        try:
            require_extra()
            found.append(VoicePart(name, on or name in failures, describe(models), failures.get(name)))
        except JarvisError as error:
            found.append(VoicePart(name, on, "", str(error)))
    return found


def _speech(models: ModelStore) -> str:
    speech = models.settings.voice.speech
    hint = ""
    if speech.muted:
        hint = " It is muted."
    elif not speech.alerts:
        hint = " `jarvis voice alerts on` speaks alerts."
    if speech.engine == "fish":
        return "Fish Audio." + hint
    if speech.engine == "server":
        if not speech.server_url:
            raise JarvisError("The speech server has no address. Set voice.speech.server_url.")
        return "Your server." + hint
    piper = speech.engine == "piper" and models.voice(russian=models.speaks_russian)
    if (piper or sys.platform != "darwin") and not shutil.which("espeak-ng"):
        raise JarvisError("Speech needs the espeak-ng program. Install it with your package manager.")
    if piper:
        return f"{piper.name}.{hint}"
    if speech.engine == "piper":
        return f"The system's voice. `jarvis models download speech` gets a better one.{hint}"
    return f"The system's voice.{hint}"


def key_to_hold(models: ModelStore) -> str | None:
    key = models.settings.voice.dictation.key.upper()
    if key == "OFF" or is_wayland():
        return None
    return key


def _dictation(models: ModelStore) -> str:
    key = key_to_hold(models)
    model = models.recogniser()
    name = "Your server" if model == SERVER else model.name
    if key:
        return f"{name}. Hold {key}, or run `jarvis dictate`."
    return f"{name}. Run `jarvis dictate`."


def _wake(models: ModelStore, ignored: float | None) -> str:
    if not models.has(models.named("wake")):
        raise JarvisError("The wake word needs the pymicro-wakeword package.")
    hint = ""
    if not models.settings.voice.wake.enabled:
        hint += " `jarvis voice wake on` listens for it."
    if not echo.library():
        hint += " Install SpeexDSP to be heard over Jarvis's own voice."
    name = models.local_recogniser().name
    whose = "any voice, until `jarvis voice enroll`"
    if voiceprint.load(models):
        whose = "your voice only"
        if ignored is not None:
            least = models.settings.voice.wake.likeness
            hint += f" The last voice ignored scored {ignored:g}, and voice.wake.likeness is {least:g}."
    return f'"Hey Jarvis" in {whose}, confirmed by {name}.{hint}'
