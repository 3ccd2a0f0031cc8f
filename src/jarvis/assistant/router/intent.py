"""What an utterance asks for."""

from msgspec import Struct

GUARDED = ("session.approve", "session.deny", "session.reply", "session.start", "session.model")
"""Only the grammar yields these, never the classifier."""


class Intent(Struct, frozen=True):
    """An intent and its slots. `ask` stands for everything that goes to the brain."""

    intent: str = "ask"
    slots: dict[str, str | int] = {}


class Utterance(Struct, frozen=True):
    text: str
    names: tuple[str, ...] = ()
    """The names of the sessions and projects that it may mention."""
    model: str | None = None
    """The folder of the router's model, if that is downloaded."""
