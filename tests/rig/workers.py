"""An unattended run in a worktree, with the sandbox that the fleet gives it, under a supervisor and no daemon."""

import json
import secrets
import socket
import subprocess
import sys
from pathlib import Path

import msgspec
from msgspec.structs import replace

from jarvis.core.sandbox import Sandbox
from jarvis.harness.runner import Job
from jarvis.runs.model import Command, Orders, Progress, Proof
from tests.rig import anthropic, openai
from tests.rig.agents import Claude, Codex
from tests.rig.waiting import until

TOOLS = ("Read", "Glob", "Grep", "Edit", "Write", "Bash")
_SYSTEM = ("bin", "sbin", "lib", "lib32", "lib64", "libx32", "usr", "etc", "opt", "var", "dev", "proc", "sys")
_MACOS = ("System", "Library", "Applications", "private")
_GUARDED = (".jarvis", ".git", ".claude", ".mcp.json", ".codex", ".agents", ".gemini")


class Worker:
    def __init__(self, machine, harness):
        self.machine = machine
        self.harness = harness
        if harness == "claude":
            self.agent = Claude(machine, subscription=True)
        else:
            self.agent = Codex(machine)
        self.model = self.agent.model
        self.say = self.agent.api.say
        self.tree = machine.state.root / "worktrees" / "one"
        self.cache = machine.state.root / "workspaces" / "project" / "cache"
        self.scratch_home = self.cache.with_name("home")
        self.temporary = machine.root / "jv-one"
        self.toolchain = machine.home / ".tools" / "bin"
        for folder in (self.cache, self.scratch_home, self.temporary, self.toolchain):
            folder.mkdir(parents=True)
        self.folder = None
        self.pid = None
        self._process = None

    def check_out(self, files=None):
        """Commit these files in the user's checkout, and give the worker a worktree of it."""
        write(self.machine.project, files or {"README.md": "A project\n"})
        self.machine.run("git", "add", ".")
        self.machine.run("git", "-c", "user.name=A", "-c", "user.email=a@example.com", "commit", "-qm", "Begin")
        self.machine.run("git", "worktree", "add", "-q", "-b", "one", self.tree)

    def sandbox(self, **changes):
        others = [str(path) for path in Path("/").iterdir() if path.is_dir() and path.name not in (*_SYSTEM, *_MACOS)]
        private = (self.machine.home, self.machine.state.root, self.machine.project, "/var/tmp")
        variables = {
            "PATH": f"{self.toolchain}:/usr/bin:/bin",
            "HOME": str(self.scratch_home),
            "TMPDIR": str(self.temporary),
            "TMPPREFIX": f"{self.temporary}/zsh",
            "PORT": "4100",
        }
        sandbox = Sandbox(
            hidden=(*map(str, private), *others),
            readable=(str(self.toolchain), str(self.machine.project / ".git")),
            writable=(str(self.cache), str(self.scratch_home), str(self.temporary)),
            variables=variables | changes.pop("variables", {}),
        )
        return replace(sandbox, **changes)

    def shell(self, command):
        """Return the model's call that runs a command and waits for its end."""
        if self.harness == "claude":
            return anthropic.shell(command)
        return openai.code("exec_command", {"cmd": command, "yield_time_ms": 30_000}, patience_ms=40_000)

    def in_background(self, command):
        if self.harness == "claude":
            return anthropic.tool("Bash", command=command, run_in_background=True)
        return openai.code("exec_command", {"cmd": command, "yield_time_ms": 250})

    def start(self, *replies, stuck_seconds=1200, **changes):
        self.model.script("WORK", *replies)
        name = secrets.token_hex(4)
        self.folder = self.machine.state.runs / name
        self.folder.mkdir(parents=True)
        job = Job(
            prompt="WORK",
            cwd=str(self.tree),
            tools=TOOLS,
            attended=False,
            read_only=(*(f"{self.tree}/{each}" for each in _GUARDED), str(self.machine.project / ".git")),
            hidden=(str(self.machine.home / ".ssh"), str(self.machine.state.runs)),
            sandbox=self.sandbox(),
        )
        orders = Orders(
            harness=self.harness,
            job=replace(job, **changes),
            log=str(self.folder / "log"),
            prices=str(self.folder / "prices.json"),
            timeout_seconds=600,
            proof=Proof(survives_denials=True),
            sandbox=Sandbox(),
            notes=(),
            unpriced_turns=100,
            stuck_seconds=stuck_seconds,
        )
        (self.folder / "orders.json").write_bytes(msgspec.json.encode(orders))
        with socket.create_server(str(self.folder / "s"), family=socket.AF_UNIX) as listener:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "jarvis.runs.supervisor", self.folder, str(listener.fileno())],
                env=self.machine.env | {"JARVIS_RUN": name},
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                pass_fds=[listener.fileno()],
                start_new_session=True,
            )
        self.pid = self._process.pid
        self.machine.on_close.enter_context(self._process)
        self.machine.on_close.callback(self._process.terminate)

    def command(self, do, text=""):
        """Send the supervisor a command, as the launcher does. Return once it has read it."""
        with socket.socket(socket.AF_UNIX) as link:
            link.connect(str(self.folder / "s"))
            link.sendall(msgspec.json.encode(Command(do, text=text)) + b"\n")
            link.shutdown(socket.SHUT_WR)
            while link.recv(1 << 16):
                pass

    def ending(self, timeout=120):
        until(lambda: self._process.poll() is not None, self.log, timeout)
        return msgspec.json.decode((self.folder / "ended.json").read_bytes(), type=Progress).ending

    def run(self, *replies, **changes):
        self.start(*replies, **changes)
        return self.ending()

    def log(self):
        path = self.folder / "log"
        return path.read_text() if path.exists() else ""

    def sent(self):
        """Return all that has reached the model."""
        return json.dumps(self.model.requests)


def write(folder, files):
    for name, text in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
