import os

import pytest

from tests.rig.fleet import Yard


@pytest.fixture
def yard(machine, monkeypatch):
    """A repository whose fleet's parts are called in this process, with the scratch machine's environment."""
    yard = Yard(machine)
    monkeypatch.setattr(os, "environ", machine.env)
    return yard
