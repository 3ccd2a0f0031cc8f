"""Events inside the daemon that must be handled before the change that raised them is saved."""

from collections.abc import Callable
from typing import Generic, ParamSpec

P = ParamSpec("P")


class Signal(Generic[P]):
    """Calls its receivers at once, in the order in which they connected, and ignores what they return.

    What a receiver changes is therefore saved in the sender's commit. A receiver that does not need that listens to
    the journal instead. Only the owner of a signal sends it.
    """

    def __init__(self) -> None:
        self._receivers: list[Callable[P, object]] = []

    def connect(self, receiver: Callable[P, object]) -> None:
        self._receivers.append(receiver)

    def send(self, *args: P.args, **kwargs: P.kwargs) -> None:
        for receiver in self._receivers:
            receiver(*args, **kwargs)
