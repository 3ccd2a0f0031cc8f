"""What setup would change, as a person reads it before agreeing."""

import difflib
from collections.abc import Iterable, Iterator
from pathlib import Path

from jarvis.install.plan import Change
from jarvis.install.setup import Setup


def places(planned: Setup) -> Iterator[tuple[str, str]]:
    """Yield each file that would be written, and what for."""
    yield short(planned.home.hook), "the script that the hooks run"
    for change in planned.changes:
        if change.before != change.after or any(patch.completed_by_activation for patch in change.patches):
            purpose = "; ".join(patch.summary for patch in change.patches)
            is_deleted = change.after is None and change.before is not None
            if is_deleted or not purpose:
                purpose = "takes out what is no longer needed"
            yield short(change.path), purpose


def diff_lines(changes: Iterable[Change]) -> Iterator[str]:
    """Yield a unified diff of the changes to the user's own files."""
    for change in changes:
        if not change.is_ours:
            before = (change.before or "").splitlines()
            after = (change.after or "").splitlines()
            for line in difflib.unified_diff(before, after, str(change.path), str(change.path), n=1, lineterm=""):
                yield line.encode(errors="replace").decode()


def short(path: Path) -> str:
    """Return a path with the home folder written as `~`."""
    if path.is_relative_to(Path.home()):
        return f"~/{path.relative_to(Path.home())}"
    return str(path)
