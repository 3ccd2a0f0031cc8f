"""What the commands of an unattended run may reach, in the form that each harness's sandbox is set up from."""

import os
import re
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from jarvis.core.sandbox import Sandbox
from jarvis.harness.proxy import ANY_HOST
from jarvis.harness.runner import Job

_LOOPBACK = ("localhost", "127.0.0.1", "[::1]")
_DARWIN_USER_TEMP_DIR = 65537  # for confstr, which has no name for it in Python


class Reach(NamedTuple):
    """What a run's commands may reach.

    Its paths exist, and all but the aliases are real. Where they are nested, the innermost one decides.
    """

    hidden: list[str]
    readable: list[str]
    writable: list[str]
    """Besides the run's own folder."""
    aliases: list[str]
    """Other names of what is readable or writable, by way of a symbolic link in a hidden folder."""
    hosts: list[str]
    services: list[int]


def reach_of(job: Job, sandbox: Sandbox, needed: Iterable[str] = ()) -> Reach:
    """Return what the job's commands may reach. `needed` is what the harness itself reads inside its sandbox."""
    named = [*sandbox.readable, *job.readable, *needed, "/etc/resolv.conf"]
    writable = _existing([*sandbox.writable, *_system_temporary_folders()])
    own = [os.path.realpath(job.cwd), *writable]
    readable = [path for path in _existing(named) if path not in own]
    hidden = [path for path in _existing(sandbox.hidden) if path not in (*own, *readable)]
    shown = [*own, *readable]
    aliases = [alias for path in (job.cwd, *named, *sandbox.writable) for alias in _spellings(path)]
    hosts, ports = _split_off_loopback(sandbox.hosts)
    services = list(dict.fromkeys([*sandbox.services, *ports]))
    if sandbox.network:
        hosts = [ANY_HOST]
    if not job.declares("Bash"):
        hosts = []
        services = []
    return Reach(
        hidden=[path for path in hidden if not is_covered(path, hidden, shown)],
        readable=[path for path in readable if not is_covered(path, readable, [*hidden, *own])],
        writable=writable,
        aliases=[alias for alias in dict.fromkeys(aliases) if is_covered(alias, hidden, shown)],
        hosts=hosts,
        services=services,
    )


def hidden_piecemeal(job: Job, reach: Reach) -> list[str]:
    """Return patterns for what is hidden, less the folders on the way to what is shown. This is for macOS.

    There a hidden folder cannot be passed through by git or Node, which look at each folder above their own, or by
    Bun, which lists them. So all else in such a folder is hidden by name. A link is left, as its target decides.
    """
    shown = [os.path.realpath(job.cwd), *reach.readable, *reach.writable]
    patterns = []
    for path in (piece for folder in reach.hidden for piece in _pieces(folder, shown)):
        pattern = re.sub(r"[][*?{}\\]", "?", path)  # both harnesses would read these as a pattern's own
        patterns.append(pattern)
        if pattern != path:
            patterns.append(f"{pattern}/**")
    return patterns


def _pieces(path: str, shown: list[str]) -> list[str]:
    if path in shown or os.path.islink(path):
        return []
    if not any(is_within(each, [path]) for each in shown):
        return [path]
    try:
        names = sorted(os.listdir(path))
    except OSError:
        return [path]
    return [piece for name in names for piece in _pieces(os.path.join(path, name), shown)]


def is_within(path: str, folders: Iterable[str]) -> bool:
    """Return whether the path is one of the folders, or inside one."""
    return any(f"{path}/".startswith(f"{folder.rstrip('/')}/") for folder in folders)


def is_covered(path: str, same: list[str], others: list[str]) -> bool:
    """Return whether the nearest named folder above the path is one of `same`."""
    above = [folder for folder in (*same, *others) if folder != path and is_within(path, [folder])]
    return bool(above) and max(above, key=len) in same


def _existing(paths: Iterable[str]) -> list[str]:
    real = (os.path.realpath(os.path.expanduser(path)) for path in paths)
    return [path for path in dict.fromkeys(real) if os.path.exists(path)]


def _spellings(path: str) -> list[str]:
    """Return how the path is spelled before each link on its way is followed, from the first link to the last."""
    whole = Path(path).expanduser()
    if not os.path.exists(whole):  # which also rules out a loop of links
        return []
    for step in (*reversed(whole.parents), whole):
        if step.is_symlink():
            followed = step.parent / step.readlink() / whole.relative_to(step)
            return [os.path.normpath(whole), *_spellings(str(followed))]
    return []


def _system_temporary_folders() -> list[str]:
    """Return the folder under /var/folders that `mktemp` and `xcrun` use on macOS, whatever TMPDIR says."""
    if sys.platform != "darwin":
        return []
    folder = os.confstr(_DARWIN_USER_TEMP_DIR)
    if not folder:
        return []
    return [folder]


def _split_off_loopback(hosts: Iterable[str]) -> tuple[list[str], list[int]]:
    """Return the other hosts, and the ports of the registries on this machine, which no client asks a proxy for."""
    others = []
    ports = []
    for host in hosts:
        name, _, port = host.rpartition(":")
        if name in _LOOPBACK and port.isdigit():
            ports.append(int(port))
        elif host not in _LOOPBACK:
            others.append(host)
    return others, ports
