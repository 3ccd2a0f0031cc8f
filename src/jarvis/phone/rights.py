"""What a paired device may do. Nothing that it may call lets anyone else in, so revoking it is the end of it."""

from fnmatch import fnmatchcase
from typing import Any

from jarvis.core.actions import Action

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


def refusal(declared: Action, given: Any) -> str | None:
    if declared.name == "settings.set":
        key = given.get("key") if isinstance(given, dict) else None
        allowed, what = isinstance(key, str) and _among(key, _SETTINGS), "change that setting"
    else:
        is_open = declared.risk != "private" and declared.name != "daemon.stop"
        allowed, what = is_open or _among(declared.name, _PRIVATE), f"call {declared.name}"
    return None if allowed else f"A paired device may not {what}. Do it on the machine that runs Jarvis."


def _among(name: str, patterns: tuple[str, ...]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)
