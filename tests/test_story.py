import pytest

from tests.rig.agents import Claude, Codex
from tests.rig.story import whole_story


@pytest.mark.parametrize("agent", [Claude, Codex])
def test_from_setup_to_teardown(machine, agent):
    whole_story(machine, agent(machine))
