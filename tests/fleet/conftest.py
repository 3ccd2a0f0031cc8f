import os

import pytest

from tests.rig.fleet import Fleet


@pytest.fixture
def fleet(machine, monkeypatch):
    """A repository whose fleet's parts are called in this process, with the scratch machine's environment."""
    fleet = Fleet(machine)
    monkeypatch.setattr(os, "environ", machine.env)
    return fleet
