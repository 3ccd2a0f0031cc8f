"""Piper voices. Their phonemes come from the espeak-ng program, which keeps its GPL code out of this process."""

import json
import re
import unicodedata
from pathlib import Path

import numpy as np
import onnxruntime

from jarvis.core import commands
from jarvis.voice.audio.loaded import session_options
from jarvis.voice.audio.sound import Clip

_PEAK = 0.9


class Piper:
    def __init__(self, folder: Path) -> None:
        self._config = json.loads((folder / f"{folder.name}.onnx.json").read_bytes())
        weights = folder / f"{folder.name}.onnx"
        self._session = onnxruntime.InferenceSession(weights, session_options(), ["CPUExecutionProvider"])

    def say(self, sentence: str, speed: float) -> Clip:
        numbers = self._config["phoneme_id_map"]
        tuning = self._config["inference"]
        known = [phoneme for phoneme in f"^{self._phonemes(sentence)}" if phoneme in numbers]
        ids = [number for phoneme in known for number in numbers[phoneme] + numbers["_"]] + numbers["$"]
        scales = [tuning["noise_scale"], tuning["length_scale"] / speed, tuning["noise_w"]]
        given = {
            "input": np.array([ids], np.int64),
            "input_lengths": np.array([len(ids)], np.int64),
            "scales": np.array(scales, np.float32),
        }
        samples = self._session.run(None, given)[0].ravel()
        return Clip(samples * (_PEAK / max(np.abs(samples).max(), 0.01)), self._config["audio"]["sample_rate"])

    def _phonemes(self, sentence: str) -> str:
        """Return a sentence's phonemes, with the punctuation that Piper needs for pauses and espeak-ng leaves out."""
        voice = self._config["espeak"]["voice"]
        printed = commands.run("espeak-ng", "-q", "--ipa", "-b", "1", "-v", voice, "--stdin", stdin=sentence)
        *clauses, last = [line.strip() for line in printed.splitlines() if line.strip()] or [""]
        marks = iter(re.findall(r"[,;:](?= )", sentence))
        spoken = "".join(f"{clause}{next(marks, ',')} " for clause in clauses) + last
        ending = sentence[-1] if sentence[-1] in "!?,:" else "."
        return unicodedata.normalize("NFD", re.sub(r"\([a-z-]+\)", "", spoken)) + ending
