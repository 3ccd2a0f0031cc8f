"""Servers of the user's own that speak OpenAI's audio API."""

import re
from collections.abc import Sequence
from typing import Any

import msgspec
import soundfile

from jarvis.core.errors import JarvisError
from jarvis.core.files import read_text
from jarvis.voice import speakable
from jarvis.voice.audio import hosted, sound
from jarvis.voice.audio.sound import Clip, Samples
from jarvis.voice.model_store import ModelStore

_TIMEOUT_SECONDS = 30  # some load their model at the first request
_PROMPT_CHARACTERS = 400
_QWEN_PREFIX = re.compile(r"^\s*(language [\w ]+)?<asr_text>")  # llama.cpp passes it on


class _Words(msgspec.Struct):
    text: str


def say(sentence: str, models: ModelStore) -> Clip:
    speech = models.settings.voice.speech
    if not speech.server_url:
        raise JarvisError("The speech server has no address. Set voice.speech.server_url.")
    voice = speech.server_voice
    if speech.server_russian and speakable.is_cyrillic(sentence):
        voice = speech.server_russian
    # WAV, since only it says its rate. llama.cpp refuses any speed, and none is the same as 1.
    body: dict[str, Any] = {"model": speech.server_model, "input": sentence, "voice": voice, "response_format": "wav"}
    body = {name: value for name, value in body.items() if value}
    if speech.speed != 1:
        body["speed"] = speech.speed
    answer = _post("speech", speech.server_url, "speech", models, json=body)
    try:
        clip = sound.decode(answer)
    except soundfile.LibsndfileError:
        clip = None
    if not clip or not len(clip.samples):
        raise JarvisError("The speech server answered with no sound.")
    return clip


def recognise(samples: Samples, hints: Sequence[str], models: ModelStore) -> str:
    dictation = models.settings.voice.dictation
    assert dictation.server_url
    form = {
        "model": dictation.server_model,
        "prompt": ", ".join(hints)[:_PROMPT_CHARACTERS],
        "response_format": "json",  # llama.cpp has no other, and mlx-audio's default is a stream
    }
    if dictation.language != "auto":
        form["language"] = dictation.language
    form = {name: value for name, value in form.items() if value}
    files = {"file": ("speech.wav", sound.encode(Clip(samples), "WAV"), "audio/wav")}
    answer = _post("dictation", dictation.server_url, "transcriptions", models, data=form, files=files)
    try:
        return _QWEN_PREFIX.sub("", msgspec.json.decode(answer, type=_Words).text)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise JarvisError("The dictation server answered with no transcript.") from error


def _post(use: str, base: str, route: str, models: ModelStore, **request: Any) -> bytes:
    file = models.home.root / "private" / f"{use}-server.key"
    key = (read_text(file) or "").strip("\ufeff \t\r\n")
    if not re.fullmatch(r"[!-~]*", key):
        raise JarvisError(f"{file} must hold the key and nothing else.")
    url = f"{base.rstrip('/').removesuffix('/v1')}/v1/audio/{route}"
    refusals = {401: f"It wants its key in {file}."}
    return hosted.post(f"The {use} server", url, _TIMEOUT_SECONDS, key, refusals, **request).content
