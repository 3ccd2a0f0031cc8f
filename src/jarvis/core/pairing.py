"""The code that pairs a phone or a chat account."""

import hmac
import time

_GUESSES = 5


class OneTimeCode:
    """A code that works once, for a limited time and a few guesses. Until one is issued, no guess fits."""

    def __init__(self) -> None:
        self._code = ""
        self._guesses = 0
        self.until = 0.0

    def issue(self, code: str, seconds: float) -> None:
        """Replace the last code by this one."""
        self._code = code
        self._guesses = 0
        self.until = time.time() + seconds

    def withdraw(self) -> None:
        self.until = 0

    def is_open(self) -> bool:
        return time.time() < self.until and self._guesses < _GUESSES

    def spend(self, guess: str) -> bool:
        """Use up a guess, and return whether it fits."""
        fits = self.is_open() and hmac.compare_digest(guess.encode(), self._code.encode())
        if fits:
            self._guesses = _GUESSES
        else:
            self._guesses += 1
        return fits
