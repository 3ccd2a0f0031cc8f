"""A machine on which both harnesses can be run headless."""

import contextlib
import json

import psutil

from jarvis.core.processes import UNREADABLE
from tests.rig.agents import Claude, Codex
from tests.rig.waiting import until


class Runs:
    """Starts and follows runs, on whichever agents the test has installed."""

    def __init__(self, machine, **settings):
        self.machine = machine
        self.project = machine.project
        machine.state.claim()
        machine.state.settings.write_text(json.dumps({"port": 0, "alerts": {"native": False}, **settings}))

    def write(self, name, content):
        path = self.project / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def call(self, action, **params):
        return self.machine.client.call(action, **params)

    def start(self, prompt, **params):
        return self.call("runs.start", prompt=prompt, cwd=str(self.project), **params)["id"]

    def run(self, run_id, timeout=90, **fields):
        """Wait for the run to have these fields."""

        def fitting():
            found = self.call("runs.get", id=run_id)
            fits = all(found[name] == value for name, value in fields.items())
            assert fits or found["status"] != "finished", (found, self.log(run_id))
            return fits and found

        return until(fitting, lambda: f"{fields} of {self.call('runs.get', id=run_id)} {self.log(run_id)}", timeout)

    def log(self, run_id):
        return "\n".join(message["text"] for message in self.call("runs.log", id=run_id)["messages"])

    def processes(self, run_id):
        found = []
        for process in psutil.process_iter():
            with contextlib.suppress(*UNREADABLE):
                variables = process.environ()
                found += [process] * (
                    variables.get("JARVIS_RUN") == run_id and variables.get("HOME") == str(self.machine.home)
                )
        return found


class Workshop(Runs):
    """With Claude Code and Codex installed."""

    def __init__(self, machine, **settings):
        self.claude = Claude(machine, subscription=True)
        self.codex = Codex(machine)
        runs = {"lanes": {"codex": {"harness": "codex", "billing": "api"}}} | settings.pop("runs", {})
        super().__init__(machine, runs=runs, **settings)
