"""Opening Gemini CLI in a terminal."""

from pathlib import Path

from jarvis.harness.launch import choosing, folder_above
from jarvis.harness.programs import is_shown
from jarvis.harness.windows import Variables

METERED = ()
"""Its settings say how it signs in, so no variable changes who pays."""


def command(*, prompt: str | None = None, resume: str | None = None) -> list[str]:
    arguments = ["gemini"]
    if resume:
        arguments.append(f"--resume={resume}")
    if prompt:
        arguments.append(f"--prompt-interactive={prompt}")
    return arguments


def is_open(session: str, cwd: str) -> bool:
    return is_shown("gemini", session, cwd, {})


def account(transcript: Path) -> Variables:
    return choosing("GEMINI_CLI_HOME", folder_above(transcript, ".gemini"), "~")
