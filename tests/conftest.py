import pytest
from hypothesis import settings

from tests.rig.agents import Claude, Codex
from tests.rig.machine import Machine

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.register_profile("long", max_examples=3000, derandomize=False, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--driver", metavar="FILE", help="Run tests/conformance on the DRIVER in this file.")


@pytest.fixture
def machine():
    machine = Machine()
    yield machine
    machine.close()


@pytest.fixture
def running(machine):
    """A machine with no agents, whose daemon is up."""
    machine.start_daemon()
    return machine


@pytest.fixture
def claude(machine):
    return Claude(machine)


@pytest.fixture
def codex(machine):
    return Codex(machine)
