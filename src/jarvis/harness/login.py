"""Asking a harness who pays, without opening its login. A harness's `login` module holds what `Login` lists."""

from collections.abc import Mapping, Sequence
from typing import Protocol, cast

from jarvis.core.settings.runs import Billing
from jarvis.harness import part


class Login(Protocol):
    def billing(self, command: Sequence[str], variables: Mapping[str, str]) -> Billing | None:
        """None if it cannot be told. Fails if nobody is signed in. It blocks."""

    def account(self) -> str | None:
        """What its runs' quota readings are filed under."""


def login_of(harness: str) -> Login:
    return cast(Login, part(harness, "login"))
