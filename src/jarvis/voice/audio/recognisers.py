"""Speech to text, for at most half a minute at a time."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Protocol

import onnx_asr

from jarvis.voice.audio.loaded import resident, session_options
from jarvis.voice.audio.sound import Samples
from jarvis.voice.audio.whisper import Whisper
from jarvis.voice.catalog import Model
from jarvis.voice.model_store import ModelStore

_PROVIDERS = ["CPUExecutionProvider"]


class Recogniser(Protocol):
    def __call__(self, samples: Samples, language: str, hints: Sequence[str], give_up: Callable[[], bool]) -> str: ...


def load(model: Model, models: ModelStore) -> Recogniser:
    make: Callable[[Path], Recogniser] = Parakeet
    if model.name.startswith("whisper"):
        make = Whisper
    return resident("recogniser", models.folder(model), make)


class Parakeet:
    """NVIDIA's Parakeet. It finds the language by itself, and takes no hints."""

    def __init__(self, folder: Path) -> None:
        self._model = onnx_asr.load_model(
            "nemo-conformer-tdt", folder, quantization="int8", sess_options=session_options(), providers=_PROVIDERS
        )

    def __call__(self, samples: Samples, language: str, hints: Sequence[str], give_up: Callable[[], bool]) -> str:
        return self._model.recognize(samples, sample_rate=16000)
