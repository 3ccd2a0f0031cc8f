"""The panel in Chromium, on the real daemon, with 500 sessions and a 20,000-message conversation,
and then with 10,000 TODOs, 1,000 tickets and a run of the real `claude`.

Run it from the repository's root: .venv/bin/python -m benchmarks.panel [sessions] [work]
"""

import contextlib
import itertools
import statistics
import sys
import threading
import time
from dataclasses import replace

from tests.panel.steps import Transcript, loaded_bytes, ran, said, show_session
from tests.rig import anthropic
from tests.rig.browser import Panel
from tests.rig.fleet import Fleet
from tests.rig.machine import Machine
from tests.rig.waiting import until

SESSIONS = 500
MESSAGES = 20_000
TODOS, TICKETS, LOG_LINES = 10_000, 1000, 40
IDLE_SECONDS = 60
ANSWER = (
    "Step {}: the **cache** was stale, so I changed `load`.\n\n```python\ndef load(key):\n    return read(key)\n```"
)

# A task queued from a frame's callback runs once that frame has been painted.
WATCH_FOR_TEXT = """([text, place]) => {
  window.shown = new Promise(done => new MutationObserver((changes, observer) => {
  const hits = changes.map(change => change.target).filter(node => node.textContent.includes(text));
  if (!hits.some(node => (node.closest ? node : node.parentElement)?.closest(place))) return;
  observer.disconnect();
  requestAnimationFrame(() => setTimeout(() => done(Date.now())));
}).observe(document.body, {subtree: true, childList: true, characterData: true})) }"""
WATCH_FRAMES = """() => { const times = window.frameTimes = [];
  const note = time => { times.push(time); if (window.frameTimes === times) requestAnimationFrame(note) };
  requestAnimationFrame(note) }"""
TAKE_FRAMES = "() => { const times = window.frameTimes; window.frameTimes = null; return times }"
SCROLL = """async ([selector, step]) => { const view = document.querySelector(selector);
  for (let frame = 0; frame < 300; frame++) { view.scrollTop += step; await new Promise(requestAnimationFrame) } }"""
READ_BACK = """async () => { const view = document.querySelector('.conversation .scroll');
  while (view.querySelector('.waits')) { view.scrollTop = -view.scrollHeight; await new Promise(requestAnimationFrame) }
  view.scrollTop = 0 }"""


def report(what, figure):
    print(f"{what:<51} {figure}", flush=True)


def spread(milliseconds):
    p95 = statistics.quantiles(milliseconds, n=20)[-1]
    return f"median {statistics.median(milliseconds):.1f} ms, p95 {p95:.1f} ms"


