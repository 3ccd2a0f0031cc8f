"""Who pays for Gemini CLI, by the way of signing in that its settings have chosen."""

import re
from collections.abc import Mapping, Sequence

from jarvis.core.errors import JarvisError
from jarvis.core.reading import read_bytes
from jarvis.core.settings.runs import Billing
from jarvis.harness.gemini import config_dir

# Its settings may hold comments, which a JSON parser would refuse.
_CHOICE = re.compile(rb'^(?!\s*//).*"selected(?:Auth)?Type"\s*:\s*"([\w-]+)"', re.MULTILINE)


def billing(command: Sequence[str], variables: Mapping[str, str]) -> Billing | None:
    try:
        choices = set(_CHOICE.findall(read_bytes(config_dir() / "settings.json", 1 << 20)))
    except OSError:
        choices = set()
    if choices == {b"oauth-personal"}:
        return "subscription"
    if choices or "GEMINI_API_KEY" in variables:
        return "api"
    raise JarvisError("Run `gemini` and sign in.")


def account() -> None:
    return None
