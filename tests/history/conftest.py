import functools

import pytest

from tests.rig.conversations import claude_session


@pytest.fixture
def write(machine):
    return functools.partial(claude_session, machine.home)


@pytest.fixture
def found(machine):
    """The sessions that a search gives, in order."""
    return lambda *arguments: [hit["session"] for hit in machine.json("search", *arguments)]
