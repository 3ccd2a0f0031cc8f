"""Commands that still run when the model ends its turn. It may be waiting for one, or have left a server behind.

The run waits a while, and then asks the model which it is. It goes on waiting for as long as the model says so.
"""

import re

SHORT_WAIT_SECONDS = 20
LONG_WAIT_SECONDS = 300

_WAITS = re.compile(r"\b(a?wait(ing)?|notified|still running)\b", re.IGNORECASE)
_BRIEF_CHARACTERS = 300
_COMMAND_CHARACTERS = 500
_QUESTION = """\
These commands of yours are still running:

{commands}

If you need the result of one, answer with only the word WAITING, and you will be woken when it ends. \
Otherwise give your final answer again, and they will be stopped."""


def says_it_waits(answer: str) -> bool:
    """Return whether an answer reads as a pause. A long one is a report, whatever words it has."""
    return len(answer) <= _BRIEF_CHARACTERS and bool(_WAITS.search(answer))


class Background:
    def __init__(self) -> None:
        self.running: dict[str, str] = {}
        """Each command, by the harness's id for it."""
        self._asked_about: set[str] = set()

    def patience(self, answer: str) -> float | None:
        """Return how many seconds to wait after a turn that ended with this answer, or None if the run is over."""
        if not self.running:
            return None
        if says_it_waits(answer):
            return LONG_WAIT_SECONDS
        if self._asked_about.issuperset(self.running):
            return None
        return SHORT_WAIT_SECONDS

    def question(self) -> str:
        """Return what to ask the model when that time has passed."""
        self._asked_about = set(self.running)
        commands = "\n".join(f"- {command[:_COMMAND_CHARACTERS]}" for command in self.running.values())
        return _QUESTION.format(commands=commands)

    def ended(self, key: str) -> None:
        """Note that a command has ended. The model may now wait for another, so it is asked about each afresh."""
        if self.running.pop(key, None) is not None and key in self._asked_about:
            self._asked_about.clear()
