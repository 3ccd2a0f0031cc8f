"""Telling another app to do something on macOS. The first time, the system asks the user whether that is allowed."""

from jarvis.core.commands import run
from jarvis.core.errors import JarvisError

_PROMPT_SECONDS = 30
_NOT_PERMITTED = "(-1743)"  # errAEEventNotPermitted


class NotPermittedError(JarvisError):
    pass


def tell(app: str, script: str, *arguments: str) -> str:
    """Run an AppleScript that controls `app`, and return its output.

    It blocks, and may raise the system's prompt, so call it only for something that the user has just asked for.
    """
    try:
        return run("osascript", "-e", script, *arguments, timeout=_PROMPT_SECONDS)
    except JarvisError as error:
        if _NOT_PERMITTED not in str(error):
            raise
        where = "System Settings, Privacy & Security, Automation"
        raise NotPermittedError(f"macOS does not let Jarvis control {app}. Allow it in {where}.") from error
