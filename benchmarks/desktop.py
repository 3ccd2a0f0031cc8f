"""The tray under Xvfb: what all its processes cost at rest, and how soon its windows show.

Run it from the repository's root: .venv/bin/python -m benchmarks.desktop
"""

import contextlib
import queue
import threading
import time

from Xlib import X

from benchmarks.panel import report, spread
from jarvis.core.errors import JarvisError
from tests.rig.desktop import Screen
from tests.rig.machine import Machine
from tests.rig.waiting import until

SESSIONS = 20
IDLE_SECONDS = 60
ROUNDS = 40
WHITE = "ffffff"


def at_rest(tray, what):
    processes = [tray, *tray.children(recursive=True)]

    def cpu_seconds():
        return sum(sum(process.cpu_times()[:2]) for process in processes)

    time.sleep(3)
    before = cpu_seconds()
    time.sleep(IDLE_SECONDS)
    percent = 100 * (cpu_seconds() - before) / IDLE_SECONDS
    memory = [process.memory_full_info() for process in processes]
    rss, pss = (sum(getattr(each, kind) for each in memory) / 2**20 for kind in ("rss", "pss"))
    report(what, f"{percent:.2f}% CPU, {rss:.0f} MB RSS, {pss:.0f} MB PSS, {len(processes)} processes")


def painted(screen, box):
    """When the screen first shows a window's white there."""
    deadline = time.perf_counter() + 10
    while not screen.spot(box, WHITE):
        assert time.perf_counter() < deadline, "nothing was painted"
        time.sleep(0.001)
    return time.perf_counter()


def toasts(machine, screen):
    raised = queue.Queue()

    def listen():
        with contextlib.suppress(JarvisError, OSError):
            for _, event in machine.client.events():
                if event["type"] == "alert.raised":
                    raised.put(time.perf_counter())

    threading.Thread(target=listen, daemon=True).start()
    corner, from_event, from_hook = (1000, 46, 8, 1), [], []
    for number in range(ROUNDS):
        time.sleep(0.2)
        began = time.perf_counter()
        machine.hook("claude", "notification", session_id=f"asks-{number}", message="May I go on?")
        shown = painted(screen, corner)
        from_event.append(1000 * (shown - raised.get(timeout=10)))
        from_hook.append(1000 * (shown - began))
        machine.hook("claude", "SessionEnd", session_id=f"asks-{number}")
        until(lambda: not screen.spot(corner, WHITE), "the toast to go")
    report("Event to a painted toast", spread(from_event))
    report("Start of the hook to a painted toast", spread(from_hook))


def panels(screen):
    middle, waits = (640, 145, 8, 1), []
    keys = [screen.display.keysym_to_keycode(symbol) for symbol in (0xFFE3, 0xFFE9, ord("j"))]  # Ctrl, Alt, J
    for _ in range(ROUNDS):
        time.sleep(0.4)
        began = time.perf_counter()
        for kind in (X.KeyPress, X.KeyRelease):
            for key in keys:
                screen.display.xtest_fake_input(kind, key)
        waits.append(1000 * (painted(screen, middle) - began))
        until(lambda: screen.focused() == screen.window("Jarvis"), "the panel to get the keys")
        screen.do("key", "Escape")
        until(lambda: not screen.spot(middle, WHITE), "the panel to close")
    report("Hotkey to a painted quick panel", f"{spread(waits)}, the first {waits[0]:.0f} ms")


def main():
    with contextlib.closing(Machine()) as machine:
        screen = Screen(machine)
        machine.start_daemon()
        for number in range(SESSIONS):
            machine.hook("claude", "session-start", session_id=f"idle-{number}")
        began = time.perf_counter()
        tray = screen.start_tray()
        report("`jarvis tray`, until it returns", f"{time.perf_counter() - began:.2f} s")
        at_rest(tray, f"At rest, {SESSIONS} sessions")
        toasts(machine, screen)
        panels(screen)
        at_rest(tray, f"At rest, after {ROUNDS} toasts and panels")


if __name__ == "__main__":
    main()
