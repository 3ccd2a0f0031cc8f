"""Speech, dictation and the wake word."""

import re
from typing import Annotated, Literal, get_args

from msgspec import Meta

from jarvis.core.settings.alerts import AlertKind
from jarvis.core.settings.desktop import parse_hotkey
from jarvis.core.settings.group import Group


def _check_server(url: str | None, name: str = "server_url") -> None:
    """Refuse an address that would send speech across a network without TLS."""
    address = r"(https://[^\s/]+|http://(127\.0\.0\.1|localhost|\[::1\])(:\d+)?)(/\S*)?"
    if url is not None and not re.fullmatch(address, url):
        raise ValueError(f"{name} is like `http://127.0.0.1:8000`, or begins with `https://` for another machine")


class SpeechSettings(Group, frozen=True):
    alerts: Annotated[bool, Meta(description="Say alerts aloud.")] = False
    kinds: Annotated[tuple[AlertKind, ...], Meta(description="The alerts that are said.")] = get_args(AlertKind)
    muted: Annotated[bool, Meta(description="Say nothing at all.")] = False
    headset_only: Annotated[bool, Meta(description="Speak only while the sound goes to headphones.")] = False
    engine: Annotated[
        Literal["piper", "system", "fish", "server"],
        Meta(
            description="`piper` uses the system's voice until its own is downloaded. `fish` and `server` get the text."
        ),
    ] = "piper"
    english: Annotated[str, Meta(description="The Piper voice for English.")] = "en_US-ljspeech-medium"
    russian: Annotated[str, Meta(description="The Piper voice for Russian.")] = "ru_RU-dmitri-medium"
    speed: Annotated[float, Meta(ge=0.5, le=2, description="Of every voice but Fish Audio's.")] = 1
    fish_url: Annotated[str, Meta(description="Fish Audio's endpoint.")] = "https://api.fish.audio/v1/tts"
    server_url: Annotated[str | None, Meta(description="Of your server, for the `server` engine.")] = None
    server_model: Annotated[str | None, Meta(description="The model to ask that server for.")] = None
    server_voice: Annotated[str | None, Meta(description="The voice to ask it for.")] = None
    server_russian: Annotated[str | None, Meta(description="Another of its voices, for Russian.")] = None

    def __post_init__(self) -> None:
        _check_server(self.server_url)
        _check_server(self.fish_url, "fish_url")


class DictationSettings(Group, frozen=True):
    key: Annotated[str, Meta(description="Held to dictate, once a recogniser is downloaded; or `off`.")] = "f8"
    model: Annotated[str, Meta(description="The recogniser, from `jarvis models`.")] = "parakeet-v3"
    server_url: Annotated[str | None, Meta(description="Of your server, which then gets what you say.")] = None
    server_model: Annotated[str | None, Meta(description="The model to ask that server for.")] = None
    target: Annotated[
        Literal["auto", "session", "field"],
        Meta(description="`auto`: the chosen or only session, else the focused field. `session`: the last prompted."),
    ] = "auto"
    language: Annotated[Literal["auto", "en", "ru"], Meta(description="What Whisper or a server listens for.")] = "auto"
    vocabulary: Annotated[
        tuple[str, ...], Meta(max_length=200, description="Terms to expect, or corrections as `heard=written`.")
    ] = ()
    verbatim: Annotated[bool, Meta(description="Send fillers and stutters too.")] = False
    suppress_noise: Annotated[bool, Meta(description="Filter steady noise, such as a fan, from speech.")] = False
    keep_history: Annotated[bool, Meta(description="Keep what you dictate, on this machine.")] = True
    keep_audio: Annotated[int, Meta(ge=0, le=1000, description="How many of the latest keep their sound.")] = 10

    def __post_init__(self) -> None:
        if self.key.strip().lower() == "auto":
            raise ValueError("The dictation key is `off` or keys such as `f8` or `ctrl+alt+d`")
        parse_hotkey(self.key)
        _check_server(self.server_url)


class WakeSettings(Group, frozen=True):
    enabled: Annotated[bool, Meta(description='Keep the microphone open, and listen for "Hey Jarvis".')] = False
    threshold: Annotated[
        float, Meta(gt=0, lt=1, description="How sure the detector must be before the transcript is checked.")
    ] = 0.05
    likeness: Annotated[
        float, Meta(gt=0, lt=1, description="How like yours a voice must be, once you have enrolled.")
    ] = 0.45


class VoiceSettings(Group, frozen=True):
    speech: SpeechSettings = SpeechSettings()
    dictation: DictationSettings = DictationSettings()
    wake: WakeSettings = WakeSettings()
    models_folder: Annotated[str | None, Meta(description="For models, in place of `models` in Jarvis's home.")] = None
    idle_seconds: Annotated[float, Meta(ge=0, description="How long unused models stay in memory.")] = 600
