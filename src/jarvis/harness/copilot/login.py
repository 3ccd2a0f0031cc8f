"""Who pays for Copilot CLI: the user's plan, unless its variables name another provider."""

from collections.abc import Mapping, Sequence

from jarvis.core.settings.runs import Billing


def billing(command: Sequence[str], variables: Mapping[str, str]) -> Billing | None:
    """Return None for the plan, as it has no command that says whether anyone is signed in."""
    if "COPILOT_PROVIDER_BASE_URL" in variables:
        return "api"
    return None


def account() -> None:
    return None
