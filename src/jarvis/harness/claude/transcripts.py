"""Where Claude Code keeps its transcripts."""

from pathlib import Path

from jarvis.harness.claude import config_dir


def folders() -> list[Path]:
    return [config_dir() / "projects"]
