"""The `login` part for ACP agents. It knows nothing, as the protocol tells neither who pays nor what quota is left."""

from collections.abc import Mapping, Sequence


def billing(command: Sequence[str], variables: Mapping[str, str]) -> None:
    return None


def account() -> None:
    return None
