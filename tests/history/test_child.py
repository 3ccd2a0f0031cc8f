"""The daemon's child, which stays for a burst of queries."""

import psutil
import pytest

from jarvis.core.errors import JarvisError
from jarvis.core.processes import command_line
from tests.rig.waiting import until


def children(machine):
    return [
        each for each in psutil.Process(machine.daemon.pid).children() if "jarvis.history" in command_line(each.pid)
    ]


def test_one_child_answers_a_burst_afresh_and_is_replaced_when_it_ends(running, write):
    def found(text):
        return [hit["session"] for hit in running.client.call("history.search", text=text)]

    assert found("walrus") == []
    [child] = children(running)
    write("one", "a walrus")
    assert found("walrus") == ["one"]
    assert children(running) == [child]

    with pytest.raises(JarvisError, match="missing"):
        running.client.call("history.export", session="missing")
    assert found("walrus") == ["one"]
    [child] = children(running)
    child.kill()
    until(lambda: not child.is_running())
    assert found("walrus") == ["one"]

    [child] = children(running)
    running.stop_daemon()
    until(lambda: not child.is_running(), "the child to end with the daemon")


@pytest.mark.system
def test_an_idle_child_ends(running):
    running.client.call("history.list")
    [child] = children(running)
    until(lambda: not child.is_running())
