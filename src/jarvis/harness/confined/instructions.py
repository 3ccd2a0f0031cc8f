"""Finds the instruction files that an agent loads unasked when it uses a path. Each could be a link to its login."""

import glob
import os
import re
from collections.abc import Iterable
from pathlib import Path

from jarvis.harness import guidance
from jarvis.harness.confined.permissions import Call, is_declared
from jarvis.harness.runner import Job

_IMPORT = re.compile(r"(?<!\S)@(\S+)")


def leading_out(job: Job, paths: Iterable[str], names: Iterable[str]) -> str | None:
    """Return a file of these patterns, at or above one of the paths, that is or imports something unreadable."""
    root = guidance.project_folders(job)[0]
    starts = [
        Path(spell(os.path.join(job.cwd, path))) for path in paths for spell in (os.path.normpath, os.path.realpath)
    ]
    folders = {folder for start in starts for folder in (start, *start.parents) if folder.is_relative_to(root)}
    ahead = [file for folder in folders for name in names for file in _matching(folder, name)]
    seen = set()
    while ahead:
        file = ahead.pop()
        if file in seen or not file.is_relative_to(root) or not os.path.lexists(file):
            continue
        seen.add(file)
        if not is_declared(Call("read", [str(file)]), job):
            return str(file)
        if os.path.isfile(file):
            ahead += [Path(os.path.normpath(file.parent / name)) for name in _IMPORT.findall(guidance.text_of(file))]
    return None


def _matching(folder: Path, pattern: str) -> list[Path]:
    return [folder / name for name in glob.glob(pattern, root_dir=folder, recursive=True)]
