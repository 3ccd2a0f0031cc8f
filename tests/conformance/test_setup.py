"""Setup, teardown, and the promise that the agent is unharmed."""

import contextlib
import shutil
import signal

import psutil
import pytest

from tests.conformance.steps import accept, finish_turn, start_command
from tests.rig.waiting import until

pytestmark = pytest.mark.needs("installer")


def files_of(machine):
    """The content of every file of the user's, by its name."""
    paths = (path for path in machine.home.rglob("*") if path.is_file() and machine.state.root not in path.parents)
    return {str(path.relative_to(machine.home)): path.read_bytes() for path in paths}


def traces_in(files):
    """The files that speak of Jarvis. A program that setup starts may write others, which are its own."""
    return {name: content for name, content in files.items() if b"jarvis" in (name.encode() + content).lower()}


def test_setup_shows_its_changes_and_teardown_restores_every_byte(machine, agent):
    before = files_of(machine)
    shown = machine.jarvis("setup", "--yes").stdout
    traces = traces_in(files_of(machine))
    assert agent.declared.title in shown
    assert any(name in shown for name in traces)
    assert [name for name in traces if agent.name not in name] == []

    machine.jarvis("setup", "--yes")
    assert traces_in(files_of(machine)) == traces
    assert agent.declared.title in machine.jarvis("doctor", check=False).stdout
    machine.jarvis("teardown", "--yes")
    after = files_of(machine)
    assert traces_in(after) == {}
    assert {name: after.get(name) for name in before} == before


def test_the_agent_is_unharmed_when_jarvis_is_down_frozen_or_deleted(machine, agent):
    def work(marker):
        start_command(agent, terminal, marker, f"touch {marker}")
        accept(machine, agent, terminal, marker)
        terminal.shows(f"Answer to {marker}")
        complaints = [line for line in terminal.screen().lower().splitlines() if "error" in line or "failed" in line]
        assert complaints == []

    def is_deleted():
        shutil.rmtree(machine.state.root, ignore_errors=True)
        return not machine.state.root.exists()

    machine.jarvis("setup", "--yes")
    terminal = agent.open()
    work("while-down")
    machine.start_daemon()
    machine.item(kind="result", summary="Answer to while-down")
    finish_turn(machine, agent, terminal, "once-back")

    machine.daemon.send_signal(signal.SIGSTOP)
    work("while-frozen")
    for child in psutil.Process(machine.daemon.pid).children(recursive=True):  # one may be writing an index
        with contextlib.suppress(psutil.NoSuchProcess):
            child.kill()
    machine.stop_daemon(kill=True)
    until(is_deleted, "the turn's last hook to let go of the folder")
    work("once-deleted")
    assert not machine.state.root.exists()
