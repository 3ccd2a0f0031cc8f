import pytest


@pytest.fixture
def usage(machine):
    """`jarvis usage --json`, in UTC unless the arguments name a zone."""
    return lambda *arguments: machine.json("usage", "--tz", "UTC", *arguments)


@pytest.fixture
def outputs(usage):
    """Output tokens by row."""
    return lambda *arguments: {row["key"]: row["output"] for row in usage(*arguments)["rows"]}
