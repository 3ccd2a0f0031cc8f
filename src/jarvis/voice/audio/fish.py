"""Fish Audio's hosted voices: https://docs.fish.audio/api-reference/endpoint/openapi-v1/text-to-speech."""

from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct

from jarvis.core.errors import JarvisError
from jarvis.core.jsonfile import read_json
from jarvis.voice.audio import hosted
from jarvis.voice.audio.sound import Clip, from_pcm

_FREE_MODEL = "s2.1-pro-free"  # with no name, or one that it does not know, the service bills for its paid model
_RATE = 24_000
_TIMEOUT_SECONDS = 15
_REFUSALS = {401: "It refused the apiKey.", 402: "The account has no credit.", 429: "It asks to slow down."}
_Word = Annotated[str, Meta(pattern=r"^\s*[!-~]+\s*$")]


class _Account(Struct, rename="camel"):
    api_key: _Word
    voice_id: str | None = None
    model: _Word = _FREE_MODEL
    speed: Annotated[float, Meta(ge=0.5, le=2)] = 1


def say(sentence: str, url: str) -> Clip:
    path = Path("~/.config/fish-audio/speak.json").expanduser()
    account = read_json(path, _Account)
    if not account:
        raise JarvisError(f'Fish Audio needs {path}, with your "apiKey".')
    if "free" in account.model.lower() and account.model.strip() != _FREE_MODEL:
        raise JarvisError(f"Fish Audio would bill for the model {account.model!r} in {path}. Write {_FREE_MODEL}.")
    body = {"text": sentence, "reference_id": account.voice_id, "prosody": {"speed": account.speed}}
    request = {"headers": {"model": account.model.strip()}, "json": body | {"format": "pcm", "sample_rate": _RATE}}
    response = hosted.post("Fish Audio", url, _TIMEOUT_SECONDS, account.api_key.strip(), _REFUSALS, **request)
    if not response.content or response.headers.get("content-type", "").startswith(("text/", "application/json")):
        raise JarvisError("Fish Audio answered with no sound.")
    return Clip(from_pcm(response.content), _RATE)
