"""Submodules in a worktree: plain copies of the pinned commits, taken from the user's own checkout. It blocks.

A copy has no `.git`, which a worker could rewrite, and no address in `.gitmodules` is ever followed.
"""

import hashlib
import json
import os
import shutil
import tempfile
from pathlib import Path

from jarvis.core.commands import run
from jarvis.core.files import read_text, write_text
from jarvis.sessions.state import digest
from jarvis.workspace.git import environment, git, paths, succeeds


def pins(tree: str) -> dict[str, str]:
    """The commit of each, by its path."""
    return _links(paths(tree, "ls-files", "--stage"), commit_at=1)


def filled(tree: str) -> list[str]:
    """Git does not see what is put in them."""
    return [name for name in pins(tree) if os.path.isdir(f"{tree}/{name}") and os.listdir(f"{tree}/{name}")]


def fill(repository: str, tree: str) -> None:
    """One that the user's checkout does not have stays empty. A copy arrives whole, or not at all."""
    for name, commit in pins(tree).items():
        if _is_folder(tree, name) and not os.listdir(f"{tree}/{name}"):
            with tempfile.TemporaryDirectory(prefix=".copy-", dir=os.path.dirname(tree)) as scratch:
                (copy := Path(scratch, "copy")).mkdir()
                _copy(repository, name, commit, copy, f"{scratch}/index")
                files = {str(file.relative_to(copy)): _content(file) for file in copy.rglob("*")}
                write_text(_manifest(tree, name), json.dumps(files))
                copy.rename(f"{tree}/{name}")


def written(tree: str) -> list[str]:
    """What has been changed or added in them, ignored files apart. A clone that is made there is not looked into."""
    return [file for name in filled(tree) if not _is_clone(tree, name) for file in _written(tree, name)]


def empty(tree: str, *, force: bool = False) -> None:
    """Without `force`, only those that hold nobody's work."""
    for name in filled(tree):
        if _is_folder(tree, name) and (force or not (_is_clone(tree, name) or _written(tree, name))):
            shutil.rmtree(f"{tree}/{name}")
            os.mkdir(f"{tree}/{name}")


def _copy(repository: str, name: str, commit: str, folder: Path, index: str) -> None:
    """With an index of its own, so that the user's is left alone."""
    source = f"--git-dir={os.path.abspath(repository)}/{name}/.git"
    if not _is_folder(repository, name) or not succeeds(repository, source, "cat-file", "-e", commit):
        return
    variables = environment(core_splitIndex="false") | {"GIT_INDEX_FILE": index}
    for command in (("read-tree", commit), ("checkout-index", "--all")):
        run("git", source, "--work-tree=.", *command, cwd=folder, env=variables, timeout=600)
    for inner, pinned in _links(paths(f"{repository}/{name}", "ls-tree", "-r", commit), commit_at=2).items():
        _copy(repository, f"{name}/{inner}", pinned, folder / inner, index)


def _written(tree: str, name: str) -> list[str]:
    if not _is_folder(tree, name):
        return [name]
    copied: dict[str, str] = json.loads(read_text(manifest := _manifest(tree, name)) or "{}")
    with_no_index = environment() | {"GIT_INDEX_FILE": f"{manifest}.none"}
    command = ("git", "--literal-pathspecs", "ls-files", "-z", "--others", "--exclude-standard", "--", name)
    present = run(*command, cwd=tree, env=with_no_index, timeout=600).split("\0")[:-1]
    files = {*copied, *(file.removeprefix(f"{name}/") for file in present)}
    return sorted(
        f"{name}/{file}"
        for file in files
        if os.path.lexists(path := Path(tree, name, file)) and _content(path) != copied.get(file)
    )


def _manifest(tree: str, name: str) -> Path:
    """What was copied. It is in git's folder for this worktree, which no run can write, and goes with it."""
    return Path(git(tree, "rev-parse", "--absolute-git-dir"), f"jarvis-{digest(name)}.json")


def _content(path: Path) -> str:
    if path.is_symlink():
        return f"link to {os.readlink(path)}"
    if not path.is_file():
        return "no file"
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _links(entries: list[str], commit_at: int) -> dict[str, str]:
    return {entry.partition("\t")[2]: entry.split()[commit_at] for entry in entries if entry.startswith("160000")}


def _is_folder(root: str, name: str) -> bool:
    """With no link on the way, which could lead anywhere."""
    return os.path.isdir(f"{root}/{name}") and os.path.realpath(f"{root}/{name}") == f"{os.path.realpath(root)}/{name}"


def _is_clone(tree: str, name: str) -> bool:
    return os.path.lexists(f"{tree}/{name}/.git")
