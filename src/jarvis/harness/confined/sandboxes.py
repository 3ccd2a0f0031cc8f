"""The two sandboxes of an unattended run.

The agent's process gets its own login and the network. The commands of its model get neither: they reach what a
command reaches on any other harness. `relay` carries them from the one sandbox to the other.
"""

import contextlib
import os
import sys
from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from jarvis.core import confinement
from jarvis.core.errors import JarvisError
from jarvis.core.sandbox import Sandbox
from jarvis.harness import guidance, helpers, shell
from jarvis.harness.confined.programs import installed_files
from jarvis.harness.confined.relay import SHELLS, Relay, Shell, real_shell
from jarvis.harness.reach import is_within, reach_of
from jarvis.harness.runner import RUN_VARIABLE, Job, Reporter, folders_between

_INHERITED = ("USER", "LOGNAME", "LANG", "LC_", "TZ", "SSL_CERT_", "NODE_EXTRA_CA_CERTS", RUN_VARIABLE)
_PLAIN_OUTPUT = {"TERM": "dumb", "PAGER": "cat", "GIT_PAGER": "cat"}  # an agent may give its commands a terminal


class Needs(NamedTuple):
    """What an agent's own process needs."""

    folders: Sequence[str]
    """It may write these, which hold its login and its sessions."""
    ignored: Sequence[str] = ()
    """Settings that it must not load, by their full path or their name in the project."""
    must_be_files: Sequence[str] = ()
    """The names of settings in the project at which it stops if they are folders."""
    unwrap: Callable[[str], str] = str
    """Takes out of a shell's argument what the agent has added that works only in its own sandbox."""
    finds_own_shell: bool = False
    """It may start the system's shell, whatever SHELL and PATH say. Only on Linux can that be replaced."""


class Confinement:
    """Starts an agent. This one is for a run that has no sandbox, and changes nothing."""

    is_sandboxed = False
    shell: str | None = None
    """The shell that the agent must use for commands."""

    def __init__(self, job: Job, reporter: Reporter) -> None:
        self.job = job
        self.folder = Path(reporter.folder)
        """For files that the agent must be given."""

    def servers(self) -> dict[str, Any]:
        """Return the MCP servers as the agent is to start them."""
        return self.job.mcp_servers

    def launch(self, command: Sequence[str], variables: dict[str, str]) -> tuple[list[str], dict[str, str]]:
        """Return the command and the whole environment that start the agent, given its additional variables."""
        return list(command), os.environ | variables

    def hand_over(self) -> None:
        """Note that the model is about to be asked, so that from now on any shell may be the model's."""

    def missed_commands(self) -> bool:
        """Return whether no command has come to the sandbox, although there is one."""
        return False


class _Sandboxed(Confinement):
    is_sandboxed = True

    def __init__(self, job: Job, sandbox: Sandbox, needs: Needs, relay: Relay, temporary: Path) -> None:
        self.job = job
        self.folder = relay.folder
        self.shell = str(relay.folder / "bin" / "bash")
        self._sandbox = sandbox
        self._needs = needs
        self._relay = relay
        self._temporary = temporary

    def servers(self) -> dict[str, Any]:
        return self._relay.servers()

    def launch(self, command: Sequence[str], variables: dict[str, str]) -> tuple[list[str], dict[str, str]]:
        # The agent runs git and other programs with its login, so none of them may be one that a command wrote.
        changeable = [os.path.realpath(path) for path in (self.job.cwd, *self._sandbox.writable)]
        path = [each for each in os.get_exec_path() if os.path.isabs(each)]
        path = [each for each in path if not is_within(os.path.realpath(each), changeable)]
        variables = os.environ | variables
        variables["PATH"] = os.pathsep.join(path)
        readable = [str(self.folder), *installed_files(command, variables)]
        variables["PATH"] = os.pathsep.join([str(self.folder / "bin"), *path])
        variables["SHELL"] = str(self.folder / "bin" / "bash")
        variables["TMPDIR"] = str(self._temporary)
        prefix = confinement.wrapper(self._for_agent(readable), str(self._temporary))
        return [*prefix, *self._replace_shells(), *command], variables

    def hand_over(self) -> None:
        self._relay.own_shells.clear()

    def missed_commands(self) -> bool:
        return not self._relay.commands

    def _for_agent(self, programs: list[str]) -> Sandbox:
        job = self.job
        own = [os.path.realpath(os.path.expanduser(path)) for path in (*self._needs.folders, *job.agent_folders)]
        writable = list(own)
        readable = [*self._sandbox.readable, *programs]
        if job.editable():
            writable += [job.cwd, *self._sandbox.writable]
        else:
            readable += [job.cwd, *self._sandbox.writable]
        ignored = [str(folder / name) for folder in guidance.project_folders(job) for name in self._needs.ignored]
        sandbox = replace(
            self._sandbox,
            hidden=_outside(self._sandbox.hidden, own),
            readable=tuple(readable),
            writable=tuple(writable),
            network=True,
        )
        return _guarded(job, sandbox, [*_outside(job.hidden, own), *ignored])

    def _replace_shells(self) -> list[str]:
        """Return bubblewrap's arguments that put a stand-in over each of the system's shells, if that is needed."""
        found = {name: real_shell(name) for name in SHELLS}
        shells = {name: os.path.realpath(path) for name, path in found.items() if path}
        self._relay.own_shells = dict(shells)
        if not self._needs.finds_own_shell or sys.platform != "linux":
            return []
        arguments = []
        for name, path in shells.items():
            kept = self.folder / f"real-{name}"
            kept.touch()
            self._relay.own_shells[name] = str(kept)
            arguments += ["--ro-bind", path, str(kept), "--ro-bind", str(self.folder / "bin" / name), path]
        return arguments


