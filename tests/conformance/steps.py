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


def escape(agent, terminal):
    for _ in range(agent.escapes):
        terminal.keys("Escape")
        time.sleep(0.3)  # or two would be read as one key


def kill(terminal):
    """End every process in a terminal, as `kill -9` does."""
    leader = psutil.Process(terminal.pid)
    for process in [leader, *leader.children(recursive=True)]:
        with contextlib.suppress(psutil.NoSuchProcess):
            if process.terminal() or process == leader:
                process.kill()


def open_requests(machine):
    return [item for item in machine.inbox() if item["kind"] in ("permission", "question", "plan")]


def live_sessions(machine):
    return [session for session in machine.sessions() if session["status"] != "ended"]
