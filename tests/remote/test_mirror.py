"""Another machine's sessions are shown here, and never taken for this machine's own."""

import pytest

from tests.rig.elsewhere import follow_box
from tests.rig.waiting import until


@pytest.mark.system
def test_one_that_has_ended_does_not_stop_the_regular_look(running):
    follow_box(running, {"id": "far", "status": "ended"})
    for event in ("session-start", "session-end"):
        running.hook("claude", event, session_id="near")
    running.session("near", status="ended")
    running.stop_daemon()
    running.state.settings.write_text('{"keep_ended_hours": 0}')
    running.start_daemon()
    until(lambda: [session["id"] for session in running.sessions()] == ["far@box"], timeout=10)


def test_its_folder_is_no_project_here(running):
    follow_box(running, {"id": "far"})
    assert running.client.call("projects.list") == []


def test_it_is_not_handed_over_in_a_terminal_here(running):
    follow_box(running, {"id": "far", "status": "limit"})
    assert "That session is on box" in running.refused("handoff", "far@box")
