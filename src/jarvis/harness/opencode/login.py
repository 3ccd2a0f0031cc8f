"""Who pays for OpenCode, by `opencode auth list`, which names each provider and its kind of login."""

import os
import re
from collections.abc import Mapping, Sequence

from jarvis.core.commands import run
from jarvis.core.settings.runs import Billing

_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_LOGIN = re.compile(r"^\W+(.+?) (oauth|api|wellknown)\s*$", re.MULTILINE)


def billing(command: Sequence[str], variables: Mapping[str, str]) -> Billing | None:
    """Return how it can be billed. Which provider a run uses is known only when the run starts."""
    kinds = _logins(command).values()
    if "oauth" in kinds:
        return "subscription"
    return "api"


def account() -> None:
    return None


def has_subscription(command: Sequence[str], provider: str) -> bool:
    return _logins(command).get(_plain(provider)) == "oauth"


def _logins(command: Sequence[str]) -> dict[str, str]:
    listed = run(*(command or ["opencode"]), "auth", "list", "--pure", cwd=os.sep, timeout=60)
    return {_plain(title): kind for title, kind in _LOGIN.findall(_COLOUR.sub("", listed))}


def _plain(name: str) -> str:
    """Return a provider's id or title in one spelling, so that `github-copilot` is "GitHub Copilot"."""
    return re.sub(r"\W", "", name).lower()
