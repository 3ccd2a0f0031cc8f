"""Opening Gemini CLI in a terminal."""

from pathlib import Path

from jarvis.harness.gemini.transcripts import chats_of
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
    written: dict[str, float] = {}
    for chat in chats_of(cwd):
        if chat.stem.endswith(session[:8]):  # its name holds no more of the id
            written[session] = max(chat.stat().st_mtime, written.get(session, 0))
        else:
            written[chat.stem] = chat.stat().st_mtime
    return is_shown("gemini", session, cwd, written)


def account(transcript: Path) -> Variables:
    return choosing("GEMINI_CLI_HOME", folder_above(transcript, ".gemini"), "~")
