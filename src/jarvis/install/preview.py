"""What setup would change, as a person reads it before agreeing."""

import difflib
from collections.abc import Iterable, Iterator
from pathlib import Path

from jarvis.install.plan import Change
from jarvis.install.setup import Setup


def places(planned: Setup) -> Iterator[tuple[str, str]]:
    """Each file that would be written, and what for."""
    yield short(planned.home.hook), "the script that the hooks run"
    for change in planned.changes:
        if change.before != change.after or any(patch.completed_by_activation for patch in change.patches):
            goes = change.after is None and change.before is not None
            purpose = "" if goes else "; ".join(patch.summary for patch in change.patches)
            yield short(change.path), purpose or "takes out what is no longer needed"


def diff_lines(changes: Iterable[Change]) -> Iterator[str]:
    """Of the user's own files."""
    for change in changes:
        if not change.is_ours:
            before, after = ((text or "").splitlines() for text in (change.before, change.after))
            for line in difflib.unified_diff(before, after, str(change.path), str(change.path), n=1, lineterm=""):
                yield line.encode(errors="replace").decode()


def short(path: Path) -> str:
    return f"~/{path.relative_to(Path.home())}" if path.is_relative_to(Path.home()) else str(path)
