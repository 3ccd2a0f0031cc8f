"""The real `claude` and `codex`, installed on a scratch machine so that they open straight at their prompts."""

import json
import socket
import subprocess

from tests.rig import anthropic, openai
from tests.rig.releases import CHOSEN, PACKAGES, has
from tests.rig.terminal import Terminal
from tests.rig.waiting import until

_DUMMY_KEY = "sk-ant-api03-dummy-key-for-the-scripted-server"

_CODEX_CONFIG = """\
model = "{model}"
model_provider = "scripted"
approval_policy = "on-request"
sandbox_mode = "workspace-write"
check_for_update_on_startup = false

[analytics]
enabled = false

[feedback]
enabled = false

[features]
apps = false
plugins = false
daemon_updates = false

[tui]
animations = false
show_tooltips = false
screen_reader_detection_done = true

[model_providers.scripted]
name = "Scripted"
base_url = "{url}/v1"
env_key = "SCRIPTED_API_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0

[projects."{project}"]
trust_level = "trusted"
"""


def claude_binary(*, old=False):
    """The pinned release, or one from before plugins could submit prompts."""
    packages = PACKAGES / "claude-code-old" / "node_modules" if old else CHOSEN
    return min(packages.glob("@anthropic-ai/claude-code-*/claude"))


class Claude:
    name = "claude"
    api = anthropic
    dialog = "Do you want to"

    def __init__(self, machine, *, subscription=False, old=False):
        """`subscription` signs in with a made-up token, which turns on the handling of usage limits."""
        self.machine, self.model = machine, anthropic.Anthropic()
        machine.on_close.callback(self.model.close)
        (machine.bin / "claude").symlink_to(claude_binary(old=old))
        self.settings = machine.home / ".claude" / "settings.json"
        self.settings.parent.mkdir(exist_ok=True)
        self.settings.write_text(json.dumps({"permissions": {"defaultMode": "default"}}, indent=2) + "\n")
        first_run = {
            "hasCompletedOnboarding": True,
            "hasSeenAutoDefaultNudge": True,
            "customApiKeyResponses": {"approved": [_DUMMY_KEY[-20:]], "rejected": []},
            "projects": {str(machine.project): {"hasTrustDialogAccepted": True}},
        }
        (machine.home / ".claude.json").write_text(json.dumps(first_run))
        machine.env |= {"CLAUDE_CODE_OAUTH_TOKEN": "sk-ant-oat01-dummy"} if subscription else {}
        machine.env |= {} if subscription else {"ANTHROPIC_API_KEY": _DUMMY_KEY}
        machine.env |= {
            "ANTHROPIC_BASE_URL": self.model.url,
            "CLAUDE_CODE_TMPDIR": machine.env["TMPDIR"],
            "CLAUDE_CODE_MAX_RETRIES": "0",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
        }

    def open(self, *arguments, ready="for agents", **options):
        terminal = Terminal(self.machine, "claude", *arguments, **options)
        terminal.shows(ready, timeout=90)
        return terminal


class Codex:
    name = "codex"
    api = openai
    dialog = "Yes, proceed"
    alone = "--no-daemon" if has("codex", "0.157.0") else "-cfeedback.enabled=false"
    """An argument that keeps a session out of the shared daemon."""

    def __init__(self, machine):
        self.machine, self.model = machine, openai.OpenAI()
        machine.on_close.callback(self.model.close)
        (machine.bin / "codex").symlink_to(CHOSEN / "@openai" / "codex" / "bin" / "codex.js")
        self.home = machine.home / ".codex"
        self.config = self.home / "config.toml"
        (self.home / "app-server-daemon").mkdir(mode=0o700, parents=True)
        (self.home / "app-server-daemon" / "settings.json").write_text('{"updater": {"autoUpdateEnabled": false}}')
        self.config.write_text(_CODEX_CONFIG.format(model=openai.MODEL, url=self.model.url, project=machine.project))
        machine.env["SCRIPTED_API_KEY"] = "dummy"

    def share(self):
        """Start the shared daemon, as Jarvis advises for a release that does not."""
        path = self.home / "app-server-control" / "app-server-control.sock"
        if not has("codex", "0.157.0") and not _listens(path):
            argv = [self.machine.bin / "codex", "app-server", "--listen", "unix://"]
            server = subprocess.Popen(argv, env=self.machine.env, cwd=self.machine.home, stdin=subprocess.DEVNULL)
            self.machine.on_close.enter_context(server)
            self.machine.on_close.callback(server.kill)
            until(lambda: _listens(path), "Codex's daemon")

    def open(self, *arguments, **options):
        if self.alone not in arguments:
            self.share()
        terminal = Terminal(self.machine, "codex", *arguments, **options)
        terminal.shows(openai.READY, timeout=90)
        return terminal


def _listens(path):
    with socket.socket(socket.AF_UNIX) as client:
        return client.connect_ex(str(path)) == 0
