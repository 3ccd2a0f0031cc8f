"""A repository with a fleet on it, whose workers, judges and chief are the real CLIs on scripted models."""

import json
import re

from tests.rig import anthropic, openai
from tests.rig.runs import Runs, Workshop
from tests.rig.waiting import until

JUDGE = "The diff is in change.diff"


def prompt_of(request):
    return json.dumps(request.get("messages") or request["input"], ensure_ascii=False)


def verdict(ruling, *findings):
    return {"ruling": ruling, "findings": list(findings), "evidence": "The diff."}


class Tickets(Runs):
    """Adds and follows tickets, on whichever agents the test has installed."""

    def git(self, *arguments, **options):
        identity = ("-c", "user.name=Test", "-c", "user.email=test@localhost")
        return self.machine.run("git", *identity, *arguments, **options).stdout.strip()

    def commit(self, files):
        for name, text in files.items():
            self.write(name, text)
        self.git("add", "--all")
        self.git("commit", "-qm", "Work")

    def add(self, text, check="true", **terms):
        return self.call("fleet.add", text=text, repository=str(self.project), check=check, **terms)["id"]

    def tickets(self):
        return {ticket["id"]: ticket for ticket in self.call("fleet.list")}

    def ticket(self, name, timeout=120, **fields):
        """Wait for the ticket to have these fields. A string of `reason` may be part of it."""

        def fitting():
            found = self.tickets()[name]
            fits = all(
                value in (found[key] or "") if key == "reason" else found[key] == value for key, value in fields.items()
            )
            assert fits or found["job"] or found["state"] not in ("merged", "parked", "cancelled"), describe()
            return fits and found

        def describe():
            found = self.tickets()[name]
            return f"{fields} of {found}\n{found['run'] and self.log(found['run'])[-1500:]}"

        return until(fitting, describe, timeout)

    def merges(self):
        """The tickets of the merge commits on main, oldest first."""
        return re.findall(r"Ticket: (\w+)", self.git("log", "--first-parent", "--reverse", "main"))


class Fleet(Workshop, Tickets):
    def __init__(self, machine, rules=None, **settings):
        """Both judges pass everything, until `rule` is replaced."""
        super().__init__(machine, **settings)
        self.rule = lambda prompt, model: verdict("go")
        self.claude.model.script(
            JUDGE, lambda r: anthropic.tool("StructuredOutput", **self.rule(prompt_of(r), r["model"]))
        )
        self.codex.model.script(JUDGE, *[lambda r: openai.say(json.dumps(self.rule(prompt_of(r), r["model"])))] * 100)
        if rules:
            self.write(".jarvis/fleet.json", json.dumps(rules))
            machine.jarvis("trust")
        self.commit({"README": "Hello\n"})

    def worker(self, marker, *rounds):
        """Each round is a shell command or a reply, and the last one repeats. Returns the prompts that it gets."""
        prompts = []

        def step(request):
            prompts.append(prompt_of(request))
            work = rounds[min(len(prompts), len(rounds)) - 1]
            return anthropic.shell(work) if isinstance(work, str) else work

        self.claude.model.script(marker, step, anthropic.say("It is done."))
        return prompts
