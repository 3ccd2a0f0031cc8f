"""Replacing a file so that no reader sees half of it, and a full disk loses nothing."""

import errno
import os
import stat
import tempfile
from pathlib import Path

from jarvis.core import reading
from jarvis.core.errors import JarvisError


def read_bytes(path: Path) -> bytes:
    """Return a file's content, without the risk of freezing the daemon. A link to /dev/null is an empty file."""
    try:
        return reading.read_bytes(path)
    except OSError as error:
        if error.errno == errno.EINVAL and os.path.realpath(path) == os.devnull:
            return b""
        raise


def read_text(path: Path) -> str | None:
    """Return a file's text, or None if it is missing. Writing the text back gives the very same bytes."""
    try:
        return read_bytes(path).decode(errors="surrogateescape")
    except FileNotFoundError:
        return None


def write_text(path: Path, text: str, mode: int = 0o600) -> None:
    """Replace a file's content. An existing file keeps its links, owner and mode; `mode` is for a new one."""
    target = path.resolve()
    data = text.encode(errors="surrogateescape")
    try:
        old = target.stat() if target.exists() else None
        if path.exists() and not path.is_file():  # a device or a pipe must stay what it is
            path.write_bytes(data)
        elif old and (old.st_nlink > 1 or target.is_mount() or not os.access(target.parent, os.W_OK)):
            _overwrite(target, data)
        else:
            _replace(target, data, old, mode)
    except OSError as error:
        raise JarvisError(f"Cannot write {path}: {error.strerror}.") from error


def is_read_only(path: Path) -> bool:
    """Return whether a file, or the folder in which it would be made, is read-only.

    The mode counts for root too, since it is the user's wish.
    """
    target = path.resolve()
    nearest = next(place for place in (target, *target.parents) if place.exists())
    return not (os.access(nearest, os.W_OK) and nearest.stat().st_mode & 0o222)


def _replace(target: Path, data: bytes, old: os.stat_result | None, mode: int) -> None:
    descriptor, draft = tempfile.mkstemp(dir=target.parent, prefix=f".{target.name}.")
    try:
        with open(descriptor, "wb") as file:
            file.write(data)
            file.flush()
            new = os.fstat(descriptor)
            if old and (old.st_uid, old.st_gid) != (new.st_uid, new.st_gid):
                os.fchown(descriptor, old.st_uid, old.st_gid)
            os.fchmod(descriptor, stat.S_IMODE(old.st_mode) if old else mode)
            os.fsync(descriptor)
        os.replace(draft, target)
    finally:
        Path(draft).unlink(missing_ok=True)


def _overwrite(target: Path, data: bytes) -> None:
    """Write over a file that cannot be swapped. It grows first, so a full disk shows before any old byte changes."""
    with target.open("r+b", buffering=0) as file:
        size = file.seek(0, os.SEEK_END)
        try:
            while (missing := len(data) - file.tell()) > 0:
                file.write(b" " * missing)
            os.fsync(file.fileno())
        except OSError:
            file.truncate(size)
            raise
        file.seek(0)
        while file.tell() < len(data):
            file.write(data[file.tell() :])
        file.truncate()
        os.fsync(file.fileno())
