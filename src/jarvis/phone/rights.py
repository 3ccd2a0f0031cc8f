"""What a paired device may do. Nothing that it may call lets anyone else in, so revoking it is the end of it."""

from fnmatch import fnmatchcase
from typing import Any

import msgspec

from jarvis.core.actions import Action
from jarvis.core.preferences import SettingsView
from jarvis.core.redact import MASK, redact

# A private action that is not named here stays at the desk.
_PRIVATE = (
    "assistant.*",
    "daemon.audit",
    "dictation.history",
    "dictation.statistics",
    "fleet.approve",
    "phone.push_key",
    "phone.revoke",
    "phone.state",
    "phone.subscribe",
    "settings.get",
    "setup.close",
    "setup.status",
    "voice.transcribe",
)
_SETTINGS = (
    "alerts.muted*",
    "alerts.phone_*",
    "alerts.presenting",
    "alerts.quiet_*",
    "budgets.*",
    "fleet.cap",
    "fleet.dry_run",
    "language",
    "power.*",
    "resume.enabled",
)
# Any part of an address or a command can be a key, and would outlast the device's revocation.
_SECRET_SETTINGS = ("*_url", "*.server", "*.command")


def refusal(declared: Action, given: Any) -> str | None:
    if declared.name == "settings.set":
        key = given.get("key") if isinstance(given, dict) else None
        allowed, what = isinstance(key, str) and _among(key, _SETTINGS), "change that setting"
    else:
        is_open = declared.risk != "private" and declared.name != "daemon.stop"
        allowed, what = is_open or _among(declared.name, _PRIVATE), f"call {declared.name}"
    return None if allowed else f"A paired device may not {what}. Do it on the machine that runs Jarvis."


def shown(result: object) -> object:
    """An action's result, as a device may see it."""
    if not isinstance(result, SettingsView):
        return result
    return {
        name: value if name == "schema" else _masked(name, value) for name, value in msgspec.to_builtins(result).items()
    }


def _masked(key: str, value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _masked(f"{key}.{name}", each) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return [_masked(key, each) for each in value]
    if isinstance(value, str):
        return MASK if _among(key, _SECRET_SETTINGS) else redact(value)
    return value


def _among(name: str, patterns: tuple[str, ...]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)
