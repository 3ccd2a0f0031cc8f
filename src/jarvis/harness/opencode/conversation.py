"""The conversation of a session of OpenCode, which `records` renders as entries."""

from jarvis.harness.entries import messages

__all__ = ["messages"]
