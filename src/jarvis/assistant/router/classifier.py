"""The classifier of harmless intents: a few small networks over a sentence's embedding and its words.

It is trained on this machine from the phrasings, once, and kept beside the embedding model.
"""

import collections
import contextlib
import hashlib
import itertools
import os
import re
import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from jarvis.assistant.router import lexicon, templates
from jarvis.assistant.router.embedding import Embedder, Floats
from jarvis.assistant.router.words import NAME, sentence_of

_EACH = 30
_BUCKETS = 1 << 15
_NETWORKS = 3
_HIDDEN = 64
_EPOCHS = 6
_BATCH = 96
_RATE = 0.06
_EMBEDDING_SCALE = 4
_DROPPED_WORDS = 0.3
_DROPPED_UNITS = 0.2
_STEM = 5


class Classifier:
    def __init__(self, folder: Path) -> None:
        self._embedder = Embedder(folder)
        self._labels = list(templates.read(templates.LEARNED)[1])
        sources = sorted([*templates.FOLDER.glob("*.txt"), *templates.FOLDER.parent.glob("*.py")])
        learned_from = (file for file in sources if file.stem not in ("grammar", "guard", "mood", "router", "slots"))
        version = hashlib.sha256(b"".join(map(Path.read_bytes, learned_from))).hexdigest()[:12]
        self._file = folder / f"trained-{version}.npz"
        self._layers: list[Floats] = []
        self._familiar: set[str] = set()
        with contextlib.suppress(Exception), np.load(self._file) as stored:  # a damaged file is trained again
            familiar, *self._layers = stored.values()
            self._familiar = set(familiar.tolist())

    @property
    def is_trained(self) -> bool:
        return bool(self._layers)

    def guess(self, words: Sequence[str]) -> tuple[str, float]:
        """Return the likeliest label other than `ask`, and how likely its intent is."""
        by_word, by_meaning, out = self._layers
        hidden = by_word[:, _features(words, self._familiar)].sum(axis=1) + self._meanings([words])[0] @ by_meaning
        chances = _softmax(np.einsum("nh,nhl->nl", np.maximum(hidden, 0), out)).mean(axis=0)
        chances[self._labels.index("ask")] = 0
        best = self._labels[int(chances.argmax())]
        return best, float(chances[[label.split()[0] == best.split()[0] for label in self._labels]].sum())

    def unfamiliar(self, label: str, words: Sequence[str]) -> list[int]:
        """Return the places of the words that no phrasing of this intent has, even as a synonym."""
        return [at for at, word in enumerate(words) if _use(label, word) not in self._familiar and not word.isdigit()]

    def train(self) -> None:
        drawn = [(label, list(map(_plain, texts))) for label, texts in templates.examples(_EACH)]
        uses = collections.Counter(
            stem
            for label, sentences in drawn
            if label != "ask"
            for stem in {word[:_STEM] for words in sentences for word in words}
        )
        familiar = {stem for stem, count in uses.items() if count > 1}
        familiar |= {_use(label, word) for label, sentences in drawn for words in sentences for word in words}
        self._familiar = familiar
        answers = np.array([self._labels.index(label) for label, sentences in drawn for _ in sentences])
        sentences = [words for _, sentences in drawn for words in sentences]
        features = [_features(words, familiar) for words in sentences]
        meanings = self._meanings(sentences)
        networks = (_fit(features, meanings, answers, len(self._labels), seed) for seed in range(_NETWORKS))
        layers = [np.stack(layer) for layer in zip(*networks, strict=True)]
        with contextlib.suppress(OSError):  # a folder that cannot be written only costs the time again
            for old in self._file.parent.glob("trained-*.npz"):
                old.unlink()
            draft = self._file.with_suffix(f".{os.getpid()}")
            with draft.open("wb") as file:
                np.savez(file, np.array(sorted(familiar)), *layers)
            draft.replace(self._file)
        self._layers = layers

    def _meanings(self, sentences: Sequence[Sequence[str]]) -> Floats:
        texts = [lexicon.in_english(words).replace(NAME, "alex") for words in sentences]
        texts = [re.sub(r"[а-я]+", "blah", text) for text in texts]
        rows = {text: row for row, text in enumerate(dict.fromkeys(texts))}
        return self._embedder.embed(list(rows))[[rows[text] for text in texts]] * _EMBEDDING_SCALE


