"""What voice puts on the event stream. None is stored, and only the user's own streams get them."""

from typing import Literal

from jarvis.core.events import Event
from jarvis.core.languages import Phrases

Phase = Literal["off", "dormant", "listening", "transcribing", "speaking"]


class VoicePhase(Event, frozen=True, tag="voice.phase"):
    """Voice entered a phase. `dormant` means waiting for the wake word. `text` is what is being said. Never stored."""

    phase: Phase
    text: str = ""


class DictationAimed(Event, frozen=True, tag="dictation.aimed"):
    """Where the words of the dictation that has just begun will go. Never stored.

    `panel` is the quick panel's field. `name` is the session that gets them. For `field`, it is a session whose open
    dialog keeps them from being typed.
    """

    to: Literal["session", "panel", "field", "none"]
    name: str | None = None

    def in_words(self, phrase: Phrases) -> str:
        """Describe the destination, with the desktop's phrases."""
        if self.to == "field" and self.name:
            return phrase("to_dialog", self.name)
        return phrase(f"to_{self.to}", self.name)


class DictatedToPanel(Event, frozen=True, tag="dictation.panel"):
    """Words for the quick panel's open field. Never stored."""

    text: str


class VoiceLevel(Event, frozen=True, tag="voice.level"):
    """How loud the user or Jarvis is, from 0 to 1, about ten times a second. Never stored."""

    source: Literal["microphone", "speaker"]
    level: float


class VoiceWords(Event, frozen=True, tag="voice.words"):
    """All that the user has said so far. Later words may correct it. Never stored."""

    text: str


class VoiceWoke(Event, frozen=True, tag="voice.woke"):
    """The wake word was heard and confirmed. `voice.heard` follows. Never stored."""


class VoiceHeard(Event, frozen=True, tag="voice.heard"):
    """What the user said after the wake word. It is empty if nothing followed. Never stored."""

    text: str


class VoiceIgnored(Event, frozen=True, tag="voice.ignored"):
    """A call or an answer was not like enough to the enrolled voice. Never stored."""

    likeness: float


class VoiceHushed(Event, frozen=True, tag="voice.hushed"):
    """The user interrupted, so the rest of an answer should go unsaid. Never stored."""


class DictationsChanged(Event, frozen=True, tag="dictation.changed"):
    """A dictation ended or the history changed. `error` is why one failed. Never stored."""

    error: str | None = None


class ModelProgress(Event, frozen=True, tag="models.progress"):
    """Bytes of a download. Never stored."""

    name: str
    done: int
    total: int


class ModelsChanged(Event, frozen=True, tag="models.changed"):
    """A download began or ended, or a model was deleted. Never stored."""
