import pytest

from tests.rig.runs import Workshop


@pytest.fixture
def shop(machine):
    return Workshop(machine)
