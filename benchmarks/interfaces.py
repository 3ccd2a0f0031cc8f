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

from benchmarks.crowd import LONG, RUN, USUAL, crowd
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
"""
PRIVATE_READS = (
    *("settings.get", "setup.status", "setup.preview", "phone.state", "dictation.history", "dictation.statistics"),
    *("dictation.export", "assistant.state", "assistant.history", "daemon.audit", "daemon.url"),
)
CHANGES = {
    **dict.fromkeys(("inbox.approve", "inbox.deny"), '{{"id": "{request}"}}'),
    **dict.fromkeys(("fleet.cancel", "fleet.pause"), '{{"id": "{ticket}"}}'),
    **dict.fromkeys(("fleet.message", "fleet.retask"), '{{"id": "{ticket}", "text": "Hello"}}'),
    **dict.fromkeys(("sessions.clear", "fleet.stop", "voice.hush", "power.release", "screen.reset"), "{{}}"),
    "inbox.dismiss": '{{"id": "{result}"}}',
    "fleet.add": '{{"text": "{name}", "repository": "{project}", "check": "true"}}',
    "settings.set": '{{"key": "fleet.cap", "value": 4}}',
    "assistant.say": '{{"utterance": "who needs me", "wait": true}}',
}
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
    def __init__(self, machine, times, seed):
        self.machine, self.tickets, self.numbers = machine, crowd(machine, times, seed), itertools.count()

    def __getitem__(self, word):
        if word == "request":
            return Asking(self.machine, "s1", f"make {next(self.numbers)}").id
        if word == "result":
            self.machine.hook("claude", "UserPromptSubmit", session_id="s2", prompt="Again")
            self.machine.hook("claude", "Stop", session_id="s2", last_assistant_message=(text := self["name"]))
            return self.machine.item(summary=text)["id"]
        if word == "excluded":
            self.machine.client.call("history.exclude", project="/elsewhere")
            return "/elsewhere"
        if word == "ticket":
            return self.tickets.pop()
        return {"name": f"new{next(self.numbers)}", "project": self.machine.project}[word]

    def command(self, recipe):
        return timed(self.machine.jarvis, *shlex.split(recipe.format_map(self)), timeout=600)

    def route(self, name, needs):
        known = {"session": LONG, "text": "handler", "project": str(self.machine.project)}
        known["id"] = RUN if name.startswith("runs") else self.tickets[0]
        given = json.loads(CHANGES[name].format_map(self)) if name in CHANGES else {key: known[key] for key in needs}
        return timed(self.machine.client.call, name, **given)


def timed(work, *arguments, **options):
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

    chosen = [name for name, risk in risks.items() if risk == "read" or name in (*PRIVATE_READS, *CHANGES)]
    chosen.remove("chief.messages")  # there is no chief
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

        names = (*PAGES, f"sessions/{LONG}", f"runs/{RUN}")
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
