"""Opening Copilot CLI in a terminal."""

from pathlib import Path

from jarvis.core.processes import command_line
from jarvis.harness.copilot import config_dirs
from jarvis.harness.launch import choosing, folder_above
from jarvis.harness.windows import Variables

METERED = ("COPILOT_PROVIDER_API_KEY", "COPILOT_PROVIDER_BEARER_TOKEN")


def command(*, prompt: str | None = None, resume: str | None = None) -> list[str]:
    arguments = ["copilot"]
    if resume:
        arguments.append(f"--resume={resume}")
    if prompt:
        arguments.append(f"--interactive={prompt}")
    return arguments


def is_open(session: str, cwd: str) -> bool:
    """Return whether a process holds the session's lock. One that was killed leaves its lock behind."""
    for folder in config_dirs():
        for lock in (folder / "session-state" / session).glob("inuse.*.lock"):
            pid = lock.name.split(".")[1]
            if pid.isdecimal() and any("copilot" in word for word in command_line(int(pid))[:2]):
                return True
    return False


def account(transcript: Path) -> Variables:
    return choosing("COPILOT_HOME", folder_above(transcript, "session-state"), "~/.copilot")
