"""Asking a harness who pays, without opening its login. A harness's `login` module holds what `Login` lists."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from jarvis.core.settings.runs import Billing
from jarvis.harness import find


class Login(Protocol):
    def billing(self, command: Sequence[str], variables: Mapping[str, str]) -> Billing | None:
        """Return how the harness is billed, or None if that is unknown. It blocks, and fails if nobody is signed in."""

    def account(self) -> str | None:
        """Return the account that the quota readings of its runs are filed under."""


def login_of(harness: str) -> Login:
    record = find(harness)
    return record.load(record.login, "check the login of")
