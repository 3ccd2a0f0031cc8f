"""Noticing that an unattended run is going round in circles."""

from collections import deque

from jarvis.harness.model import Message

_REPEATS = 8
_LONGEST_CYCLE = 3


class Loops:
    """Detects a loop: the same few tool calls, with the same results, again and again."""

    def __init__(self) -> None:
        self._calls: dict[str | None, int] = {}
        self._recent: deque[int] = deque(maxlen=_REPEATS * _LONGEST_CYCLE)

    def closes_one(self, message: Message) -> bool:
        """Take in the run's next message, and return whether it completes a loop."""
        if message.role == "tool":
            self._calls[message.call] = hash((message.tool, message.text, message.detail))
        elif message.role == "result":
            self._recent.append(hash((self._calls.pop(message.call, 0), message.text)))
            recent = list(self._recent)
            return any(recent[-size * _REPEATS :] == recent[-size:] * _REPEATS for size in range(1, _LONGEST_CYCLE + 1))
        return False
