"""Keeps a sandbox's stand-ins out of `git status` and `git add` while a run works in the user's own checkout."""

import contextlib
import re
from collections.abc import Iterable
from pathlib import Path

from jarvis.core.errors import JarvisError
from jarvis.core.files import read_text, write_text
from jarvis.core.git import root_of
from jarvis.core.locks import folder_lock
from jarvis.workspace.git import common_folder

_LINK = "exclude"


def add(cwd: str, paths: Iterable[Path], run_folder: Path) -> None:
    """List the paths in the repository's `info/exclude`. They go above the user's own lines, which take precedence."""
    root = root_of(cwd)
    if not root:
        return
    names = sorted(str(path.relative_to(root)) for path in paths)
    patterns = ["/" + re.sub(r"[\\*?\[ ]", r"\\\g<0>", name) for name in names if "\n" not in name]
    first, last = _marks(run_folder)
    with contextlib.suppress(OSError, JarvisError):
        file = Path(common_folder(root), "info", "exclude")
        file.parent.mkdir(exist_ok=True)
        (run_folder / _LINK).symlink_to(file)
        with folder_lock(file.parent):
            block = first + "".join(f"{pattern}\n" for pattern in patterns) + last
            write_text(file, block + (read_text(file) or ""), 0o644)


def remove(run_folder: Path) -> None:
    """Take out the lines that were added for this run, if any were."""
    first, last = _marks(run_folder)
    with contextlib.suppress(OSError, JarvisError):
        file = (run_folder / _LINK).readlink()
        with folder_lock(file.parent):
            before, _, rest = (read_text(file) or "").partition(first)
            _, found, after = rest.partition(last)
            if found:
                write_text(file, before + after)


def _marks(run_folder: Path) -> tuple[str, str]:
    return f"# Stand-ins of Jarvis's run {run_folder.name}, until it ends\n", f"# End of run {run_folder.name}\n"
