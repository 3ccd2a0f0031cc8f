"""The code that pairs a phone or a chat account."""

import hmac
import time

_GUESSES = 5


class OneTimeCode:
    """It works once, for a time and for a few guesses. Until one is issued, nothing fits."""

    def __init__(self) -> None:
        self._code, self._guesses = "", 0
        self.until = 0.0

    def issue(self, code: str, seconds: float) -> None:
        """It replaces the last."""
        self._code, self._guesses, self.until = code, 0, time.time() + seconds

    def withdraw(self) -> None:
        self.until = 0

    def is_open(self) -> bool:
        return time.time() < self.until and self._guesses < _GUESSES

    def spend(self, guess: str) -> bool:
        """Return whether it fits."""
        fits = self.is_open() and hmac.compare_digest(guess.encode(), self._code.encode())
        self._guesses = _GUESSES if fits else self._guesses + 1
        return fits
