"""The OS sandbox for commands that execute an agent's code, such as a check: bubblewrap, or Seatbelt on macOS.

A command can write only its folder and a temporary one, and cannot see secrets, agents' logins or Jarvis's home.
"""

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


def is_available() -> bool:
    if sys.platform == "darwin":
        return bool(shutil.which("sandbox-exec"))
    with contextlib.suppress(JarvisError):
        return not run("bwrap", "--ro-bind", "/", "/", "--unshare-net", "--unshare-pid", "--proc", "/proc", "true")
    return False


def confined(command: str, cwd: str, scratch: str, sandbox: Sandbox) -> list[str]:
    """The arguments that run a shell command inside. `scratch` becomes its temporary folder and its cache."""
    shell = ["/usr/bin/env", f"TMPDIR={scratch}", f"XDG_CACHE_HOME={scratch}", "/bin/sh", "-c", command]
    writable = _existing((cwd, scratch, *sandbox.writable))
    wrapper = seatbelt(sandbox, writable) if sys.platform == "darwin" else _bubblewrap(sandbox, writable)
    return [*wrapper, *shell]


def _bubblewrap(sandbox: Sandbox, writable: list[str]) -> list[str]:
    """A socket can be used on a read-only mount too, so the folders that hold them are replaced."""
    programs = [*os.get_exec_path(), sys.prefix, os.path.expanduser("~"), "/run/systemd/resolve"]
    covered = [path for path in _existing(programs) if path.startswith(tuple(f"{each}/" for each in _SOCKET_FOLDERS))]
    mounts = {path: ["--tmpfs", path] for path in _existing(_SOCKET_FOLDERS)}
    mounts |= {path: ["--ro-bind", path, path] for path in (*covered, *_existing(sandbox.readable))}
    mounts |= {path: ["--bind", path, path] for path in (*writable, *_existing(sandbox.pinned))}
    for path in _existing(sandbox.hidden):
        mounts[path] = ["--tmpfs", path] if os.path.isdir(path) else ["--ro-bind", "/dev/null", path]
    for link in _links_on_the_way((*sandbox.readable, *sandbox.writable)):
        around = next((mounts[str(folder)] for folder in link.parents if str(folder) in mounts), [])
        if "--tmpfs" in around:
            mounts[str(link)] = ["--symlink", os.path.realpath(link), str(link)]
    return [
        *("bwrap", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--cap-drop", "ALL"),
        *("--unshare-pid", "--unshare-ipc", "--new-session", "--die-with-parent"),
        *([] if sandbox.network else ["--unshare-net"]),
        *(word for path in sorted(mounts, key=len) for word in mounts[path]),  # a folder before those inside it
        *(word for path in _existing(sandbox.sealed) for word in ("--remount-ro", path)),
    ]


def _links_on_the_way(paths: Iterable[str]) -> Iterator[Path]:
    """A path is shown at its real place, and a link to it would go with the folder that is replaced around it."""
    for path in (Path(os.path.expanduser(path)) for path in paths):
        steps = (step for step in (path, *path.parents) if os.path.islink(step))
        yield from (step.parent.resolve() / step.name for step in steps)


def seatbelt(sandbox: Sandbox, writable: list[str]) -> list[str]:
    """The last rule that fits wins, so a folder comes before those inside it.

    That holds only among rules for one operation: `file-read*` would not lift a ban on `file-read-data`.
    """
    rules = dict.fromkeys(_existing(sandbox.readable), "(allow file-read-data {0}) (deny file-write* {0})")
    rules |= dict.fromkeys(["/dev", *writable], "(allow file-read-data file-write* {0})")
    rules |= dict.fromkeys(_existing(sandbox.hidden), "(deny file-read-data file-write* {0})")
    remote = "*:*" if sandbox.network else "localhost:*"
    profile = [
        "(version 1) (allow default) (deny file-write*) (deny appleevent-send) (deny lsopen) (deny network-outbound)",
        '(deny mach-lookup (global-name "com.apple.SecurityServer"))',
        f'(allow network-outbound (remote ip "{remote}"))',
        *['(allow network-outbound (literal "/private/var/run/mDNSResponder"))'] * sandbox.network,
        *(rules[path].format(f"(subpath {json.dumps(path, ensure_ascii=False)})") for path in sorted(rules, key=len)),
        *(f"(deny file-write-unlink (literal {json.dumps(path, ensure_ascii=False)}))" for path in sandbox.pinned),
    ]
    return ["sandbox-exec", "-p", "\n".join(profile)]


def _existing(paths: Iterable[str]) -> list[str]:
    return [path for path in (os.path.realpath(os.path.expanduser(path)) for path in paths) if os.path.exists(path)]
