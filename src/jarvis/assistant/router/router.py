"""The grammar first, then the classifier behind its guard. Everything else is `ask`."""

import threading
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from hassil import recognize

from jarvis.assistant.router import guard, mood, slots, templates
from jarvis.assistant.router.grammar import Grammar
from jarvis.assistant.router.intent import Intent
from jarvis.assistant.router.words import Sentence, sentence_of

if TYPE_CHECKING:
    from jarvis.assistant.router.classifier import Classifier

_MOST_CHARACTERS = 1000
_MOST_WORDS = 20  # of a harmless command


class Router:
    def __init__(self, model: str | None, *, patient: bool) -> None:
        """Load the router. Unless it is `patient`, it routes without the classifier while that is being trained."""
        self.model = model
        self._grammar = Grammar()
        self._phrasings = templates.grammar_of(*templates.HARMLESS)
        self._classifier: Classifier | None = None
        self._warning: str | None = None
        if model:
            self._load(Path(model), patient)

    def route(self, text: str, names: Sequence[str]) -> Intent:
        if len(text) > _MOST_CHARACTERS:
            return Intent()
        sentence = sentence_of(text, names)
        if not sentence.words:
            return Intent()
        return self._grammar.match(sentence) or slots.part_of_page(sentence) or self._harmless(sentence) or Intent()

    def take_warning(self) -> str | None:
        warning = self._warning
        self._warning = None
        return warning

    def _harmless(self, sentence: Sentence) -> Intent | None:
        if len(sentence.words) > _MOST_WORDS:
            return None
        label = self._label(sentence)
        found = guard.checked(label, sentence)
        if found:
            return found
        for clause in guard.commands_in(sentence):
            if self._label(clause) == label:
                found = guard.checked(label, sentence, clause)
                if found:
                    return found
        return None

    def _label(self, sentence: Sentence) -> str:
        words = sentence.plain
        found = recognize(" ".join(words), self._phrasings)
        if found:
            return found.intent.name
        if not self._classifier or not self._classifier.is_trained:
            return "ask"
        label, chance = self._classifier.guess(words)
        unfamiliar = self._classifier.unfamiliar(label, words)
        is_asked_for = mood.is_command(label, sentence, chance, len(unfamiliar))
        if is_asked_for and chance >= guard.needed_chance(label, words, unfamiliar):
            return label
        return "ask"

    def _load(self, folder: Path, patient: bool) -> None:
        try:
            from jarvis.assistant.router.classifier import Classifier

            classifier = Classifier(folder)
        except Exception as error:  # onnxruntime's errors have no common base
            self._warning = f"The router's model cannot be used, so only set phrases are understood: {error}"
            return
        self._classifier = classifier
        if classifier.is_trained:
            return
        if patient:
            classifier.train()
        else:
            threading.Thread(target=classifier.train, daemon=True).start()
