"""Time each command, route and page on a heavy user's data and on ten times as much, and print Markdown tables.

    .venv/bin/python -m benchmarks.interfaces [commands] [routes] [pages]

The lists come from the CLI, the registry and the panel. What starts an agent, needs a device or another machine, or
cannot be repeated is named at the end, and such a command is timed only as far as its --help.
"""

import contextlib
import itertools
import json
import random
import re
import shlex
import statistics
import sys
import time
from pathlib import Path

import click
import playwright.sync_api

from benchmarks.crowd import LONG, REVIEWED, RUN, USUAL, change_files, crowd, open_workspace, play_turn
from jarvis.cli.main import jarvis
from jarvis.core.errors import JarvisError
from tests.panel.steps import Asking
from tests.rig.browser import Panel, chromium
from tests.rig.machine import Machine

ROUNDS = 5
SLOW_MS = 1000
failures = []

# A word in braces is made afresh for each call, before the clock starts.
COMMANDS = f"""
sessions; show {LONG}; conversation {LONG}; count; metrics; inbox; approve {{request}}; deny {{request}}
dismiss {{result}}; clear; alerts; alerts mute; alerts unmute; alerts presenting off; alerts preview; telegram; phone
init; trust; agent list; agent new {{name}}; agent status; agent follow agent0 manual; todo list
build list; build new {{name}}; build primitives; runs; runs lanes; runs log {RUN}; runs stats; runs wait {RUN}
fleet; fleet list; fleet add {{name}} --check true; fleet show {{ticket}}; fleet cancel {{ticket}}; fleet cap 4
fleet message {{ticket}} Hello; fleet retask {{ticket}} Hello; fleet pause {{ticket}}; fleet dry-run off; fleet report
fleet stop; chief --list; arm; lessons; usage; quota; autoresume; handoff {LONG} --print; search handler; history
export {LONG}; search-index status; search-index exclude /nowhere; search-index include {{excluded}}; awake
voice; voice mute; voice unmute; voice hush; voice alerts off; voice wake off; dictations; dictations stats
dictations export; models; ask who needs me; assistant history; intent; setup --yes; teardown --dry-run; doctor
plugins; settings; completion bash; url; audit; call sessions.list; remote
rules; rules allow {{name}} --yes; rules deny {{name}}; rules pause; rules resume; rules preset checks; rules suggest
rules remove {{rule}}; rules test; diff {REVIEWED}; undo {{turn}}; ship {{unshipped}} -m Work --check true
workspace list; workspace archive {{spare}}; repair; commands
"""
_TESTED = '"git status && grep -rn value src | head"\n'
PRIVATE_READS = (
    *("settings.get", "setup.status", "setup.preview", "phone.state", "dictation.history", "dictation.statistics"),
    *("dictation.export", "assistant.state", "assistant.history", "daemon.audit", "daemon.url"),
)
# The input of each route that changes something, or that takes what only another call can tell.
INPUTS = {
    **dict.fromkeys(("inbox.approve", "inbox.deny"), lambda b: {"id": b["request"]}),
    **dict.fromkeys(("fleet.cancel", "fleet.pause"), lambda b: {"id": b["ticket"]}),
    **dict.fromkeys(("fleet.message", "fleet.retask"), lambda b: {"id": b["ticket"], "text": "Hello"}),
    **dict.fromkeys(("sessions.clear", "fleet.stop", "voice.hush", "power.release", "screen.reset"), lambda b: {}),
    "inbox.dismiss": lambda b: {"id": b["result"]},
    "fleet.add": lambda b: {"text": b["name"], "repository": b.project, "check": "true"},
    "fleet.survey": lambda b: {"repository": b.project},
    "fleet.evidence": lambda b: {"repository": b.project, "base": b.commit("main"), "tree": b.commit(b.shipped())},
    "settings.set": lambda b: {"key": "fleet.cap", "value": 4},
    "assistant.say": lambda b: {"utterance": "who needs me", "wait": True},
    **dict.fromkeys(("rules.add", "rules.preview"), lambda b: {"patterns": [f"{b['name']} *"]}),
    "rules.pause": lambda b: {"paused": False},
    "rules.remove": lambda b: {"id": b["rule"]},
    **dict.fromkeys(("review.diff", "review.patch"), lambda b: {"name": b["edited"]}),
    "review.notes": lambda b: b.diff("base", "tree"),
    "review.hunks": lambda b: b.diff("base", "tree", "path"),
    "review.file": lambda b: b.diff("blob"),
    "review.viewed": lambda b: b.diff("path", "blob"),
    "review.comment": lambda b: b.comment(),
    "review.edit": lambda b: {"name": REVIEWED, "id": b.call("review.comment", **b.comment())["id"]},
    "review.undo": lambda b: b.diff("base", "tree"),
    "review.redo": lambda b: b.undone(),
    "review.ship": lambda b: {"name": b["unshipped"], "message": "Work", "check": "true"},
    "workspaces.start": lambda b: {"name": b.archived(), "cwd": b.project, "here": True},
    "workspaces.archive": lambda b: {"name": b["spare"]},
    "agents.get": lambda b: b.agent(),
    "agents.add": lambda b: {"project": b.project, "agent": {"name": b["name"], "prompt": "Review the code."}},
    "agents.move": lambda b: b.agent() | {"direction": "down"},
    "agents.edit": lambda b: b.edited("agents", b.agent(), "agent", "prompt"),
    "agents.delete": lambda b: b.versioned("agents", b.agent(is_new=True)),
    "todos.get": lambda b: b.todo(),
    "todos.add": lambda b: {"project": b.project, "list": "all", "task": {"text": b["name"]}},
    "todos.move": lambda b: b.todo() | {"direction": "up"},
    "todos.edit": lambda b: b.edited("todos", b.todo(), "task", "notes"),
    "todos.delete": lambda b: b.versioned("todos", b.todo()),
}
NOTHING_TO_READ = ("chief.messages", "fleet.pull")  # there is no chief, and no pull request
PAGES = re.findall(r'\bname: "(\w+)"', (Path(__file__).parents[1] / "web/src/shell/pages.ts").read_text())

