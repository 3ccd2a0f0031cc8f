"""Running the user's commit hooks on a bench, in its sandbox."""

import asyncio
import os
import shlex
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from jarvis.core.files import read_text
from jarvis.workspace.benches import Bench
from jarvis.workspace.folders import is_inside
from jarvis.workspace.git import common_folder, git, paths, user_setting
from jarvis.workspace.workspace import Failure, Workspace

_MESSAGE_FILE = ".git/COMMIT_EDITMSG"
_HOOKS = {"pre-commit": "", "prepare-commit-msg": f"{_MESSAGE_FILE} message", "commit-msg": _MESSAGE_FILE}
_SETTINGS = (
    *(".pre-commit-config.y*ml", ".husky/**", "*lefthook*", ".lefthook/**", "*commitlint*", ".lintstagedrc*"),
    *("lint-staged.config.*", ".gitlint"),
)
_TURN_HOOKS_OFF = ("CI", "HUSKY", "LEFTHOOK", "SKIP_INSTALL_SIMPLE_GIT_HOOKS")
_LONGEST_MESSAGE_BYTES = 100_000


class Hooked(NamedTuple):
    failure: Failure | None
    message: str
    """A hook may add to it."""


def hooks_folder(repository: str) -> Path | None:
    """Return the folder of the user's hooks, if one of them runs at a commit. It blocks."""
    setting = user_setting(repository, "core.hooksPath", "path")
    folder = Path(repository, setting) if setting else Path(common_folder(repository), "hooks")
    return folder if _present(folder) else None


def scripts_in(hooks: Path) -> str:
    """Return the text of the hooks that run at a commit, to tell when one has changed."""
    return "\0".join(read_text(hooks / name) or "" for name in _present(hooks))


async def run_hooks(workspace: Workspace, bench: Bench, hooks: Path, base: str, message: str) -> Hooked:
    """Run the hooks as `git commit` would for what is checked out beyond `base`."""
    folder = await asyncio.to_thread(_install, bench, hooks, base)
    message_file = Path(bench.folder, _MESSAGE_FILE)
    message_file.write_text(message)

    # Hook managers fetch their tools on first use, and many hooks do nothing in CI.
    sandbox = workspace.set_up_sandbox()
    variables = {name: value for name, value in sandbox.variables.items() if name not in _TURN_HOOKS_OFF}
    variables |= {"GIT_INDEX_FILE": ".git/index", "GIT_EDITOR": ":"}
    sandbox = replace(sandbox, variables=variables, readable=(*sandbox.readable, *_outside(folder, bench)))
    for name in _present(folder):
        failure = await workspace.run(f"{shlex.quote(str(folder / name))} {_HOOKS[name]}", sandbox)
        if failure:
            return Hooked(failure._replace(command=f"{name} hook"), message)
    is_plain = message_file.resolve() == message_file and message_file.is_file()
    if is_plain and message_file.stat().st_size < _LONGEST_MESSAGE_BYTES:
        return Hooked(None, message_file.read_text(errors="replace"))
    return Hooked(None, message)


def _present(folder: Path) -> list[str]:
    return [name for name in _HOOKS if (folder / name).is_file() and os.access(folder / name, os.X_OK)]


def _outside(folder: Path, bench: Bench) -> list[str]:
    return [] if folder.is_relative_to(bench.folder) else [str(folder)]


def _install(bench: Bench, hooks: Path, base: str) -> Path:
    """Put the target's own hooks and their settings on the bench, and return their folder there."""
    repository = bench.repository
    in_git = hooks.is_relative_to(common_folder(repository))
    in_checkout = hooks.is_relative_to(repository) and not in_git
    patterns = list(_SETTINGS)
    folder = hooks
    if in_git:
        folder = Path(bench.folder, ".git/hooks")
    elif in_checkout:
        folder = Path(bench.folder, hooks.relative_to(repository))
        patterns.append(f"{hooks.relative_to(repository)}/**")

    changed = bench.paths("diff-index", "--name-only", base, "--", *(f":(glob){pattern}" for pattern in patterns))
    if changed:
        bench.restore(base, changed)
    bench.open_for_commands(base, "change")
    if folder != hooks:
        tracked = set(paths(repository, "ls-tree", "-r", "--name-only", base))
        for source in filter(Path.is_file, hooks.rglob("*")):
            name = str((folder / source.relative_to(hooks)).relative_to(bench.folder))
            if name not in tracked:
                _copy_hook(source, bench, name)
    git(bench.folder, "config", "core.hooksPath", str(folder))
    return folder


def _copy_hook(source: Path, bench: Bench, name: str) -> None:
    """Copy a hook that a hook manager wrote. It may name a program in the user's checkout, such as in `.venv`."""
    if not is_inside(Path(bench.folder), name):
        return
    text = (read_text(source) or "").replace(f"{bench.repository}/", f"{bench.folder}/")
    copy = Path(bench.folder, name)
    copy.parent.mkdir(parents=True, exist_ok=True)
    copy.unlink(missing_ok=True)
    copy.write_text(text, errors="surrogateescape")
    copy.chmod(source.stat().st_mode)
