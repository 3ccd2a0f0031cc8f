"""How the suite works each built-in harness's real program. A plugin's author writes a class like these.

A driver is made from a `Machine`, on which it installs the program with a scripted model, and it has:

    name            the harness's name
    model           the scripted server, with `script(marker, *replies)`, `requests` and `user_texts()`
    api             makes its replies: `say(text, gate=None)` and `fail(status, kind, message)`
    shell(command)  the reply that runs a command, for which the program asks if it has a dialog
    open(*arguments, **options)
                    opens the program in a `Terminal`, and waits until it takes a prompt
    dialog          words of the dialog that asks about a command, or None if it never asks
"""

import json

from tests.rig import agents, copilot, gemini, opencode, pi


class Driver:
    plugin = None
    """The plugin to enable, for a harness that is not built in."""
    dialog = None
    accept = "Enter"
    """The key that allows the command in its dialog."""
    reject = "Escape"
    escapes = 1
    """How many times Esc is pressed to stop a turn."""
    new_session = "/new"
    tokens = {"input": 600, "cache_read": 400, "output": 50}
    """What each scripted response uses, as Jarvis counts it."""

    def work(self, command):
        """Return the reply that runs a command inside a run's sandbox."""
        return self.shell(command)

    def answer(self, value):
        """Return the reply that gives a structured answer, such as a judge's verdict."""
        return self.api.say(json.dumps(value))

    def fork(self, session):
        """Open a copy of a session that has ended, and return its terminal. Return None if the program cannot."""


class Claude(agents.Claude, Driver):
    accept = "1"
    new_session = "/clear"
    tokens = {"input": 100, "cache_read": 4000, "output": 50}

    def shell(self, command):
        return self.api.shell(command)

    def answer(self, value):
        return self.api.tool("StructuredOutput", **value)

    def fork(self, session):
        return self.open("--resume", session, "--fork-session")


class Codex(agents.Codex, Driver):
    accept = "y"
    new_session = "/clear"

    def shell(self, command):
        return self.api.shell(command)

    def work(self, command):
        return self.api.sandboxed(command)

    def fork(self, session):
        return self.open("fork", session)


class OpenCode(opencode.OpenCode, Driver):
    escapes = 2

    def fork(self, session):
        return self.open("--session", session, "--fork")


class Pi(pi.Pi, Driver):
    def fork(self, session):
        return self.open("--fork", session)


class Copilot(copilot.Copilot, Driver):
    escapes = 2
    accept = "1"


class Gemini(gemini.Gemini, Driver):
    accept = "1"
    new_session = "/clear"

    def __init__(self, machine):
        super().__init__(machine)
        self.model.usage = {
            "promptTokenCount": 1000,
            "cachedContentTokenCount": 400,
            "candidatesTokenCount": 30,
            "thoughtsTokenCount": 20,
            "totalTokenCount": 1050,
        }


BUILT_IN = (Claude, Codex, OpenCode, Pi, Copilot, Gemini)
