"""Who pays for pi, by `pi auth check`, which names a provider's kind of login."""

import contextlib
import json
import os
from collections.abc import Mapping, Sequence
from typing import Any

from jarvis.core.commands import run
from jarvis.core.errors import JarvisError
from jarvis.core.jsonfile import read_json
from jarvis.core.settings.runs import Billing
from jarvis.harness.pi import config_dir

_BILLED_BY_THE_TOKEN = ("anthropic", "openrouter", "radius")
"""Providers that can charge for each of pi's requests although one signs in to them. Anthropic bills extra usage."""


def billing(command: Sequence[str], variables: Mapping[str, str]) -> Billing | None:
    """Return whether its default provider is a subscription. A key proves nothing, as a lane may use another."""
    provider = (read_json(config_dir() / "settings.json", dict[str, Any]) or {}).get("defaultProvider")
    if isinstance(provider, str) and has_subscription(command, provider):
        return "subscription"
    return None


def account() -> None:
    return None


def has_subscription(command: Sequence[str], provider: str) -> bool:
    if provider in _BILLED_BY_THE_TOKEN:
        return False
    check = ("auth", "check", "--provider", provider, "--json", "--no-refresh")
    with contextlib.suppress(JarvisError, ValueError):  # it fails if there is no login
        return bool(json.loads(run(*(command or ["pi"]), *check, cwd=os.sep, timeout=60)).get("authType") == "oauth")
    return False
