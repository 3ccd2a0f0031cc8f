"""The base of everything that appears on the event stream."""

from msgspec import Struct


class Event(Struct, frozen=True, tag_field="type"):
    """Subclasses give their name on the stream as `tag`."""


class Problem(Event, frozen=True, tag="problem"):
    """Something was skipped or is degraded, and Jarvis carried on."""

    at: float
    message: str
