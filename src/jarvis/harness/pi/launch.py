"""Opening pi in a terminal."""

from pathlib import Path

from jarvis.harness.launch import choosing, folder_above
from jarvis.harness.pi.transcripts import session_named, transcripts_of
from jarvis.harness.programs import is_shown
from jarvis.harness.windows import Variables

METERED = ()
"""A session keeps the provider that it had, and a stored login goes before any variable."""


def command(*, prompt: str | None = None, resume: str | None = None) -> list[str]:
    arguments = ["pi"]
    if resume:
        arguments += ["--session", resume]
    if prompt:
        if prompt.startswith("@"):  # it would be taken for the name of a file
            prompt = f" {prompt}"
        arguments += ["--", prompt]
    return arguments


def is_open(session: str, cwd: str) -> bool:
    written = {session_named(path.stem) or "": path.stat().st_mtime for path in transcripts_of(cwd)}
    return is_shown("pi", session, cwd, written)


def account(transcript: Path) -> Variables:
    return choosing("PI_CODING_AGENT_DIR", folder_above(transcript, "sessions"), "~/.pi/agent")
