"""What unattended work may reach: its own folder, its toolchains and the system, and nothing else of the user's."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from jarvis.core.files import write_text
from jarvis.core.sandbox import Sandbox
from jarvis.workspace.caches import cache_files, cache_variables

if TYPE_CHECKING:  # the daemon loads this module at its start, and toolchains only when it needs one
    from jarvis.workspace.toolchain import Toolchain

_SYSTEM = {
    *("bin", "sbin", "lib", "lib32", "lib64", "libx32", "usr", "etc", "opt", "dev", "proc", "sys"),
    *("nix", "gnu", "snap", "System", "Library", "Applications", "private"),
}
_PRIVATE_ON_MACOS = ("/private/tmp", "/private/var/tmp", "/private/var/folders", "/private/var/root")
_SYSTEM_ELSEWHERE = ("/home/linuxbrew", "/run/current-system", "/var/lib/snapd", "/etc/resolv.conf")
_SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin"
_LOCAL_REGISTRY = re.compile(r"(?:localhost|127\.0\.0\.1):(\d+)")


def confine(sandbox: Sandbox, cwd: str, *private: str) -> Sandbox:
    """Hide every folder that is not the system's, and these too. What the sandbox names as its own stays open."""
    top = [entry.path for entry in os.scandir("/") if entry.name not in _SYSTEM and entry.is_dir(follow_symlinks=False)]
    folders = [os.path.realpath(path) for path in (*top, *_PRIVATE_ON_MACOS, str(Path.home()), *private)]
    opened = {os.path.realpath(os.path.expanduser(path)) for path in (cwd, *sandbox.readable, *sandbox.writable)}
    hidden = [folder for folder in folders if folder not in opened and os.path.exists(folder)]
    system = [path for path in map(os.path.realpath, _SYSTEM_ELSEWHERE) if os.path.exists(path)]
    return replace(
        sandbox,
        hidden=tuple(dict.fromkeys((*hidden, *sandbox.hidden))),
        readable=(*sandbox.readable, *(path for path in system if path.split("/")[1] not in _SYSTEM)),
        variables={"PATH": _SYSTEM_PATH} | sandbox.variables,
    )


def with_toolchain(sandbox: Sandbox, toolchain: "Toolchain", cache: Path, bins: Iterable[str] = ()) -> Sandbox:
    """Open a toolchain and a package cache. `bins` come first in PATH."""
    cache.mkdir(parents=True, exist_ok=True)
    variables = toolchain.variables | cache_variables(cache)
    variables["PATH"] = os.pathsep.join((*bins, *toolchain.path))
    files = sandbox.files | cache_files(cache)
    for name, text in toolchain.files.items():
        if name.startswith(".cargo/"):
            _write_inside(cache, name.removeprefix("."), text)
        else:
            files[name] = text
    sandbox = replace(
        sandbox,
        readable=(*sandbox.readable, *toolchain.readable),
        writable=(*sandbox.writable, str(cache)),
        variables=variables | sandbox.variables,
        files=files,
    )
    return with_hosts(sandbox, toolchain.hosts)


def with_hosts(sandbox: Sandbox, hosts: Iterable[str]) -> Sandbox:
    """Open package registries. One on this machine's own loopback is reached as a service, with no proxy."""
    remote = list(sandbox.hosts)
    services = list(sandbox.services)
    for host in hosts:
        local = _LOCAL_REGISTRY.fullmatch(host)
        if local:
            services.append(int(local[1]))
        else:
            remote.append(host)
    return replace(sandbox, hosts=tuple(dict.fromkeys(remote)), services=tuple(dict.fromkeys(services)))


def with_scratch(sandbox: Sandbox, scratch: Path) -> Sandbox:
    """Give the sandbox a home folder and a temporary folder inside `scratch`, which the caller deletes."""
    scratch = scratch.resolve()
    home = scratch / "home"
    temporary = scratch / "t"  # short, as sockets live there
    for folder in (home, temporary):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    for name, text in sandbox.files.items():
        _write_inside(home, name, text)

    # Java takes neither folder from the usual variables.
    java = f'-Duser.home="{home}" -Djava.io.tmpdir="{temporary}" {sandbox.variables.get("JAVA_TOOL_OPTIONS", "")}'
    variables = {
        "HOME": str(home),
        "TMPDIR": str(temporary),
        "TMPPREFIX": f"{temporary}/zsh",
        "JAVA_TOOL_OPTIONS": java.strip(),
    }
    return replace(sandbox, writable=(*sandbox.writable, str(scratch)), variables=sandbox.variables | variables)


def _write_inside(folder: Path, name: str, text: str) -> None:
    """Write a file, unless a sandboxed command has put a link in its way."""
    path = folder / name
    if path.resolve() == folder.resolve() / name:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_text(path, text)
