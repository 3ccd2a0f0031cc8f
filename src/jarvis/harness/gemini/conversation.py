"""The conversation of a session of Gemini CLI, which `records` renders as entries."""

from jarvis.harness.entries import messages

__all__ = ["messages"]
