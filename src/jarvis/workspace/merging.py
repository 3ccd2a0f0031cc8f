"""Merging by a base that the caller names, so that a change never brings along the commits it started from.

It blocks.
"""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from jarvis.core.errors import JarvisError
from jarvis.workspace.folders import is_inside
from jarvis.workspace.git import git_with, paths

CHANGE_LABEL = "this change"
TARGET_LABEL = "the target"


class Merged(NamedTuple):
    tree: str
    """Where there are conflicts, it has their markers."""
    conflicts: list[str]


def merge_into(
    folder: str, *, base: str, change: str, target: str, checked_out: str, variables: Mapping[str, str] = {}
) -> Merged:
    """Merge what `change` and `target` have each done since `base`, in a folder that has one of them checked out."""
    labels = {f"GITHEAD_{change}": CHANGE_LABEL, f"GITHEAD_{target}": TARGET_LABEL}

    def run(*arguments: str, stdin: str = "") -> str:
        return git_with({**variables, **labels}, folder, *arguments, stdin=stdin, core_sparseCheckout="false")

    # A file whose line endings were committed against its attributes looks modified at once, and would stop a merge.
    for name in run("diff", "-z", "--name-only").split("\0")[:-1]:
        if is_inside(Path(folder), name) and os.path.isfile(f"{folder}/{name}"):
            os.unlink(f"{folder}/{name}")

    other = target if checked_out == change else change
    conflicts: list[str] = []
    try:
        run("merge-recursive", base, "--", checked_out, other)
    except JarvisError:
        unmerged = run("ls-files", "-z", "--unmerged").split("\0")[:-1]
        conflicts = sorted({entry.partition("\t")[2] for entry in unmerged})
        if not conflicts:
            raise
        run("update-index", "--add", "--remove", "-z", "--stdin", stdin="\0".join(conflicts))
    missing = run("ls-files", "-z", "--deleted")
    if missing:
        run("checkout-index", "--index", "-z", "--stdin", stdin=missing)
    return Merged(run("write-tree"), conflicts)


def marked_files(cwd: str, base: str, commit: str, among: Iterable[str] = ()) -> list[str]:
    """Return the files in which a commit still has the conflict markers of `merge_into`."""
    marker = f"^(<<<<<<<|>>>>>>>) ({CHANGE_LABEL}|{TARGET_LABEL})"
    pathspecs = (f":(literal){name}" for name in among)
    return paths(cwd, "diff", "--name-only", "--no-textconv", f"-G{marker}", base, commit, "--", *pathspecs)
