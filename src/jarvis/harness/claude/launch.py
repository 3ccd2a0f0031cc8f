"""Opening Claude Code in a terminal."""

from pathlib import Path

from jarvis.harness.claude import config_dir_of
from jarvis.harness.claude.registry import Registry
from jarvis.harness.launch import choosing
from jarvis.harness.windows import Variables

METERED = (
    *("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"),
    *("CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY"),
)


def command(*, prompt: str | None = None, resume: str | None = None) -> list[str]:
    arguments = ["claude"]
    if resume:
        arguments += ["--resume", resume]
    if prompt:
        arguments += ["--", f"{prompt} "]  # the space keeps a prompt such as "update" from being taken for a subcommand
    return arguments


def is_open(session: str, cwd: str) -> bool:
    return any(entry.session_id == session and entry.process() for entry, _ in Registry().changes())


def account(transcript: Path) -> Variables:
    return choosing("CLAUDE_CONFIG_DIR", config_dir_of(transcript), "~/.claude")
