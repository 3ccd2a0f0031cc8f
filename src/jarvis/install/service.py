"""The optional login service, which starts the daemon at login and again after a crash."""

import contextlib
import os
import plistlib
import sys
import time
from abc import ABC, abstractmethod
from pathlib import Path

from jarvis.core import commands
from jarvis.core.errors import JarvisError
from jarvis.core.files import read_text, write_text
from jarvis.core.home import Home
from jarvis.harness import offering
from jarvis.harness.installer import installer_of

# Named one by one, because the rest of a shell's environment holds keys.
_CARRIED = ("PATH", "SHELL", "LANG", "TMUX_TMPDIR")
_COMMAND = (sys.executable, "-P", "-m", "jarvis", "daemon", "--quiet")
_MANAGER_SECONDS = 45
_UNLOAD_SECONDS = 25


class Service(ABC):
    path: Path

    def __init__(self, home: Home) -> None:
        self.home = home

    def is_installed(self) -> bool:
        """Return whether the service is installed for this home. A user has only one, which may serve another."""
        return self._home_entry() in (read_text(self.path) or "")

    def install(self, *, start: bool = True) -> None:
        """Write the service's file and start it. Without `start`, it first runs at the next login."""
        earlier = read_text(self.path)
        self.path.parent.mkdir(parents=True, exist_ok=True)
        write_text(self.path, self.definition(), 0o644)
        try:
            if start:
                self.start()
            else:
                self._enable()
        except JarvisError as error:
            if earlier is None:
                self.path.unlink()
            else:
                write_text(self.path, earlier)
            raise JarvisError(f"The login service was not installed. {error}") from error

    def check_free(self) -> None:
        if self.path.exists() and not self.is_installed():
            raise JarvisError(f"{self.path} does not serve {self.home.root}, so it was left untouched.")

    def remove(self) -> bool:
        """Stop and remove the service, and return whether there was one."""
        if not self.is_installed():
            return False
        with contextlib.suppress(JarvisError):  # it is not loaded, or this login has no service manager
            self._stop()
        self.path.unlink()
        return True

    def environment(self) -> dict[str, str]:
        folders = [installer_of(name).folder_variable for name in offering("installer")]
        carried = {name: os.environ[name] for name in (*_CARRIED, *folders) if os.environ.get(name)}
        return {**carried, "JARVIS_HOME": str(self.home.root)}

    @abstractmethod
    def definition(self) -> str:
        """Return the service's file. It restarts only after a failure, and spares the agents that were started."""

    @abstractmethod
    def is_active(self) -> bool: ...

    @abstractmethod
    def _home_entry(self) -> str: ...

    def _enable(self) -> None:  # noqa: B027
        """Have it start at login, where its file alone does not."""

    @abstractmethod
    def start(self) -> None: ...

    @abstractmethod
    def _stop(self) -> None: ...


class Systemd(Service):
    _UNIT = "jarvis-mission-control.service"

    def __init__(self, home: Home) -> None:
        super().__init__(home)
        self.path = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "systemd/user" / self._UNIT

    def definition(self) -> str:
        lines = (
            "[Unit]",
            "Description=Jarvis, mission control for coding agents",
            "StartLimitIntervalSec=120",
            "StartLimitBurst=5",
            "",
            "[Service]",
            # systemd refuses quotes and backslashes in a program's own path, but not in its arguments.
            "ExecStart=/usr/bin/env " + " ".join(_quoted(word).replace("$", "$$") for word in _COMMAND),
            *(f"Environment={_quoted(f'{name}={value}')}" for name, value in self.environment().items()),
            "Restart=on-failure",
            "RestartSec=5",
            "KillMode=process",
            "OOMPolicy=continue",  # or an agent that runs out of memory would take the daemon with it
            "",
            "[Install]",
            "WantedBy=default.target",
        )
        return "\n".join(lines) + "\n"

    def is_active(self) -> bool:
        with contextlib.suppress(JarvisError):
            return self._systemctl("is-active", self._UNIT).strip() == "active"
        return False

    def _home_entry(self) -> str:
        return _quoted(f"JARVIS_HOME={self.home.root}")

    def _enable(self) -> None:
        self._systemctl("enable", self._UNIT)

    def start(self) -> None:
        self._systemctl("daemon-reload")
        with contextlib.suppress(JarvisError):  # past its start limit, a unit refuses a start by hand too
            self._systemctl("reset-failed", self._UNIT)
        self._systemctl("enable", "--now", self._UNIT)

    def _stop(self) -> None:
        self._systemctl("disable", "--now", self._UNIT)

    def _systemctl(self, *arguments: str) -> str:
        return commands.run("systemctl", "--user", *arguments, timeout=_MANAGER_SECONDS)


class Launchd(Service):
    _LABEL = "local.jarvis-mission-control"

    def __init__(self, home: Home) -> None:
        super().__init__(home)
        self.path = Path.home() / "Library/LaunchAgents" / f"{self._LABEL}.plist"
        self._domain = f"gui/{os.getuid()}"

    def definition(self) -> str:
        job = {
            "Label": self._LABEL,
            "ProgramArguments": _COMMAND,
            "EnvironmentVariables": self.environment(),
            "RunAtLoad": True,
            "KeepAlive": {"SuccessfulExit": False},
            "AbandonProcessGroup": True,
            "ProcessType": "Interactive",
        }
        return plistlib.dumps(job).decode()

    def is_active(self) -> bool:
        with contextlib.suppress(JarvisError):
            return '"PID" =' in commands.run("launchctl", "list", self._LABEL)
        return False

    def _home_entry(self) -> str:
        return plistlib.dumps(str(self.home.root)).decode().splitlines()[-2]

    def start(self) -> None:
        deadline = time.monotonic()
        with contextlib.suppress(JarvisError):  # a job that is loaded cannot be loaded again
            self._stop()
            deadline += _UNLOAD_SECONDS  # bootout returns before the job has gone
        while True:
            try:
                commands.run("launchctl", "bootstrap", self._domain, self.path, timeout=_MANAGER_SECONDS)
                return
            except JarvisError:
                if time.monotonic() >= deadline:
                    raise
                time.sleep(0.25)

    def _stop(self) -> None:
        commands.run("launchctl", "bootout", f"{self._domain}/{self._LABEL}", timeout=_MANAGER_SECONDS)


def login_service(home: Home) -> Service:
    if sys.platform == "darwin":
        return Launchd(home)
    return Systemd(home)


def _quoted(word: str) -> str:
    """Return a text quoted as one word of a systemd unit file."""
    return '"' + word.translate(str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n", "%": "%%"})) + '"'
