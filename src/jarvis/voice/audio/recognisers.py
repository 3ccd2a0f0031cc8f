"""Speech to text, for at most half a minute at a time."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from typing import Protocol

import numpy as np
import onnx_asr
from onnx_asr.models.whisper import WhisperHf
from onnxruntime import OrtValue, RunOptions
from tokenizers import Tokenizer

from jarvis.voice.audio import RATE
from jarvis.voice.audio.loaded import resident, session_options
from jarvis.voice.audio.sound import Samples
from jarvis.voice.catalog import Model
from jarvis.voice.model_store import ModelStore

_PROVIDERS = ["CPUExecutionProvider"]
_SILENCE = RATE // 4  # it mishears a word at the very start
_LOOK_SECONDS = 0.01
_HINT_TOKENS = 120
_TOKENS_A_SECOND = 12  # far more than anyone says, so it only ends a loop
_MOST_TOKENS = 440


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


class Whisper:
    """Whisper, run step by step. onnx-asr's own loop takes no hints, cannot be stopped, and may pick any language."""

    def __init__(self, folder: Path) -> None:
        model = onnx_asr.load_model(
            "whisper", folder, quantization="quantized", sess_options=session_options(), providers=_PROVIDERS
        )
        assert isinstance(model.asr, WhisperHf)
        self._steps = model.asr
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))

    def __call__(self, samples: Samples, language: str, hints: Sequence[str], give_up: Callable[[], bool]) -> str:
        heard = self._encode(np.pad(samples, _SILENCE), give_up)
        if heard is None:
            return ""
        names = ", ".join(term[:1].upper() + term[1:] for term in hints)  # it heeds names more than words
        hint = self._tokenizer.encode(f" {names}.", add_special_tokens=False).ids[:_HINT_TOKENS]
        tokens = []
        if hints:
            tokens = [self._mark("startofprev"), *hint]
        if language == "auto":
            language = self._language(heard)
        tokens += map(self._mark, ("startoftranscript", language, "transcribe", "notimestamps"))
        start = len(tokens)
        end = self._mark("endoftext")
        state = self._steps._create_state()
        most = min(start + _TOKENS_A_SECOND * (len(samples) // RATE + 2), _MOST_TOKENS)
        while tokens[-1] != end and len(tokens) < most and not give_up():
            scores, state = self._steps._decode(np.array([tokens]), state, heard)
            tokens.append(int(scores[0, -1, : end + 1].argmax()))
        return str(self._tokenizer.decode(tokens[start:]))

    def _encode(self, samples: Samples, give_up: Callable[[], bool]) -> OrtValue | None:
        """Run the encoder, or return None if told to give up. This is most of the work, however short the sound is."""
        features, _ = self._steps._preprocessor(samples[None], np.array([len(samples)]))
        options = RunOptions()
        with ThreadPoolExecutor(1) as thread:
            work = thread.submit(self._steps._encoder.run, ["last_hidden_state"], {"input_features": features}, options)
            while not wait([work], _LOOK_SECONDS).done:
                if give_up():
                    options.terminate = True
                    return None
        return OrtValue.ortvalue_from_numpy(work.result()[0])

    def _language(self, heard: OrtValue) -> str:
        opening = np.array([[self._mark("startoftranscript")]])
        scores, _ = self._steps._decode(opening, self._steps._create_state(), heard)
        return max(("en", "ru"), key=lambda language: float(scores[0, -1, self._mark(language)]))

    def _mark(self, name: str) -> int:
        return self._steps._tokens[f"<|{name}|>"]
