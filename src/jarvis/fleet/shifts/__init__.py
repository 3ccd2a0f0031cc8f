"""Unattended periods of the fleet: the preflight, the shift itself and the morning report."""