@contextlib.asynccontextmanager
async def confined(job: Job, reporter: Reporter, needs: Needs) -> AsyncIterator[Confinement]:
    """Yield the way to start the job's agent, and meanwhile serve its commands and their network."""
    if not job.sandbox:
        yield Confinement(job, reporter)
        return
    root = helpers.folder_for(reporter.folder)
    for name in ("agent", "t", "commands"):
        (root / name).mkdir()
    _make_guards(job, needs)
    sandbox = replace(job.sandbox, readable=(*job.sandbox.readable, *job.readable))
    reach = reach_of(job, sandbox)
    async with shell.prologue(sandbox, reach, root / "commands") as prologue:
        prefix = _command_prefix(job, sandbox, str(root / "commands"))
        inherited = {name: value for name, value in os.environ.items() if name.startswith(_INHERITED)}
        inherited = {name: value for name, value in inherited.items() if not shell.withheld([name], ())}
        variables = inherited | _PLAIN_OUTPUT | {"PATH": os.defpath, "SHELL": real_shell("bash") or "/bin/sh"}
        relay = Relay(job, reporter, Shell(prefix, prologue, variables, needs.unwrap), root / "agent", root / "t")
        async with relay.serving():
            yield _Sandboxed(job, sandbox, needs, relay, root / "t")


def why_unconfinable(job: Job, needs: Needs) -> str | None:
    """Return why an unattended job cannot be held to its sandbox on this machine, if it cannot."""
    if job.attended:
        return None
    if not confinement.is_available():
        return f"{confinement.MISSING} An unattended run on this agent needs one."
    if needs.finds_own_shell and job.declares("Bash") and sys.platform != "linux":
        return "It needs a shell, and only on Linux can Jarvis hold this agent's shell to a sandbox. Run it by hand."
    return None


def _command_prefix(job: Job, sandbox: Sandbox, sockets: str) -> list[str]:
    """Return what starts a command in its sandbox. It can write only if the job declares a shell."""
    scratch = sandbox.variables.get("TMPDIR", sockets)
    if job.declares("Bash"):
        sandbox = replace(sandbox, readable=(*sandbox.readable, sockets), writable=(*sandbox.writable, job.cwd))
        scratch = job.cwd
    else:
        sandbox = replace(sandbox, readable=(*sandbox.readable, job.cwd), writable=())
    # Its way out is the run's proxy, which on macOS is on the loopback that it always has.
    return confinement.wrapper(_guarded(job, replace(sandbox, network=False), job.hidden), scratch)


def _guarded(job: Job, sandbox: Sandbox, secrets: Iterable[str]) -> Sandbox:
    """Return the sandbox with these paths hidden, and with the job's read-only paths kept so where it may write."""
    writable = [os.path.realpath(path) for path in sandbox.writable]
    cwd = os.path.realpath(job.cwd)
    read_only = [path for path in map(os.path.realpath, job.read_only) if is_within(path, writable)]
    pinned: tuple[str, ...] = ()
    hidden = [path for path in map(os.path.realpath, secrets) if path != cwd]
    if cwd in writable:
        pinned = folders_between(cwd, [*read_only, *hidden])
    return replace(sandbox, hidden=(*sandbox.hidden, *hidden), readable=(*sandbox.readable, *read_only), pinned=pinned)


def _outside(paths: Iterable[str], folders: list[str]) -> tuple[str, ...]:
    return tuple(path for path in paths if not is_within(os.path.realpath(path), folders))


def _make_guards(job: Job, needs: Needs) -> None:
    """Put something empty at each guarded path that is missing, as only what exists can be guarded.

    The supervisor has noted those paths, and clears them afterwards.
    """
    if not job.declares("Bash") and not job.editable():
        return
    inside = [Path(path) for path in job.read_only if is_within(os.path.realpath(path), [os.path.realpath(job.cwd)])]
    is_workspace = Path(job.cwd, ".git").is_file()
    for path in inside:
        # Git and a project's tools pass over an empty folder, but in a checkout the user's own agents read these too.
        is_file = path.name in needs.must_be_files or (path.suffix.startswith(".json") and not is_workspace)
        try:
            if is_file and path.is_dir() and not any(path.iterdir()):
                path.rmdir()
            if os.path.lexists(path):
                continue
            if is_file:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.touch()
            else:
                path.mkdir(parents=True, exist_ok=True)
        except (NotADirectoryError, FileExistsError):  # a file is in the way, as another run's stand-in can be
            continue
        except OSError as error:
            raise JarvisError(f"Cannot guard {path}: {error.strerror}.") from error
