"""Making, measuring and removing the worktree of a session's workspace. Everything here blocks."""

import contextlib
import os
import shutil
import tempfile
from pathlib import Path

from msgspec.structs import replace

from jarvis.core.commands import run, run_bytes
from jarvis.core.errors import InvalidError, JarvisError
from jarvis.core.home import Home
from jarvis.core.locks import locked
from jarvis.core.settings import Settings
from jarvis.fleet.tickets.model import Rules
from jarvis.fleet.tickets.survey import Survey
from jarvis.review.subjects import NamedWorkspace
from jarvis.runs.bounds import sandbox_for
from jarvis.workspace import changes, submodules
from jarvis.workspace.generated import is_compiled, tool_made_part
from jarvis.workspace.git import commit_of, contains, environment, git, is_branch, succeeds
from jarvis.workspace.project import Project
from jarvis.workspace.workspace import Workspace
from jarvis.workspace.worktrees import add_worktree, remove_worktree

_BUILD_FOLDERS = ("build", "dist", "target", "venv")


def needs_preparing(named: NamedWorkspace) -> bool:
    """Return whether the worktree is missing, or making it was cut off before any agent had worked there."""
    return not os.path.exists(f"{named.folder}/.git") or changes.record_of(named.folder).is_setting_up


def check_out(home: Home, settings: Settings, named: NamedWorkspace, found: Survey) -> Workspace:
    """Make the branch if it is missing, and the worktree. Return the workspace, which is yet to be installed."""
    if not is_branch(named.repository, named.branch):
        git(named.repository, "branch", "--no-track", named.branch, f"refs/heads/{named.target}")
    Path(named.folder).parent.mkdir(parents=True, exist_ok=True)
    add_worktree(home, named.repository, named.folder, named.branch)
    submodules.fill(named.repository, named.folder)
    changes.end_set_up(named.folder)

    rules = found.rules
    recipe = found.recipe
    if not found.trusted:  # as for a ticket, it then gets nothing of the user's
        rules = Rules()
        recipe = replace(recipe, copied=(), hosts=tuple(host for host in recipe.hosts if ":" not in host))
    project = Project(
        repository=named.repository,
        recipe=recipe,
        trusted=found.trusted,
        setup=rules.setup,
        services=rules.services,
        registries=rules.registries,
    )
    return Workspace(
        home,
        project,
        named.folder,
        f"refs/heads/{named.branch}",
        role="workers",
        bounds=sandbox_for(named.folder, home, settings.runs, *settings.runs.may_read),
        port=named.port,
        timeout_seconds=settings.fleet.check_timeout_seconds,
    )


def is_merged(named: NamedWorkspace) -> bool:
    """Return whether the target has all that the branch has, also if that landed as another commit."""
    tip = commit_of(named.repository, f"refs/heads/{named.branch}")
    if not tip:
        return True
    for target in (f"refs/heads/{named.target}", f"refs/remotes/origin/{named.target}"):
        if contains(named.repository, target, tip):
            return True
        with contextlib.suppress(JarvisError):
            own = git(named.repository, "diff", "--name-only", "--no-renames", "-z", f"{target}...{tip}", "--")
            differing = git(named.repository, "diff", "--name-only", "--no-renames", "-z", target, tip, "--")
            if own and not set(own.split("\0")[:-1]) & set(differing.split("\0")):
                return True
    return False


def size_of(folder: str) -> int | None:
    """Return the bytes that a folder takes on disk, or None if that cannot be found in time."""
    try:
        return int(run("du", "-sk", folder, timeout=20).split()[0]) * 1024
    except JarvisError:
        return None


def hidden_edits(folder: str) -> list[str]:
    """Return the changed files that git was told to skip, or to assume unchanged."""
    edited = []
    for line in _listed(folder, "ls-files", "-v", "--stage"):
        description, _, name = line.partition("\t")
        tag, _, blob, _ = description.split()
        is_hidden = tag == "S" or tag.islower()
        if is_hidden and os.path.isfile(f"{folder}/{name}") and git(folder, "hash-object", "--", name) != blob:
            edited.append(name)
    return edited


def remove_checkout(home: Home, named: NamedWorkspace) -> str | None:
    """Remove a worktree whose work is committed. Return the folder to which its ignored files were moved, if any.

    Those that the install or a tool made are deleted, but any other may be somebody's work.
    """
    folder = named.folder
    if not os.path.exists(folder):
        with locked(home, "worktrees.lock"):
            succeeds(named.repository, "worktree", "remove", "--force", folder)
        return None
    made = changes.record_of(folder).ignored
    how = ("--porcelain", "--no-renames", "--ignore-submodules", "--untracked-files=all", "--ignored=matching")
    entries = [line[3:].rstrip("/") for line in _listed(folder, "status", *how) if line.startswith("!! ")]
    own = [entry for entry in entries if _may_be_work(folder, entry, made)]
    kept = None
    if own:
        kept = tempfile.mkdtemp(dir=os.path.dirname(folder), prefix=f"{named.name}.ignored-")
        for entry in own:
            Path(kept, entry).parent.mkdir(parents=True, exist_ok=True)
            os.rename(f"{folder}/{entry}", f"{kept}/{entry}")
    if remove_worktree(home, named.repository, folder):
        return kept
    if kept:
        for entry in own:
            os.rename(f"{kept}/{entry}", f"{folder}/{entry}")
        shutil.rmtree(kept)
    raise InvalidError(f"{folder} is locked, or holds work that cannot be committed. It was left as it is.")


def _listed(folder: str, command: str, *arguments: str) -> list[str]:
    """Return what a git command lists, with names that can be opened even if they are not in UTF-8."""
    output = run_bytes("git", command, "-z", *arguments, cwd=folder, env=environment(), timeout=600)
    return os.fsdecode(output).split("\0")[:-1]


def _may_be_work(folder: str, entry: str, made: tuple[str, ...]) -> bool:
    """Return whether an ignored file or folder is neither a tool's nor as the install left it."""
    if tool_made_part(entry):
        return False
    if entry not in made:
        return not is_compiled(entry) or entry.endswith((".test", ".map"))  # such as .env.test
    path = Path(folder, entry)
    if path.name in _BUILD_FOLDERS:
        return False
    since = changes.set_up_at(folder)
    return any(each.lstat().st_mtime > since for each in (path, *path.rglob("*")))
