"""Which terminal shows which of the sessions in Codex's shared daemon."""

from types import SimpleNamespace

import pytest

from jarvis.harness import observations as seen
from jarvis.harness.codex.terminals import Terminals


@pytest.mark.parametrize(("command", "expected"), [("resume", [seen.Started]), ("fork", [])])
def test_a_session_that_was_left_starts_again_when_it_is_resumed_and_not_when_it_is_forked(command, expected):
    session = SimpleNamespace(cwd="/project", status="done")
    running = {1: SimpleNamespace(pid=1, arguments=[])}
    programs = SimpleNamespace(scan=running.values, terminals_in=lambda cwd: running)
    terminals = Terminals(SimpleNamespace(session=lambda name: session), programs)
    assert list(terminals.opened("s", "/project", just_now=True)) == []

    running.clear()
    assert [type(found) for found in terminals.check()] == [seen.Ended]
    session.status = "ended"

    running[2] = SimpleNamespace(pid=2, arguments=[command, "s"])
    assert [type(found) for found in terminals.check()] == expected