# Until no call is under way and a frame has been painted, three times in a row.
COUNT_CALLS = """{ window.calls = new Set(); const real = fetch;
  window.fetch = async (...given) => { if (!given[0].includes('/actions/')) return real(...given); calls.add(given);
    try { const response = await real(...given); await response.clone().arrayBuffer(); return response }
    finally { calls.delete(given) } } }"""
OPEN = """async name => { const began = performance.now(); let shown; location.hash = `#/${name}`;
  for (let calm = 0; calm < 3; calm = calls.size ? 0 : calm + 1) {
    if (performance.now() - began > 30000) throw Error(`still waiting for ${[...calls].map(([path]) => path)}`);
    await new Promise(done => requestAnimationFrame(() => setTimeout(done)));
    if (!calm) shown = performance.now() }
  return shown - began }"""


class Bench:
    """One machine with its data. It makes what a call needs before the clock starts."""

    def __init__(self, machine, times, seed):
        self.machine = machine
        self.call = machine.client.call
        self.project = str(machine.project)
        self.tickets = crowd(machine, times, seed)
        self.numbers = itertools.count()
        self.folders = {each["workspace"]["name"]: each["workspace"]["folder"] for each in self.call("workspaces.list")}

    def __getitem__(self, word):
        match word:
            case "request":
                return Asking(self.machine, "s1", f"make {next(self.numbers)}").id
            case "result":
                text = self["name"]
                self.machine.hook("claude", "UserPromptSubmit", session_id="s2", prompt="Again")
                self.machine.hook("claude", "Stop", session_id="s2", last_assistant_message=text)
                return self.machine.item(summary=text)["id"]
            case "excluded":
                self.call("history.exclude", project="/elsewhere")
                return "/elsewhere"
            case "ticket":
                return self.tickets.pop()
            case "rule":
                return self.call("rules.add", patterns=[self["name"]])[0]["id"]
            case "edited":  # so that no diff is at hand
                change_files(Path(self.folders[REVIEWED]))
                return REVIEWED
            case "turn":
                play_turn(self.machine, Path(self.folders[REVIEWED]))
                return REVIEWED
            case "unshipped":
                change_files(Path(self.folders["task0"]))
                return "task0"
            case "spare":
                change_files(open_workspace(self.machine, "task1"))
                return "task1"
        return f"new{next(self.numbers)}"

    def diff(self, *keys):
        """Return these parts of a diff that is new, and of its first file."""
        diff = self.call("review.diff", name=self["edited"])
        known = diff | {"path": diff["files"][0]["path"], "blob": diff["files"][0]["new_blob"]}
        return {"name": REVIEWED} | {key: known[key] for key in keys}

    def comment(self):
        return self.diff("tree", "path") | {"line": 95, "text": "Why?"}

    def undone(self):
        self.call("review.undo", **self.diff("base", "tree"))
        return {"name": REVIEWED}

    def shipped(self):
        """Return a branch that has just been shipped."""
        branch = self["unshipped"]
        self.call("review.ship", name=branch, message="Work", check="true")
        return branch

    def commit(self, name):
        return self.machine.run("git", "rev-parse", name).stdout.strip()

    def archived(self):
        self.call("workspaces.archive", name=self["spare"])
        return "task1"

    def agent(self, *, is_new=False):
        name = "agent0"
        if is_new:
            name = self["name"]
            self.call("agents.add", project=self.project, agent={"name": name, "prompt": "Review the code."})
        return {"project": self.project, "name": name}

    def todo(self):
        return {"project": self.project, "id": self.call("todos.add", **INPUTS["todos.add"](self))["id"]}

    def edited(self, kind, one, key, field):
        form = self.call(f"{kind}.get", **one)["form"]
        return one | {"was": form, key: form | {field: self["name"]}}

    def versioned(self, kind, one):
        return one | {"version": self.call(f"{kind}.get", **one)["version"]}

    def command(self, recipe):
        arguments = shlex.split(recipe.format_map(self))
        return timed(self.machine.jarvis, *arguments, stdin=_TESTED if recipe == "rules test" else "", timeout=600)

    def route(self, name, needs):
        if name in INPUTS:
            return timed(self.call, name, **INPUTS[name](self))
        known = {"session": LONG, "text": "handler", "project": self.project}
        known["id"] = RUN if name.startswith("runs") else self.tickets[0]
        return timed(self.call, name, **{key: known[key] for key in needs})


