"""Text to sound, with the best voice that works: a server if one is chosen, then Piper, then the system's."""

import contextlib
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from jarvis.core import commands
from jarvis.core.errors import InvalidError, JarvisError
from jarvis.core.languages import choose_language
from jarvis.voice import catalog, speakable
from jarvis.voice.audio.loaded import resident
from jarvis.voice.audio.sound import Clip, decode
from jarvis.voice.model_store import ModelStore

_WORDS_A_MINUTE = 175


def synthesise(text: str, models: ModelStore, warn: Callable[[str], None]) -> Iterator[Clip]:
    """Yield a clip for each sentence, made when it is asked for."""
    sentences = speakable.sentences(text)
    if not sentences:
        raise InvalidError("There is nothing to say. Code, addresses and hashes are left out.")
    choices = {"fish": [_fish, _piper], "server": [_server, _piper], "piper": [_piper], "system": []}
    engines = choices[models.settings.voice.speech.engine]
    for sentence in (*_in_parts(sentences[0]), *sentences[1:]):
        clip = None
        for engine in tuple(engines):
            try:
                clip = clip or engine(sentence, models)
            except JarvisError as error:
                warn(f"{str(error).strip()} Another voice stands in.")
                engines.remove(engine)
        yield clip or _system(sentence, models)


def prepare(models: ModelStore) -> None:
    """Load the Piper voice of the user's language, if it is the one that will answer. Speaking reports any failure."""
    speech = models.settings.voice.speech
    model = models.voice(russian=choose_language(models.settings.language) == "ru")
    if speech.muted or speech.engine != "piper" or not model:
        return
    from jarvis.voice.audio.piper import Piper

    with contextlib.suppress(JarvisError):
        resident(model.setting, models.folder(model), Piper)


def sample(text: str, name: str, models: ModelStore) -> Clip:
    """Say a text in one downloaded voice, which is loaded for this alone so that the chosen one stays ready."""
    from jarvis.voice.audio.piper import Piper

    model = models.require(catalog.find(name, "speech"))
    return Piper(models.folder(model)).say(text, models.settings.voice.speech.speed)


def _in_parts(sentence: str) -> list[str]:
    """Split a read-back at its colon, so that its opening is heard while the rest is made."""
    opening, _, rest = sentence.partition(": ")
    is_one_language = speakable.is_cyrillic(opening) == speakable.is_cyrillic(rest)
    if is_one_language and len(opening.split()) > 1 and len(rest.split()) > 2:
        return [f"{opening}:", rest]
    return [sentence]


def _fish(sentence: str, models: ModelStore) -> Clip | None:
    from jarvis.voice.audio import fish

    return fish.say(sentence, models.settings.voice.speech.fish_url)


def _server(sentence: str, models: ModelStore) -> Clip | None:
    from jarvis.voice.audio import server

    return server.say(sentence, models)


def _piper(sentence: str, models: ModelStore) -> Clip | None:
    model = models.voice(russian=speakable.is_cyrillic(sentence))
    if not model:
        return None
    from jarvis.voice.audio.piper import Piper

    return resident(model.setting, models.folder(model), Piper).say(sentence, models.settings.voice.speech.speed)


def _system(sentence: str, models: ModelStore) -> Clip:
    russian = speakable.is_cyrillic(sentence)
    pace = str(round(_WORDS_A_MINUTE * models.settings.voice.speech.speed))
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "speech.wav")
        if sys.platform == "darwin":
            voice = ["-v", "Milena"] if russian else []
            commands.run("say", *voice, "-r", pace, "--data-format=LEI16@22050", "-o", file, "-f", "-", stdin=sentence)
        else:
            voice = ["-v", "ru" if russian else "en-us"]
            commands.run("espeak-ng", *voice, "-s", pace, "-b", "1", "-w", file, "--stdin", stdin=sentence)
        return decode(file.read_bytes())
