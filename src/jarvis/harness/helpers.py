"""A run's folder for what its sandbox must see, such as scripts and sockets. The run's own folder is hidden from it."""

import os
import shutil
import tempfile
from pathlib import Path

_LINK = "helpers"


def folder_for(run_folder: str) -> Path:
    """Return a run's folder for helpers, made on first use. It is in /tmp, as a socket needs a short path."""
    link = Path(run_folder, _LINK)
    if not link.is_symlink():
        link.symlink_to(os.path.realpath(tempfile.mkdtemp(prefix="jv-", dir="/tmp")))
    return link.readlink()


def remove(run_folder: str) -> None:
    link = Path(run_folder, _LINK)
    if link.is_symlink():
        shutil.rmtree(link.readlink(), ignore_errors=True)
        link.unlink()
