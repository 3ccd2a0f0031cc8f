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
    """Return why a device may not make this call, or None if it may."""
    if declared.name == "settings.set":
        key = given.get("key") if isinstance(given, dict) else None
        if isinstance(key, str) and _among(key, _SETTINGS):
            return None
        what = "change that setting"
    else:
        is_open = declared.risk != "private" and declared.name != "daemon.stop"
        if is_open or _among(declared.name, _PRIVATE):
            return None
        what = f"call {declared.name}"
    return f"A paired device may not {what}. Do it on the machine that runs Jarvis."


def shown(result: object) -> object:
    """Return an action's result as a device may see it, with secret settings masked."""
    if not isinstance(result, SettingsView):
        return result
    view = msgspec.to_builtins(result)
    for name in view:
        if name != "schema":
            view[name] = _masked(name, view[name])
    return view


def _masked(key: str, value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _masked(f"{key}.{name}", each) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return [_masked(key, each) for each in value]
    if not isinstance(value, str):
        return value
    if _among(key, _SECRET_SETTINGS):
        return MASK
    return redact(value)


def _among(name: str, patterns: tuple[str, ...]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)
