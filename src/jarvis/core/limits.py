"""Limits that both ends of the API know."""

BODY_BYTES = 2 << 20
