"""Steps that the stories share."""

import contextlib
import threading
import time

import psutil

from tests.rig.waiting import until

BLOCKING = "touch began; while [ ! -e go ]; do sleep 0.1; done"


def finish_turn(machine, agent, terminal, marker):
    """Have the agent answer a prompt, and return its session once Jarvis shows the answer."""
    agent.model.script(marker, agent.api.say(f"Answer to {marker}"))
    terminal.submit(marker)
    item = machine.item(kind="result", summary=f"Answer to {marker}", timeout=60)
    return machine.session(item["session"], status="done")


def start_long_turn(machine, agent, terminal, marker):
    """Start a turn whose response is withheld, and return the event that lets it through."""
    gate = threading.Event()
    machine.on_close.callback(gate.set)
    agent.model.script(marker, agent.api.say(f"Answer to {marker}", gate=gate))
    terminal.submit(marker)
    until(lambda: any(marker in text for text in agent.model.user_texts()), f"the model to get {marker}", 60)
    return gate


def start_command(agent, terminal, marker, command):
    """Have the model call for a command, and wait for the dialog if the program has one."""
    agent.model.script(marker, agent.shell(command), agent.api.say(f"Answer to {marker}"))
    terminal.submit(marker)
    if agent.dialog:
        terminal.shows(agent.dialog, timeout=60)


def accept(machine, agent, terminal, made):
    """Allow the command in the terminal, and wait for the file that it makes."""
    if agent.dialog:
        terminal.press_until(agent.accept, lambda: agent.dialog not in terminal.screen())
    until((machine.project / made).exists, f"the command to make {made}")


def settle(terminal):
    """Wait until the screen stops changing. A program drops keys while it loads a conversation."""

    def is_still():
        before = terminal.screen().split()
        time.sleep(1)
        return terminal.screen().split() == before

    until(is_still, terminal.screen)


def escape(agent, terminal):
    for _ in range(agent.escapes):
        terminal.keys("Escape")
        time.sleep(0.3)  # or two would be read as one key


def kill(machine, terminal):
    """End every process of the agent, as `kill -9` does. Its sessions may live in a daemon outside the terminal."""
    processes = psutil.Process(terminal.pid).children(recursive=True)
    hosts = [session["pid"] for session in live_sessions(machine) if session["pid"]]
    pids = {terminal.pid, *(process.pid for process in processes), *hosts}
    for pid in pids:
        with contextlib.suppress(psutil.NoSuchProcess):
            psutil.Process(pid).kill()
    # A program can take a zombie for the living owner of a session's lock. Not every container reaps them.
    with contextlib.suppress(AssertionError):
        until(lambda: not any(map(psutil.pid_exists, pids)), timeout=10)


def open_requests(machine):
    return [item for item in machine.inbox() if item["kind"] in ("permission", "question", "plan")]


def live_sessions(machine):
    return [session for session in machine.sessions() if session["status"] != "ended"]
