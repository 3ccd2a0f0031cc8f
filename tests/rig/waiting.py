"""Waiting on conditions."""

import time


def until(probe, what="", timeout=30):
    """Return the first truthy result of `probe`. `what` may be a function that describes the failure."""
    deadline = time.monotonic() + timeout
    while not (found := probe()):
        if time.monotonic() > deadline:
            raise AssertionError(f"timed out after {timeout} s: {what() if callable(what) else what}")
        time.sleep(0.05)
    return found


def stays(probe, seconds=2.5):
    """Assert that something keeps holding, for longer than the daemon takes to look twice."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        assert probe()
        time.sleep(0.1)
