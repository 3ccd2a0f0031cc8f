"""A scratch home with a clean environment, in which Jarvis and the agents run."""

import contextlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil

from jarvis.alerts.spend import SPEND
from jarvis.client import Client
from jarvis.core.errors import JarvisError
from jarvis.core.home import Home
from jarvis.core.processes import UNREADABLE
from tests.rig.waiting import until

# Whatever tries to leave the machine goes to a closed port on loopback.
_NO_NETWORK = {
    **dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"), "http://127.0.0.1:9"),
    **dict.fromkeys(("NO_PROXY", "no_proxy"), "127.0.0.1,localhost"),
}


class Machine:
    def __init__(self):
        # Short, because sockets live here.
        self.root = Path(tempfile.mkdtemp(prefix="jv", dir="/tmp")).resolve()
        self.home, self.bin = self.root / "home", self.root / "bin"
        for folder in (self.home, self.bin, self.root / "tmp"):
            folder.mkdir(mode=0o700)
        for program in ("node", "tmux", "git"):
            if found := shutil.which(program):
                (self.bin / program).symlink_to(found)
        if psutil.MACOS:  # or tests would show notifications and open windows, and Claude Code would ask for a keychain
            for program in ("osascript", "open", "security"):
                (self.bin / program).symlink_to("/usr/bin/false")
        (self.bin / "jarvis").symlink_to(Path(sys.executable).with_name("jarvis"))
        self.env = {
            "HOME": str(self.home),
            "PATH": f"{self.bin}:/usr/bin:/bin",
            "SHELL": "/bin/bash",
            "LANG": "C.UTF-8" if psutil.LINUX else "en_US.UTF-8",
            "TERM": "xterm-256color",
            "BROWSER": "true",
            **dict.fromkeys(("TMPDIR", "TMUX_TMPDIR", "XDG_RUNTIME_DIR"), str(self.root / "tmp")),
            **_NO_NETWORK,
        }
        self.state = Home(self.home / ".jarvis")
        self.client = Client(self.state)
        self.daemon = None
        self.on_close = contextlib.ExitStack()
        self.project = self.repository("project")

    def repository(self, name):
        path = self.home / name
        self.run("git", "init", "-q", "-b", "main", path, cwd=self.home)
        return path

    def run(self, *argv, stdin="", check=True, cwd=None, env=None, timeout=90):
        done = subprocess.run(
            argv,
            input=stdin,
            cwd=cwd or self.project,
            env=self.env | (env or {}),
            capture_output=True,
            text=True,
            timeout=timeout,
        )
        assert not (check and done.returncode), f"{argv} exited {done.returncode}: {done.stdout}{done.stderr}"
        return done

    def jarvis(self, *arguments, **options):
        return self.run(self.bin / "jarvis", *arguments, **options)

    def json(self, *arguments):
        return json.loads(self.jarvis(*arguments, "--json").stdout)

    def refused(self, *arguments, **options):
        """Run a command that must fail, and return its reason."""
        done = self.jarvis(*arguments, check=False, **options)
        assert done.returncode, done.stdout
        assert "Traceback" not in done.stderr, done.stderr
        return done.stderr

    def start_daemon(self):
        self.daemon = subprocess.Popen([self.bin / "jarvis", "daemon", "--quiet"], env=self.env, cwd=self.root)
        until(lambda: self.daemon.poll() is not None or self.client.is_running(), "the daemon to start")
        assert self.daemon.poll() is None

    def keep_port(self):
        """Give the next daemons a port of their own. Another test's would take the usual one during a restart."""
        port = 15_000 + os.getpid() % 5000
        self.jarvis("settings", "port", str(port))

    def watch(self):
        """Set Jarvis up for the agents that are installed, and start its daemon."""
        self.jarvis("setup", "--yes")
        self.start_daemon()

    def stop_daemon(self, *, kill=False):
        self.daemon.kill() if kill else self.daemon.terminate()
        self.daemon.wait(20)
        self.daemon = None

    def hook(self, harness, event, **payload):
        return self.run(self.state.hook, harness, event, stdin=json.dumps({"cwd": str(self.project), **payload}))

    def sessions(self):
        return self.client.call("sessions.list")

    def inbox(self):
        return self.client.call("inbox.list")

    def session(self, session_id=None, /, timeout=30, **fields):
        """Wait for a session with these fields."""
        wanted = (fields | ({"id": session_id} if session_id else {})).items()
        return until(lambda: _first(self.sessions(), wanted), lambda: f"{fields} in {self.sessions()}", timeout)

    def reply(self, session, text):
        return self.jarvis("reply", session, text).stdout.strip()

    def item(self, timeout=30, **fields):
        """Wait for an inbox item with these fields. One that only the terminal can answer must be asked for as such,
        since it may stand in for a moment for the real request. So must a notice of a quota or a budget, by its
        session, since it comes before or after the failure that goes with it."""
        wanted = (fields if "choices" in fields else {"note": None} | fields).items()

        def found():
            return _first([item for item in self.inbox() if item["session"] != SPEND or "session" in fields], wanted)

        return until(found, lambda: f"{fields} in {self.inbox()}", timeout)

    def close(self):
        if self.daemon:
            self.stop_daemon(kill=True)
        with contextlib.suppress(JarvisError):
            self.client.stop_daemon()
        self.on_close.close()
        self._end_leftovers()
        log = self.state.log.read_text() if self.state.log.exists() else ""
        shutil.rmtree(self.root, ignore_errors=True)
        assert "Traceback" not in log, log

    def _end_leftovers(self):
        """Only processes that were started with this scratch home."""
        for process in psutil.process_iter():
            with contextlib.suppress(*UNREADABLE):
                if process.pid != os.getpid() and process.environ().get("HOME") == str(self.home):
                    process.kill()


def _first(rows, wanted):
    return next((row for row in rows if all(row[name] == value for name, value in wanted)), None)