def timed(work, /, *arguments, **options):
    began = time.perf_counter()
    work(*arguments, **options)
    return (time.perf_counter() - began) * 1000


def table(title, works):
    """Each work is a pair, for the two sizes, and they take turns. The first round fills the caches."""
    rows = {}
    for name, pair in works.items():
        try:
            rounds = [[work() for work in pair] for _ in range(ROUNDS + 1)][1:]
            rows[name] = [statistics.median(column) for column in zip(*rounds, strict=True)]
        except (AssertionError, JarvisError, playwright.sync_api.Error) as error:
            failures.append(f"{name} failed: {error}")
    print(f"\n| {title} | Usual, ms | Ten times, ms | Growth |\n|---|---|---|---|")
    for name, (small, large) in sorted(rows.items(), key=lambda row: -row[1][1]):
        mark = "**" * (large > SLOW_MS or large > 11 * small)
        print(f"| `{name}` | {small:.1f} | {mark}{large:.1f}{mark} | {large / small:.1f}x |")
    small, large = map(statistics.median, zip(*rows.values(), strict=True))
    print(f"| The median of all {len(rows)} | {small:.1f} | {large:.1f} | {large / small:.1f}x |", flush=True)


def command_names(command=jarvis, path=()):
    if not isinstance(command, click.Group) or command.invoke_without_command:
        yield " ".join(path)
    for name in command.list_commands(None) if isinstance(command, click.Group) else ():
        yield from command_names(command.get_command(None, name), (*path, name))


def commands(benches):
    names, recipes = list(command_names()), re.split("; |\n", COMMANDS.strip())
    whole = {max((name for name in names if f"{each} ".startswith(f"{name} ")), key=len): each for each in recipes}
    table("Command", {name: [lambda b=b, r=recipe: b.command(r) for b in benches] for name, recipe in whole.items()})
    starts = {name or "jarvis": benches[1].command(f"{name} --help") for name in names if name not in whole}
    print("\nStart-up alone, ms:", ", ".join(f"`{name}` {ms:.0f}" for name, ms in starts.items()))


def routes(benches):
    client = benches[0].machine.client
    risks = {each["name"]: each["risk"] for each in client.call("actions.mine")}
    socket = ("curl", "-sf", "--unix-socket", benches[0].machine.state.socket)
    shapes = json.loads(benches[0].machine.run(*socket, "http://jarvis/api/openapi.json").stdout)

    def needs(name):
        body = shapes["paths"][f"/api/actions/{name}"]["post"]["requestBody"]["content"]["application/json"]["schema"]
        return shapes["components"]["schemas"][body["$ref"].rpartition("/")[2]].get("required", ())

    chosen = [name for name, risk in risks.items() if risk == "read" or name in (*PRIVATE_READS, *INPUTS)]
    chosen = [name for name in chosen if name not in NOTHING_TO_READ]
    works = {name: [lambda b=b, n=name: b.route(n, needs(n)) for b in benches] for name in chosen}
    works["/api/events"] = [lambda b=b: timed(lambda: next(b.machine.client.events())) for b in benches]
    for path in ("/", "/metrics", "/api/actions", "/api/openapi.json"):
        curls = [(b.machine.run, *socket[:-1], b.machine.state.socket, f"http://jarvis{path}") for b in benches]
        works[f"{path}, with curl"] = [lambda curl=curl: timed(*curl) for curl in curls]
    table("Route", works)
    print("\nNot timed here:", ", ".join(f"`{name}`" for name in risks if name not in chosen))


def pages(benches):
    with chromium() as browser, contextlib.ExitStack() as tabs:
        opened = []
        for bench in benches:
            own, bench.machine.on_close = bench.machine.on_close, tabs  # a tab must close before its browser
            opened.append(Panel(bench.machine, browser).page)
            bench.machine.on_close = own
            opened[-1].evaluate(f"() => {COUNT_CALLS}")

        def visit(page, name):
            page.evaluate(OPEN, "inbox" if name == "activity" else "activity")
            return page.evaluate(OPEN, name)

        names = (*PAGES, f"sessions/{LONG}", f"runs/{RUN}", f"workspaces/{REVIEWED}")
        table("Page", {name: [lambda p=page, n=name: visit(p, n) for page in opened] for name in names})


if __name__ == "__main__":
    seed = random.randrange(10**6)
    print(
        f"Medians of {ROUNDS}; seed {seed}. Usual is", ", ".join(f"{count:,} {name}" for name, count in USUAL.items())
    )
    with contextlib.closing(Machine()) as usual, contextlib.closing(Machine()) as large:
        both = [Bench(usual, 1, seed), Bench(large, 10, seed)]
        for each in both:
            each.command("usage"), each.command("search handler")
        for part in (commands, routes, pages):
            if part.__name__ in sys.argv or not sys.argv[1:]:
                part(both)
    sys.exit("\n".join(failures) or 0)
