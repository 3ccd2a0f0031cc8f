"""The panel in a real Chromium."""

import contextlib
import re
import shutil
import subprocess
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from jarvis.client import Client
from jarvis.core.home import Home

_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
_LOOPBACK_ONLY = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"

expect.set_options(timeout=20_000)


def launch_options(*switches):
    """For the Chromium on PATH, or else Playwright's own."""
    program = shutil.which("chromium") or shutil.which("google-chrome")
    return {"executable_path": program, "args": [*_QUIET, _LOOPBACK_ONLY, *switches]}


@contextlib.contextmanager
def chromium():
    """A thread can have one open at a time."""
    with sync_playwright() as playwright, playwright.chromium.launch(**launch_options()) as browser:
        yield browser


class Panel:
    """A tab that `jarvis url` signed in. It closes with the machine. `options` are those of a Playwright context."""

    def __init__(self, machine, browser=None, **options):
        browser = browser or machine.on_close.enter_context(chromium())
        defaults = {"viewport": {"width": 1280, "height": 800}, "locale": "en-US"}
        self.page = machine.on_close.enter_context(browser.new_context(**defaults | options)).new_page()
        self.faults = []
        """Uncaught errors, and what the Content-Security-Policy had to block."""
        self.page.on("pageerror", lambda error: self.faults.append(str(error)))
        self.page.on("console", lambda line: "Content Security" in line.text and self.faults.append(line.text))
        self.page.goto(machine.jarvis("url").stdout.strip())
        self.page.get_by_role("navigation").wait_for()


def start_demo(machine, *, opening=False):
    """Run `jarvis demo` and point the machine's CLI and client at it. Returns its process and what it printed."""
    argv = [machine.bin / "jarvis", "demo", *([] if opening else ["--no-open"])]
    demo = machine.on_close.enter_context(subprocess.Popen(argv, env=machine.env, stdout=subprocess.PIPE, text=True))
    machine.on_close.callback(demo.terminate)
    printed = "".join(demo.stdout.readline() for _ in range(4))
    machine.env["JARVIS_HOME"] = re.search(r"JARVIS_HOME=(\S+)", printed)[1]
    machine.client = Client(Home(Path(machine.env["JARVIS_HOME"])))
    machine.session(status="ended")
    machine.session(status="limit")
    return demo, printed
