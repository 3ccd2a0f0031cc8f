"""Jarvis's own OS sandbox, for commands that execute an agent's code: bubblewrap, or Seatbelt on macOS."""

import contextlib
import json
import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from jarvis.core.commands import run
from jarvis.core.errors import JarvisError
from jarvis.core.sandbox import Sandbox

MISSING = "There is no OS sandbox here. On Linux, install bubblewrap."

_SOCKET_FOLDERS = ("/tmp", "/var/tmp", "/run")
_MAC_TEMPORARY = r"^/private/var/folders/[^/]+/[^/]+/T/"
_RANDOM_SUFFIX = "[A-Za-z0-9]" * 8


def is_available() -> bool:
    if sys.platform == "darwin":
        return bool(shutil.which("sandbox-exec"))
    with contextlib.suppress(JarvisError):
        return not run("bwrap", "--ro-bind", "/", "/", "--unshare-net", "--unshare-pid", "--proc", "/proc", "true")
    return False


def confined(command: str, cwd: str, scratch: str, sandbox: Sandbox) -> list[str]:
    """Return the arguments that run a shell command in the sandbox, with `scratch` as its temporary folder."""
    variables = [f"TMPDIR={scratch}", f"TMPPREFIX={scratch}/zsh", f"XDG_CACHE_HOME={scratch}"]
    return [*wrapper(sandbox, cwd, scratch), "/usr/bin/env", *variables, "/bin/sh", "-c", command]


def wrapper(sandbox: Sandbox, *writable: str) -> list[str]:
    """Return the arguments to put before a program, so that it runs in the sandbox and may write these folders."""
    folders = _existing((*writable, *sandbox.writable))
    if sys.platform == "darwin":
        return seatbelt(sandbox, folders)
    return _bubblewrap(sandbox, folders)


def _bubblewrap(sandbox: Sandbox, writable: list[str]) -> list[str]:
    # A socket can be used on a read-only mount too, so the folders that hold them are replaced.
    mounts = {path: ["--tmpfs", path] for path in _existing(_SOCKET_FOLDERS)}
    readable = list(sandbox.readable)
    if not sandbox.variables:
        readable += _inherited_programs()
    for path in _existing(readable):
        mounts[path] = ["--ro-bind", path, path]
    for path in (*writable, *_existing(sandbox.pinned)):
        mounts[path] = ["--bind", path, path]
    for path in _existing(sandbox.hidden):
        if os.path.isdir(path):
            mounts[path] = ["--tmpfs", path]
        else:
            mounts[path] = ["--ro-bind", "/dev/null", path]
    for link in _links_on_the_way((*sandbox.readable, *sandbox.writable)):
        around = next((mounts[str(folder)] for folder in link.parents if str(folder) in mounts), [])
        if "--tmpfs" in around:
            mounts[str(link)] = ["--symlink", os.path.realpath(link), str(link)]

    arguments = ["bwrap", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--cap-drop", "ALL"]
    arguments += ["--unshare-pid", "--unshare-ipc", "--new-session", "--die-with-parent"]
    if not sandbox.network:
        arguments.append("--unshare-net")
    for path in sorted(mounts, key=len):  # a folder before those inside it
        arguments += mounts[path]
    for path in _existing(sandbox.sealed):
        arguments += ["--remount-ro", path]
    return arguments


def _inherited_programs() -> list[str]:
    """Return what a command with this process's own PATH and HOME needs from the folders that are replaced."""
    needed = _existing([*os.get_exec_path(), sys.prefix, os.path.expanduser("~"), "/run/systemd/resolve"])
    return [path for path in needed if path.startswith(tuple(f"{folder}/" for folder in _SOCKET_FOLDERS))]


def _links_on_the_way(paths: Iterable[str]) -> Iterator[Path]:
    """Find the links that lead to these paths. Each would go with the folder that is replaced around it."""
    for path in (Path(os.path.expanduser(path)) for path in paths):
        for step in (path, *path.parents):
            if os.path.islink(step):
                yield step.parent.resolve() / step.name


def seatbelt(sandbox: Sandbox, writable: list[str]) -> list[str]:
    """Return the arguments for macOS's `sandbox-exec`. The first writable folder is the one it works in."""
    profile = [
        "(version 1) (allow default) (deny appleevent-send) (deny lsopen)",
        *_file_rules(sandbox, writable),
        *_network_rules(sandbox, writable),
    ]
    return ["sandbox-exec", "-p", "\n".join(profile)]


def _file_rules(sandbox: Sandbox, writable: list[str]) -> list[str]:
    """Return Seatbelt's rules for files. The last rule that fits wins, so a folder comes before those inside it.

    That holds only among rules for one operation: `file-read*` would not lift a ban on `file-read-data`.
    """
    by_path = dict.fromkeys(_existing(sandbox.readable), "(allow file-read-data {0}) (deny file-write* {0})")
    by_path |= dict.fromkeys(["/dev", *writable], "(allow file-read-data file-write* {0})")
    by_path |= dict.fromkeys(_existing(sandbox.hidden), "(deny file-read-data file-write* {0})")
    rules = ["(deny file-write*)"]
    rules += [by_path[path].format(f"(subpath {_quoted(path)})") for path in sorted(by_path, key=len)]
    rules += [f"(deny file-write-unlink (literal {_quoted(path)}))" for path in sandbox.pinned]

    # Bun exits if it cannot list the folders above its own. The files in them stay hidden.
    if sandbox.variables:
        rules += [f"(allow file-read-data (literal {_quoted(str(path))}))" for path in Path(writable[0]).parents]

    # Apple's mktemp and xcrun ignore TMPDIR. The folder cannot be listed, so others' random names stay unknown.
    for name in (rf"[^/.]+\.{_RANDOM_SUFFIX}", "xcrun_db"):
        rules.append(f'(allow file-read-data file-write* (regex #"{_MAC_TEMPORARY}{name}"))')
    return rules


def _network_rules(sandbox: Sandbox, writable: list[str]) -> list[str]:
    rules = ["(deny network-outbound)"]
    if sandbox.network:
        rules.append('(allow network-outbound (remote ip "*:*"))')
        rules.append('(allow network-outbound (literal "/private/var/run/mDNSResponder"))')
    else:
        rules.append('(allow network-outbound (remote ip "localhost:*"))')
    rules += [f"(allow network-outbound (remote unix-socket (subpath {_quoted(path)})))" for path in writable]

    # Native TLS needs the security server. It also serves the Keychain, whose files are in the home folder.
    uses_tls = sandbox.network or sandbox.hosts
    if not uses_tls or os.path.realpath(Path.home()) not in _existing(sandbox.hidden):
        rules.append('(deny mach-lookup (global-name "com.apple.SecurityServer"))')
    return rules


def _quoted(path: str) -> str:
    return json.dumps(path, ensure_ascii=False)


def _existing(paths: Iterable[str]) -> list[str]:
    real_paths = (os.path.realpath(os.path.expanduser(path)) for path in paths)
    return [path for path in real_paths if os.path.exists(path)]