def populate(machine):
    for number in range(SESSIONS - 1):
        machine.hook("claude", "UserPromptSubmit", session_id=f"s{number}", prompt=f"Task number {number}")
    transcript = Transcript(machine, "long")
    for step in range(MESSAGES // 4):
        transcript.add(said(ANSWER.format(step)), *ran(f"c{step}", f"make {step}", "ok"), said("That passes."))
    until(lambda: len(machine.sessions()) == SESSIONS, "every session")
    machine.session("long", transcript_size=transcript.path.stat().st_size)


def first_load(page, devtools):
    paints = []
    for _ in range(7):
        devtools.send("Network.clearBrowserCache")
        page.reload()
        page.locator(".hljs-keyword").last.wait_for()
        paints.append(page.evaluate("performance.getEntriesByName('first-contentful-paint')[0].startTime"))
    report("First load, with the highlighter", f"{loaded_bytes(page) / 1000:.0f} KB compressed")
    report("First paint, with an empty cache", f"median {statistics.median(paints):.0f} ms")


def event_to_screen(machine, page):
    delays = []
    for number in range(100):
        page.evaluate(WATCH_FOR_TEXT, [command := f"make target-{number}!", "body"])
        started = time.time()
        machine.hook("claude", "PreToolUse", session_id="s498", tool_name="Bash", tool_input={"command": command})
        delays.append(page.evaluate("window.shown") - started * 1000)
    report("Hook start to painted frame", spread(delays))


def frames(page, what, work):
    page.evaluate(WATCH_FRAMES)
    work()
    times = page.evaluate(TAKE_FRAMES)
    report(f"Frames, {what}", spread([after - before for before, after in itertools.pairwise(times)]))


def idle(page, devtools):
    def busy_seconds():
        return next(
            m["value"] for m in devtools.send("Performance.getMetrics")["metrics"] if m["name"] == "ProcessTime"
        )

    devtools.send("Performance.enable")
    page.wait_for_timeout(IDLE_SECONDS * 1000)  # for the garbage of the work above to be collected
    before = busy_seconds()
    page.wait_for_timeout(IDLE_SECONDS * 1000)
    report("The tab's process at rest", f"{(busy_seconds() - before) / IDLE_SECONDS:.2%} of a core")


def log_line_to_screen(fleet, page):
    """From the time that the supervisor stamps on a line. The model holds each step back until the page is watched."""
    gates = [threading.Event() for _ in range(LOG_LINES)]
    steps = [replace(anthropic.shell(f"echo line-{number}."), gate=gate) for number, gate in enumerate(gates)]
    for gate in gates:
        fleet.machine.on_close.callback(gate.set)
    fleet.claude.model.script("COUNT", *steps)
    run = fleet.start("COUNT", tools=["Bash"])
    page.keyboard.type("gr")
    page.locator(".thread .user").wait_for()
    delays = []
    for number, gate in enumerate(gates):
        page.evaluate(WATCH_FOR_TEXT, [text := f"line-{number}.", ".thread .block"])
        gate.set()
        shown = page.evaluate("window.shown")
        written = next(each["at"] for each in fleet.call("runs.log", id=run)["messages"] if text in each["text"])
        delays.append(shown - written * 1000)
    fleet.run(run, status="finished")
    report("A run's log line to painted frame (target 50 ms)", spread(delays))


def long_list(page, keys, what, first):
    started = time.time()
    page.keyboard.type(keys)
    page.locator(".row", has_text=first).wait_for()
    report(f"Opening {what}", f"{(time.time() - started) * 1000:.0f} ms")
    frames(page, f"scrolling {what}", lambda: page.evaluate(SCROLL, [".rows", 120]))
    frames(page, f"moving through {what}", lambda: page.keyboard.type("j" * 100, delay=30))


def work():
    with contextlib.closing(Machine()) as machine:
        fleet = Fleet(machine)
        fleet.write(".jarvis/todos/all.md", "".join(f"- [ ] Chore {number}\n" for number in range(TODOS)))
        tickets = fleet.write("tickets.md", "".join(f"- [ ] Ticket {number}\n" for number in range(TICKETS)))
        machine.start_daemon()
        machine.jarvis("trust")
        page = Panel(machine).page
        log_line_to_screen(fleet, page)
        long_list(page, "gt", f"{TODOS:,} TODOs", "Chore 0")
        fleet.call("fleet.stop")
        fleet.call("fleet.add_todos", file=str(tickets), repository=str(machine.project), check="true")
        long_list(page, "gl", f"{TICKETS:,} tickets", "Ticket 0")


def sessions():
    with contextlib.closing(Machine()) as machine:
        machine.start_daemon()
        populate(machine)
        page = Panel(machine).page
        devtools = page.context.new_cdp_session(page)
        show_session(page, "long")
        first_load(page, devtools)
        page.locator(".rows").evaluate("rows => rows.scrollTop = 0")
        event_to_screen(machine, page)
        frames(page, "scrolling the list", lambda: page.evaluate(SCROLL, [".rows", 40]))
        frames(page, "scrolling back as pages load", lambda: page.evaluate(SCROLL, [".conversation .scroll", -40]))
        page.evaluate(READ_BACK)
        assert page.locator(".prose").count() == MESSAGES // 2
        frames(
            page, "scrolling with every message loaded", lambda: page.evaluate(SCROLL, [".conversation .scroll", -40])
        )
        page.keyboard.press("r")
        frames(page, "typing with every message loaded", lambda: page.keyboard.type("and add a test " * 8, delay=40))
        page.keyboard.press("Escape")
        idle(page, devtools)


if __name__ == "__main__":
    for part in (sessions, work):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