def _use(label: str, word: str) -> str:
    concept = next(iter(lexicon.concepts_of(word)), "").partition(".")[0]
    return f"{label.partition(' ')[0].partition('.')[0]} {concept or word[:_STEM]}"


def _plain(phrasing: str) -> list[str]:
    names = ["alexandra"] if NAME in phrasing else []
    return sentence_of(phrasing.replace(NAME, "alexandra"), names).plain


def _features(words: Sequence[str], familiar: set[str]) -> list[int]:
    """Return a sentence's hashed features. A word that commands seldom use is one too, most of all as the object."""
    kinds = [[concept.partition(".")[0] for concept in each] for each in lexicon.concepts(words)]
    stems = ["0" if word.isdigit() else word[:_STEM] for word in words]
    heads = ["^"]
    for kind, stem in zip(kinds, stems, strict=True):
        if kind:
            heads.append(f"<{kind[0]}>")
        elif stem in familiar or stem == "0":
            heads.append(stem)
        else:
            heads.append("?")
    heads.append("$")
    present = sorted({kind for each in kinds for kind in each})
    slotted = {"colour", "app"}
    named = [
        *(f"w {word}" for word, kind in zip(words, kinds, strict=True) if slotted.isdisjoint(kind) or len(kind) > 1),
        *(f"s {stem}" for stem, kind in zip(stems, kinds, strict=True) if slotted.isdisjoint(kind)),
        *(f"k {kind}" for kind in present),
        *(f"c {kind}" for kind in present),  # twice, so that dropping one leaves the other
        *(f"b {first} {second}" for first, second in itertools.pairwise(heads)),
        *(f"? {count}" for count in range(min(heads.count("?"), 4))),
        f"n {min(len(words), 8)}",
    ]
    return sorted({zlib.crc32(name.encode()) % _BUCKETS for name in named})


def _fit(features: list[list[int]], meanings: Floats, answers: np.ndarray, labels: int, seed: int) -> list[Floats]:
    """Train one network with Adagrad and dropout, and return its layers."""
    chance = np.random.default_rng(seed)
    layers = [
        np.zeros((_BUCKETS, _HIDDEN), np.float32),
        chance.normal(0, 0.05, (meanings.shape[1], _HIDDEN)).astype(np.float32),
        chance.normal(0, 0.1, (_HIDDEN, labels)).astype(np.float32),
    ]
    by_word, by_meaning, out = layers
    sums = [np.full_like(layer, 1e-3) for layer in layers]
    for _ in range(_EPOCHS):
        for batch in np.array_split(chance.permutation(len(answers)), len(answers) // _BATCH):
            rows = np.repeat(np.arange(len(batch)), [len(features[index]) for index in batch])
            used, columns = np.unique(np.concatenate([features[index] for index in batch]), return_inverse=True)
            bag = np.zeros((len(batch), len(used)), np.float32)
            bag[rows, columns] = _kept(chance, rows.shape, _DROPPED_WORDS)
            meaning = meanings[batch] * _kept(chance, (len(batch), meanings.shape[1]), _DROPPED_UNITS)
            hidden = bag @ by_word[used] + meaning @ by_meaning
            passing = (hidden > 0) * _kept(chance, hidden.shape, _DROPPED_UNITS)
            error = _softmax((hidden * passing) @ out)
            error[np.arange(len(batch)), answers[batch]] -= 1
            error /= len(batch)
            back = (error @ out.T) * passing
            slopes = (bag.T @ back, meaning.T @ back, (hidden * passing).T @ error)
            parts = (used, np.arange(len(by_meaning)), np.arange(_HIDDEN))
            for layer, total, slope, part in zip(layers, sums, slopes, parts, strict=True):
                total[part] += slope * slope
                layer[part] -= _RATE * slope / np.sqrt(total[part])
    return layers


def _kept(chance: np.random.Generator, shape: tuple[int, ...], dropped: float) -> Floats:
    return ((chance.random(shape, np.float32) >= dropped) / np.float32(1 - dropped)).astype(np.float32)


def _softmax(scores: Floats) -> Floats:
    raised = np.exp(scores - scores.max(axis=-1, keepdims=True))
    chances: Floats = raised / raised.sum(axis=-1, keepdims=True)
    return chances
