"""The token usage of OpenCode, which `records` renders as entries."""

from jarvis.harness.entries import read

__all__ = ["read"]
