"""The panel in a real Chromium."""

import contextlib
import shutil

from playwright.sync_api import expect, sync_playwright

_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
_LOOPBACK_ONLY = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"

expect.set_options(timeout=20_000)


@contextlib.contextmanager
def chromium():
    """The one on PATH, or else Playwright's own. A thread can have one open at a time."""
    with sync_playwright() as playwright:
        program = shutil.which("chromium") or shutil.which("google-chrome")
        with playwright.chromium.launch(executable_path=program, args=[*_QUIET, _LOOPBACK_ONLY]) as browser:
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
