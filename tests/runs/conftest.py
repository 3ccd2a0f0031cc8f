import pytest

from tests.rig.releases import needs_sandbox
from tests.rig.runs import Workshop
from tests.rig.workers import Worker


@pytest.fixture
def shop(machine):
    return Workshop(machine)


@pytest.fixture(params=[pytest.param(name, marks=needs_sandbox(name)) for name in ("claude", "codex")])
def worker(request, machine):
    return Worker(machine, request.param)
