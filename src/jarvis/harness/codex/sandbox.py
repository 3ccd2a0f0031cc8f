"""Sets up Codex's sandbox and shell for a run."""

import contextlib
import os
import sys
from collections.abc import AsyncIterator, Iterable
from pathlib import Path

import psutil

from jarvis.core.processes import UNREADABLE
from jarvis.core.sandbox import Sandbox
from jarvis.harness import shell
from jarvis.harness.codex import config_dir
from jarvis.harness.codex.appserver import Json
from jarvis.harness.reach import Reach, hidden_piecemeal, is_covered, is_within, reach_of
from jarvis.harness.rules import paths_of, patterns_of
from jarvis.harness.runner import Job, folders_between
from jarvis.harness.toolnames import EDITING_TOOLS, READING_TOOLS

PROFILE = "jarvis-run"

_MADE_BY_THE_SANDBOX = ("/dev", "/proc")
_GUARDED_BY_CODEX = (".git", ".codex", ".agents", ".aws")
_SHARED_MEMORY = "/dev/shm"  # semaphores live there, and the one that Codex makes is read-only

# Codex has put its own programs, such as rg, on the PATH that the shell starts with.
_STARTUP = """\
unset BASH_ENV ZDOTDIR
_codex_path=$PATH
{prologue}
export PATH="$PATH:$_codex_path"
unset _codex_path
"""


def open_config(job: Job) -> Json:
    """Return the settings for a job with no `sandbox`, which may read whatever is not hidden from it."""
    return {f"permissions.{PROFILE}": {"filesystem": {":root": "read"} | _access(job)}}


@contextlib.asynccontextmanager
async def closed_config(
    job: Job, sandbox: Sandbox, helpers: Path, withheld: list[str], pid: int | None
) -> AsyncIterator[Json]:
    """Yield the settings for a job that lists all that it may reach, and serve the run's network meanwhile."""
    has_network = job.declares("Bash")  # a run that only reads has a shell too, as Codex reads with it
    reach = reach_of(job, sandbox, [str(helpers), *_own_files(pid)])
    # Unless a profile denies some path, a command that the user's own rules allow runs with no sandbox at all.
    (helpers / "denied").mkdir()
    profile: Json = {"filesystem": _listed_access(job, reach) | {str(helpers / "denied"): "deny"}}
    if has_network:
        profile["network"] = _network(job, reach)
    starting = {name: value for name, value in os.environ.items() if name not in withheld and not shell.is_proxy(name)}
    starting |= {name: sandbox.variables[name] for name in ("HOME", "TMPDIR") if name in sandbox.variables}
    path = sandbox.variables.get("PATH", os.defpath)
    starting["PATH"] = _without_writable(path, [os.path.realpath(job.cwd), *reach.writable])
    starting["BASH_ENV"] = str(helpers / ".zshenv")
    starting["ZDOTDIR"] = str(helpers)
    async with shell.prologue(sandbox, reach, helpers) as prologue:
        (helpers / ".zshenv").write_text(_STARTUP.format(prologue=prologue), "utf-8")
        yield {
            f"permissions.{PROFILE}": profile,
            "features.network_proxy": has_network,
            "features.shell_snapshot": False,
            "features.shell_snapshot_v2": False,
            "features.memories": False,
            "allow_login_shell": False,
            "shell_environment_policy": {"inherit": "none", "set": starting},
        }


def _access(job: Job) -> dict[str, str]:
    """Return the access to the run's own folder. Codex reads with its shell, so only this keeps a run from writing."""
    read_only = (*job.read_only, *paths_of(patterns_of(job.denied_tools, EDITING_TOOLS), job.cwd))
    hidden = (*job.hidden, *paths_of(patterns_of(job.denied_tools, READING_TOOLS), job.cwd))
    files = {job.cwd: "read"}
    if job.declares("Bash"):
        files[job.cwd] = "write"
    else:
        files |= dict.fromkeys(job.editable(), "write")
    if files[job.cwd] == "write":  # a folder with an entry of its own cannot be renamed
        files |= _wholly_writable(folders_between(job.cwd, (*read_only, *hidden)))
    # Its sandbox does not start if it is given a link, so what the link leads to is guarded.
    files |= {path: "read" for path in map(os.path.realpath, read_only) if is_within(path, [os.path.realpath(job.cwd)])}
    return files | {path: "deny" for path in map(os.path.realpath, hidden) if os.path.exists(path)}


