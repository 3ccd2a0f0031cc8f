import pytest

from tests.rig.review import Desk


@pytest.fixture
def desk(running):
    return Desk(running)
