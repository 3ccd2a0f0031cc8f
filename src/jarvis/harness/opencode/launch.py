"""Opening OpenCode in a terminal."""

from pathlib import Path

from jarvis.harness.launch import choosing
from jarvis.harness.opencode.transcripts import written_in
from jarvis.harness.programs import is_shown
from jarvis.harness.windows import Variables

METERED = ()
"""A session keeps the provider that it had, so no variable changes who pays."""


def command(*, prompt: str | None = None, resume: str | None = None) -> list[str]:
    arguments = ["opencode"]
    if resume:
        arguments.append(f"--session={resume}")
    if prompt:
        arguments.append(f"--prompt={prompt}")
    return arguments


def is_open(session: str, cwd: str) -> bool:
    return is_shown("opencode", session, cwd, written_in(cwd))


def account(transcript: Path) -> Variables:
    folder = transcript.parent.parent
    if folder.name != "opencode":
        return {}
    return choosing("XDG_DATA_HOME", folder.parent, "~/.local/share")