def _listed_access(job: Job, reach: Reach) -> dict[str, str]:
    """Return the access to each path. On Linux, what is hidden is left off the list where it can be.

    Codex cannot show a read-only folder inside one that it denies, nor there deny a path twice.
    """
    files = dict.fromkeys([*reach.readable, *reach.aliases], "read")
    writable = list(reach.writable)
    if job.declares("Bash") and os.path.isdir(_SHARED_MEMORY):
        writable.append(os.path.realpath(_SHARED_MEMORY))
    files |= _wholly_writable(writable)
    files |= _access(job)
    if sys.platform == "darwin":
        files = {path: access for path, access in files.items() if path not in reach.aliases}
        return {":root": "read"} | dict.fromkeys(hidden_piecemeal(job, reach), "deny") | files
    denied = [*reach.hidden, *(path for path, access in files.items() if access == "deny")]
    files = dict.fromkeys(_all_but(reach.hidden, "/"), "read") | files
    shown = [path for path, access in files.items() if access != "deny"]
    inner = [path for path in denied if path not in shown and is_covered(path, shown, denied)]
    return {":minimal": "read"} | {path: files[path] for path in shown} | dict.fromkeys(inner, "deny")


def _wholly_writable(folders: Iterable[str]) -> dict[str, str]:
    """Return the access that opens these folders without Codex's stand-ins, which would make each seem a repository."""
    files = {}
    for folder in folders:
        files[folder] = "write"
        files |= {f"{folder}/{name}": "write" for name in _GUARDED_BY_CODEX if not os.path.lexists(f"{folder}/{name}")}
    return files


def _all_but(hidden: list[str], folder: str) -> list[str]:
    """Return the largest parts of the folder that hold nothing hidden."""
    found = []
    with contextlib.suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.path in (*hidden, *_MADE_BY_THE_SANDBOX) or entry.is_symlink():
                continue
            if any(is_within(path, [entry.path]) for path in hidden):
                found += _all_but(hidden, entry.path)
            else:
                found.append(entry.path)
    return found


def _network(job: Job, reach: Reach) -> Json:
    """Return the rules for Codex's own proxy, which lets nothing out. Without one, a command could open no socket."""
    network: Json = {"enabled": True, "allow_local_binding": True}
    if sys.platform == "linux":  # it cannot tell sockets apart by path, but those in hidden folders are out of reach
        network["dangerously_allow_all_unix_sockets"] = True
    else:
        network["unix_sockets"] = dict.fromkeys([os.path.realpath(job.cwd), *reach.writable], "allow")
    return network


def _own_files(pid: int | None) -> list[str]:
    """Return Codex's program, which it starts again inside its sandbox, and the helpers that come with it."""
    paths = [str(folder) for folder in (config_dir() / "tmp").glob("arg0*")]
    with contextlib.suppress(*UNREADABLE):
        first = psutil.Process(pid)
        for process in (first, *first.children(recursive=True)):  # npm's is a script that starts the real one
            program = Path(process.exe())
            if program.name.startswith("codex"):
                paths.append(str(program))
                paths += [str(program.parent.parent / name) for name in ("codex-path", "codex-resources", "path")]
    return paths


def _without_writable(path: str, writable: Iterable[str]) -> str:
    """Return the PATH without what the run can write. Codex looks on it for bubblewrap, outside the sandbox."""
    folders = filter(os.path.isabs, path.split(os.pathsep))
    return os.pathsep.join(folder for folder in folders if not is_within(os.path.realpath(folder), writable))
