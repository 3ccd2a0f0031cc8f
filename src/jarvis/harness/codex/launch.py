"""Opening Codex in a terminal."""

from pathlib import Path

from jarvis.harness.codex import config_dir_of
from jarvis.harness.codex.processes import Programs, is_shared_daemon, open_rollouts
from jarvis.harness.launch import choosing
from jarvis.harness.windows import Variables

METERED = ("OPENAI_API_KEY", "CODEX_API_KEY")


def command(*, prompt: str | None = None, resume: str | None = None) -> list[str]:
    arguments = ["codex"]
    if resume:
        arguments += ["resume", resume]
    if prompt:
        arguments += ["--", prompt]
    return arguments


def is_open(session: str, cwd: str) -> bool:
    """Return whether a terminal shows the session. The shared daemon keeps a rollout open for a while after that."""
    programs = Programs()
    return any(
        not is_shared_daemon(program.arguments) or programs.terminals_in(cwd)
        for program in programs.scan()
        if any(path.endswith(f"{session}.jsonl") for path in open_rollouts(program.pid))
    )


def account(transcript: Path) -> Variables:
    return choosing("CODEX_HOME", config_dir_of(transcript), "~/.codex")
