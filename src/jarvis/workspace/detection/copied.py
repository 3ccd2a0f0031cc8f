"""The ignored files of the owner's checkout that a project lists for its worktrees."""

import os
import re
from pathlib import Path

from jarvis.core.errors import JarvisError
from jarvis.workspace import git
from jarvis.workspace.detection.parts import Repository
from jarvis.workspace.detection.tree import join
from jarvis.workspace.detection.worktree_config import ROOT_VARIABLES
from jarvis.workspace.documents import plain

_DEPENDENCY_FOLDERS = (
    *("node_modules", ".venv", "venv", ".tox", ".nox", "__pycache__", "site-packages", "target", "vendor", "Pods"),
    *(".yarn/cache", ".pnpm-store", ".gradle", ".next", ".turbo", ".mypy_cache", ".pytest_cache", ".ruff_cache"),
)
_NAMED_IN_SCRIPT = re.compile(rf"""\$\{{?(?:{"|".join(ROOT_VARIABLES)})(?::?[-?][^}}]*)?\}}?"?/"?([\w.*/@+-]+)""")


def patterns_in_script(script: str) -> list[str]:
    """Return a pattern for each path that a script names under the root, as in `$CONDUCTOR_ROOT_PATH/.env`."""
    paths = [join("", path) for path in _NAMED_IN_SCRIPT.findall(script)]
    return [f"/{path}" for path in paths if path.strip("*")]


def copied_files(repository: Repository, patterns: list[str]) -> list[str]:
    """List the files that both match `patterns` and are ignored, apart from installed dependencies."""
    patterns = [plain(pattern).rstrip() for pattern in patterns if pattern.strip() and not pattern.startswith("#")]
    if not patterns:
        return []
    checkout = str(repository.checkout)
    listed = [f"--exclude={pattern}" for pattern in patterns]
    outside = [f":(exclude,glob)**/{name}/**" for name in _DEPENDENCY_FOLDERS]
    matching = git.paths(checkout, "ls-files", "--others", "--ignored", *listed, "--", ".", *outside)
    matching = [path for path in matching if not repository.tree.has(path) and _is_own(repository.checkout, path)]
    if not matching:
        return []
    try:
        ignored = git.git(checkout, "check-ignore", "-z", "--stdin", stdin="".join(f"./{path}\0" for path in matching))
    except JarvisError:  # It fails when none is ignored.
        return []
    return sorted(path.removeprefix("./") for path in ignored.split("\0") if path)


def _is_own(checkout: Path, path: str) -> bool:
    """Tell whether a path is a file, and is in no Python environment."""
    if not os.path.isfile(checkout / path):
        return False
    folders = [checkout / folder for folder in Path(path).parents[:-1]]
    return not any(os.path.exists(folder / mark) for folder in folders for mark in ("pyvenv.cfg", "conda-meta"))
