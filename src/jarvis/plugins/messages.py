"""What the daemon and a plugin's process say to each other, one JSON value a line."""

from typing import Any

from msgspec import Struct

from jarvis.alerts.model import Place
from jarvis.core import errors
from jarvis.core.actions import Risk
from jarvis.core.plugins import Kind

LINE_BYTES = 16 << 20  # less than other children may write, since a plugin is not trusted

_ERRORS = {error.code: error for error in (errors.InvalidError, errors.NotFoundError, errors.ForbiddenError)}


class Ask(Struct, frozen=True, tag=True):
    """A call from either side. `name` is an action's, or a channel's with `show` or `withdraw` after a space."""

    id: int
    name: str
    given: Any
    caller: Any = None
    """To a plugin: who calls."""
    during: int | None = None
    """From a plugin: the call that it is answering."""


class Answer(Struct, frozen=True, tag=True):
    id: int
    result: Any = None
    code: str | None = None
    """The error code of a failure, whose message is then the result."""

    def unwrapped(self) -> Any:
        """Return the result, or raise the error that it stands for."""
        if self.code:
            raise _ERRORS.get(self.code, errors.JarvisError)(str(self.result)[:2000])
        return self.result


class OfferedAction(Struct, frozen=True):
    name: str
    risk: Risk
    summary: str
    fields: dict[str, dict[str, Any]]
    """The JSON Schema of each."""
    required: list[str]
    unaudited: tuple[str, ...]
    result: dict[str, Any]


class Offers(Struct):
    """What a plugin's parts turned out to be."""

    actions: dict[str, list[OfferedAction]] = {}
    """By entry point."""
    channels: dict[str, Place] = {}
    faults: list[tuple[Kind, str, str]] = []
