"""Whisper, run step by step. onnx-asr's own loop takes no hints, cannot be stopped, and may pick any language."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any

import numpy as np
from onnx_asr.preprocessors.numpy_preprocessor import WhisperPreprocessorNumpy
from onnxruntime import InferenceSession, RunOptions
from tokenizers import Tokenizer

from jarvis.voice.audio import RATE
from jarvis.voice.audio.loaded import session_options
from jarvis.voice.audio.sound import Samples

_PROVIDERS = ["CPUExecutionProvider"]
_SILENCE = RATE // 4  # it mishears a word at the very start
_LOOK_SECONDS = 0.01
_HINT_TOKENS = 120
_TOKENS_A_SECOND = 12  # far more than anyone says, so it only ends a loop
_MOST_TOKENS = 440
_MOST_CLAUSES = 3


class Whisper:
    def __init__(self, folder: Path) -> None:
        self._encoder = _Encoder(folder / "encoder_model_quantized.onnx")
        self._decoder = _Decoder(folder / "decoder_model_merged_quantized.onnx")
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))

    def __call__(self, samples: Samples, language: str, hints: Sequence[str], give_up: Callable[[], bool]) -> str:
        heard = self._encoder.encode(np.pad(samples, _SILENCE), give_up)
        if heard is None:
            return ""
        names = ", ".join(term[:1].upper() + term[1:] for term in hints)  # it heeds names more than words
        tokens = []
        if hints:
            tokens = [self._mark("startofprev"), *self._tokens_of(f" {names}.")[:_HINT_TOKENS]]
        if language == "auto":
            language = self._language(heard)
        written = self._write(tokens + self._opening(language), heard, len(samples), give_up)
        return str(self._tokenizer.decode(written))

    def weigh(self, samples: Samples, words: Sequence[str]) -> tuple[str, Iterator[list[float]]]:
        """Return the English text, and for each of its clauses the log probability of each word, had they begun it."""
        heard = self._encoder.encode(np.pad(samples, _SILENCE), lambda: False)
        assert heard is not None
        opening = self._opening("en")
        written = self._write(opening, heard, len(samples), lambda: False)
        pieces = [self._tokenizer.decode([token]) for token in written[:-2]]
        clauses = [0, *(at + 1 for at, piece in enumerate(pieces) if piece in (".", ",", "!", "?"))]
        chances = (self._chances(opening + written[:at], heard, words) for at in clauses[:_MOST_CLAUSES])
        return str(self._tokenizer.decode(written)), chances

    def _chances(self, before: list[int], heard: Samples, words: Sequence[str]) -> list[float]:
        spelt = [self._tokens_of(f" {word}") for word in words]
        tokens = [token for word in spelt for token in word]
        scores = self._decoder.scores(before + tokens[:-1], heard, {})[-len(tokens) :, : self._mark("endoftext") + 1]
        scores = scores - scores.max(axis=1, keepdims=True)
        chances = iter(scores[range(len(tokens)), tokens] - np.log(np.exp(scores).sum(axis=1)))
        return [float(sum(itertools.islice(chances, len(word)))) for word in spelt]

    def _write(self, prompt: list[int], heard: Samples, length: int, give_up: Callable[[], bool]) -> list[int]:
        """Return the likeliest tokens to follow the prompt, for a sound of this many samples."""
        tokens = list(prompt)
        start = len(tokens)
        end = self._mark("endoftext")
        cache: dict[str, Any] = {}
        most = min(start + _TOKENS_A_SECOND * (length // RATE + 2), _MOST_TOKENS)
        while tokens[-1] != end and len(tokens) < most and not give_up():
            scores = self._decoder.scores(tokens, heard, cache)
            tokens.append(int(scores[-1, : end + 1].argmax()))
        return tokens[start:]

    def _language(self, heard: Samples) -> str:
        scores = self._decoder.scores([self._mark("startoftranscript")], heard, {})
        return max(("en", "ru"), key=lambda language: float(scores[-1, self._mark(language)]))

    def _opening(self, language: str) -> list[int]:
        return [self._mark(name) for name in ("startoftranscript", language, "transcribe", "notimestamps")]

    def _tokens_of(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False).ids)

    def _mark(self, name: str) -> int:
        [token] = self._tokens_of(f"<|{name}|>")
        return token


class _Encoder:
    """Encodes half a minute, however short the sound is. A shorter window is quicker, but mishears more commands."""

    def __init__(self, file: Path) -> None:
        self._session = InferenceSession(file, session_options(), _PROVIDERS)
        self._preprocessor = WhisperPreprocessorNumpy("whisper80")

    def encode(self, samples: Samples, give_up: Callable[[], bool]) -> Samples | None:
        """Return the encoded sound, or None if told to give up."""
        features, _ = self._preprocessor(samples[None], np.array([len(samples)]))
        options = RunOptions()
        with ThreadPoolExecutor(1) as thread:
            work = thread.submit(self._session.run, ["last_hidden_state"], {"input_features": features}, options)
            while not wait([work], _LOOK_SECONDS).done:
                if give_up():
                    options.terminate = True
                    return None
        encoded: Samples = work.result()[0]
        return encoded


class _Decoder:
    def __init__(self, file: Path) -> None:
        self._session = InferenceSession(file, session_options(), _PROVIDERS)
        self._empty = {
            given.name: np.zeros((0, given.shape[1], 0, given.shape[3]), np.float32)
            for given in self._session.get_inputs()
            if given.name.startswith("past_key_values.")
        }
        self._outputs = ["logits", *(name.replace("past_key_values.", "present.") for name in self._empty)]

    def scores(self, tokens: list[int], heard: Samples, cache: dict[str, Any]) -> Samples:
        """Return the scores of what may follow each token, and update the cache. A filled one leaves only the last."""
        if cache:
            tokens = tokens[-1:]
        given = {
            "input_ids": np.array([tokens]),
            "encoder_hidden_states": heard,
            "use_cache_branch": np.array([bool(cache)]),
        }
        logits, *present = self._session.run(self._outputs, given | (cache or self._empty))
        cache.update((name, value) for name, value in zip(self._empty, present, strict=True) if len(value))
        scores: Samples = logits[0]
        return scores
