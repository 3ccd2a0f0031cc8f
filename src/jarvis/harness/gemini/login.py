"""Who pays for Gemini CLI, by the way of signing in that its settings have chosen."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from jarvis.core.errors import JarvisError
from jarvis.core.reading import read_bytes
from jarvis.core.settings.runs import Billing
from jarvis.harness.gemini import config_dir

# Its settings may hold comments, which a JSON parser would refuse.
_CHOICE = re.compile(rb'^(?!\s*//).*"selected(?:Auth)?Type"\s*:\s*"([\w-]+)"', re.MULTILINE)
_SIGNED_IN = {b"oauth-personal"}


def billing(command: Sequence[str], variables: Mapping[str, str]) -> Billing | None:
    choices = _choices_in(config_dir())
    if choices == _SIGNED_IN:
        return "subscription"
    if choices or "GEMINI_API_KEY" in variables:
        return "api"
    raise JarvisError("Run `gemini` and sign in.")


def account() -> None:
    return None


def is_overridden_in(project: str) -> bool:
    """Return whether a project's settings choose another way of paying. In a trusted folder they outrank the user's."""
    return bool(_choices_in(Path(project, ".gemini")) - _SIGNED_IN)


def _choices_in(folder: Path) -> set[bytes]:
    try:
        return set(_CHOICE.findall(read_bytes(folder / "settings.json", 1 << 20)))
    except OSError:
        return set()
