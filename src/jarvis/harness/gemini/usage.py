"""The token usage of Gemini CLI, which `records` renders as entries."""

from jarvis.harness.entries import read

__all__ = ["read"]
