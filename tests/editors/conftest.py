"""The packaged extension in a real code-server, seen through Chromium."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.rig.browser import chromium
from tests.rig.waiting import until

ROOT = Path(__file__).parents[2]
INSTALLED = ROOT / ".venv" / "code-server" / "bin"
SETTINGS = {
    "workbench.startupEditor": "none",
    "workbench.colorTheme": "Default Dark Modern",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "chat.disableAIFeatures": True,
    "telemetry.telemetryLevel": "off",
    "git.enabled": False,
    "remote.autoForwardPorts": False,
}


class Editor:
    def __init__(self, machine, vsix):
        self.machine = machine
        (machine.home / ".bash_profile").write_text(f"PATH={machine.env['PATH']}\n")  # the editor asks a login shell
        data = machine.root / "code"
        (data / "User").mkdir(parents=True)
        (data / "User" / "settings.json").write_text(json.dumps(SETTINGS))
        program = shutil.which("code-server", path=f"{INSTALLED}:{os.environ['PATH']}")
        assert program, "Run scripts/install-code-server."
        self._argv = [program, "--user-data-dir", data, "--extensions-dir", data / "extensions"]
        self._env = {"PATH": f"{Path(program).parent}:{machine.env['PATH']}", "EXTENSIONS_GALLERY": "{}"}
        machine.run(*self._argv, "--install-extension", vsix, env=self._env)

    def open(self):
        machine, log = self.machine, self.machine.root / "code.log"
        flags = ["--auth", "none", "--bind-addr", "127.0.0.1:0", "--disable-telemetry", "--disable-update-check"]
        with log.open("w") as output:
            server = subprocess.Popen([*self._argv, *flags], env=machine.env | self._env, stdout=output, stderr=output)
        machine.on_close.enter_context(server)
        machine.on_close.callback(server.terminate)  # its children end with the machine
        address = until(lambda: re.search(r"listening on (http\S+)", log.read_text()), log.read_text, 60)[1]
        browser = machine.on_close.enter_context(chromium())
        self.page = browser.new_page(viewport={"width": 1360, "height": 860}, locale="en-US")
        self.page.set_default_timeout(30_000)
        self.page.goto(f"{address}?folder={machine.project}")
        return self.page

    def row(self, view, text):
        return self.page.get_by_role("tree", name=view).get_by_role("treeitem").filter(has_text=text)

    def press(self, view, text, button):
        self.row(view, text).hover()
        self.row(view, text).get_by_role("button", name=button).click()

    def lens(self, title):
        return self.page.locator(".codelens-decoration a:visible").filter(has_text=title)

    def command(self, title):
        self.page.keyboard.press("F1")
        self.page.locator(".quick-input-box input").fill(f">{title}")
        self.choose(title)

    def choose(self, text):
        self.page.locator(".quick-input-list .monaco-list-row").filter(has_text=text).first.click()

    def enter(self, title, text):
        self.page.locator(".quick-input-title", has_text=title).wait_for()
        self.page.locator(".quick-input-box input").fill(text)
        self.page.keyboard.press("Enter")

    def picture(self, name):
        """`PICTURES=folder` keeps what the story looked like. The manual's picture is one of them."""
        if folder := os.environ.get("PICTURES"):
            self.page.screenshot(path=f"{folder}/{name}.png")


@pytest.fixture
def editor(machine):
    folder = ROOT / "editors" / "vscode"
    subprocess.run(["npm", "run", "--silent", "package"], cwd=folder, check=True, capture_output=True)
    editor = Editor(machine, folder / "jarvis.vsix")
    yield editor
    if hasattr(editor, "page"):
        editor.picture("last")
