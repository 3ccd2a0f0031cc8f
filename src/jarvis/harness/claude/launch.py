"""Opening Claude Code in a terminal."""

from jarvis.harness.claude.registry import Registry


def command(*, prompt: str | None = None, resume: str | None = None) -> list[str]:
    # The space keeps a prompt such as "update" from being taken for a subcommand.
    return ["claude", *(("--resume", resume) if resume else ()), *(("--", f"{prompt} ") if prompt else ())]


def is_open(session: str, cwd: str) -> bool:
    return any(entry.session_id == session and entry.process() for entry, _ in Registry().changes())
