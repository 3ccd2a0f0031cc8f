"""Past conversations of OpenCode, which `records` renders as entries."""

from jarvis.harness.entries import Reader

__all__ = ["Reader"]
