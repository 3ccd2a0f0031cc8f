"""What has really changed in a project since a baseline was saved. Touching a file, or undoing an edit, is no change.

It runs as a child, `python -m jarvis.runs.agents.baseline`, since a large project would swell the daemon.
"""

import contextlib
import os
import re
import sys
import zlib
from fnmatch import translate
from pathlib import Path

import msgspec

from jarvis.core.commands import run
from jarvis.core.errors import JarvisError

_HASHED_BYTES = 8 << 20
_SHOWN = 50
_NEVER = re.compile(r"(^|/)(\.git|node_modules|__pycache__|\.venv|\.jarvis/[\w-]+-logs)(/|$)")
_LOG = re.compile(r"(^|/)\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d-\d{3}Z[^/]*\.jsonl$")  # wherever the project keeps its logs

Stamp = tuple[int, int, int]
"""The size, the time of the last write, and a checksum."""


class Comparison(msgspec.Struct, frozen=True):
    project: str
    patterns: tuple[str, ...]
    baseline: str
    save: bool


class Difference(msgspec.Struct, frozen=True):
    count: int = 0
    files: tuple[str, ...] = ()
    """The first few."""


def compare(comparison: Comparison) -> Difference:
    """Return what has changed since the baseline. With no baseline yet, one is saved and nothing has. It blocks."""
    asked = msgspec.json.encode(comparison).decode()
    answer = run(sys.executable, "-P", "-m", __name__, stdin=asked, timeout=600)
    return msgspec.json.decode(answer, type=Difference)


def is_never_watched(relative_path: str) -> bool:
    return bool(_NEVER.search(relative_path) or _LOG.search(relative_path))


def _compare(comparison: Comparison) -> Difference:
    path = Path(comparison.baseline)
    before = None
    with contextlib.suppress(FileNotFoundError, ValueError):
        before = msgspec.msgpack.decode(path.read_bytes(), type=dict[bytes, Stamp])
    old = before or {}
    new = {}
    os.chdir(comparison.project)
    for name in map(os.fsencode, _files(comparison.patterns)):
        with contextlib.suppress(OSError):
            new[name] = _stamp(name, old.get(name))
    if comparison.save or before is None:
        path.parent.mkdir(exist_ok=True)
        path.with_suffix(".new").write_bytes(msgspec.msgpack.encode(new))
        path.with_suffix(".new").replace(path)
    if before is None:
        return Difference()
    changed = sorted(name for name in old.keys() | new.keys() if _content(old.get(name)) != _content(new.get(name)))
    return Difference(len(changed), tuple(name.decode(errors="replace") for name in changed[:_SHOWN]))


def _content(stamp: Stamp | None) -> tuple[int, int] | None:
    """Return the part of a stamp that touching the file leaves as it is."""
    if stamp is None:
        return None
    size, _, checksum = stamp
    return size, checksum


def _files(patterns: tuple[str, ...]) -> list[str]:
    try:
        names = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", timeout=300).split("\0")
    except JarvisError:  # it is no repository
        names = []
        for parent, folders, files in os.walk("."):
            folders[:] = [name for name in folders if not is_never_watched(name)]
            names += [f"{parent}/{name}"[2:] for name in files]
    shapes = (pattern.removeprefix("./").replace("**/", "*").rstrip("/") for pattern in patterns or ["*"])
    wanted = re.compile("|".join(translate(each) for shape in shapes for each in (shape, f"{shape}/*")))
    return [name for name in names if name and wanted.match(name) and not is_never_watched(name)]


def _stamp(name: bytes, known: Stamp | None) -> Stamp:
    stat = os.lstat(name)
    if known and known[:2] == (stat.st_size, stat.st_mtime_ns):
        return known
    if os.path.isdir(name):
        return stat.st_size, stat.st_mtime_ns, 0
    if stat.st_size > _HASHED_BYTES or os.path.islink(name) or not os.path.isfile(name):
        return stat.st_size, stat.st_mtime_ns, stat.st_mtime_ns
    with open(name, "rb") as file:
        return stat.st_size, stat.st_mtime_ns, zlib.crc32(file.read())


if __name__ == "__main__":
    os.nice(10)
    asked = msgspec.json.decode(sys.stdin.buffer.read(), type=Comparison)
    sys.stdout.buffer.write(msgspec.json.encode(_compare(asked)))
