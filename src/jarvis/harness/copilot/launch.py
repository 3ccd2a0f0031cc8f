"""Opening Copilot CLI in a terminal."""

from pathlib import Path

from jarvis.core.processes import command_line
from jarvis.harness.copilot.transcripts import folders
from jarvis.harness.launch import choosing, folder_above
from jarvis.harness.programs import is_shown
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
    """Return whether a process holds the session's lock, or has resumed it and has yet to take the lock."""
    written: dict[str, float] = {}
    for folder in folders():
        for lock in (folder / session).glob("inuse.*.lock"):  # a process that was killed leaves its lock behind
            pid = lock.name.split(".")[1]
            if pid.isdecimal() and any("copilot" in word for word in command_line(int(pid))[:2]):
                return True
        written |= {events.parent.name: events.stat().st_mtime for events in folder.glob("*/events.jsonl")}
    return is_shown("copilot", session, cwd, written)


def account(transcript: Path) -> Variables:
    return choosing("COPILOT_HOME", folder_above(transcript, "session-state"), "~/.copilot")
