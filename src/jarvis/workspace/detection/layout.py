"""Finding the projects in a repository."""

import os
import posixpath
import re
from collections.abc import Callable, Container

from jarvis.workspace.detection import cargo, go, make, maven, node, python
from jarvis.workspace.detection.parts import Part, Repository
from jarvis.workspace.detection.tree import is_aside, is_within, join
from jarvis.workspace.toolchains.virtualenvs import virtualenv_of

_Detector = Callable[[Repository, str], Part | None]
_ECOSYSTEMS: tuple[tuple[tuple[str, ...], _Detector], ...] = (
    (python.MANIFESTS, python.detect),
    (node.MANIFESTS, node.detect),
    (cargo.MANIFESTS, cargo.detect),
    (go.MANIFESTS, go.detect),
    (maven.MANIFESTS, maven.detect),
)
_DEEPEST_SUBPROJECT = 3
_IN_TESTS = re.compile(r"(^|/)tests?(/|$)")
_MANIFESTS = [name for names, _ in _ECOSYSTEMS for name in names]
_LEFT_BY_NODE = ("node_modules", ".pnp.cjs")
_LEFT_BY_INSTALL = (*_LEFT_BY_NODE, ".venv", "venv")


def parts_of(repository: Repository) -> list[Part]:
    """Return the projects to install and test."""
    root = _parts_in(repository, "", [])
    below = _parts_below(repository, root)
    made = None
    if not any(part.check for part in root):
        made = make.detect(repository, "")
    if any(part.check for part in root + below):
        # A package.json that only brings a formatter is not worth an install that may fail.
        parts = [part for part in root + below if part.check or _is_installed(repository, part)]
        # The Makefile of a root with no code of its own only runs the others' tests again.
        if made and _has_c_outside(repository, below):
            parts.insert(0, made)
        _mark_dormant(repository, parts)
        return parts
    if made:
        return [*root, *below, made]
    if not root and not below:
        # Scripts with tests need no manifest.
        scripts = python.detect(repository, "")
        if scripts and scripts.check:
            return [scripts]
    return root or below


def _parts_below(repository: Repository, root: list[Part]) -> list[Part]:
    """Return the projects in subfolders.

    A project that has tests is taken to cover the folders inside it that are in its own language, unless the owner
    has installed one by itself.
    """
    below: list[Part] = []
    for folder in repository.tree.folders_with(*_MANIFESTS):
        if not folder or is_aside(folder) or _IN_TESTS.search(folder) or folder.count("/") >= _DEEPEST_SUBPROJECT:
            continue
        covered = set()
        if not any(os.path.exists(repository.checkout / folder / name) for name in _LEFT_BY_INSTALL):
            covered = {part.ecosystem for part in root + below if part.check and is_within(folder, part.folder)}
        below += _parts_in(repository, folder, root + below, covered)
    return below


def _mark_dormant(repository: Repository, parts: list[Part]) -> None:
    """Mark the subfolders' projects in which the owner does not work, where there is another in which they do."""
    tested = [part for part in parts if part.check]
    has_tested_root = any(not part.folder for part in tested)
    if not has_tested_root and not any(_is_installed(repository, part) for part in tested):
        return
    for part in tested:
        if not part.folder or _is_installed(repository, part):
            continue
        # Go leaves no sign of use in the checkout, so having it counts as one.
        may_be_used = part.ecosystem == go.__name__ and repository.has_program("go")
        part.is_dormant = has_tested_root or not may_be_used


def _is_installed(repository: Repository, part: Part) -> bool:
    folder = repository.checkout / part.folder
    if part.ecosystem == python.__name__:
        return virtualenv_of(folder, repository.owner) is not None
    if part.ecosystem == node.__name__:
        return any(os.path.exists(folder / name) for name in _LEFT_BY_NODE)
    built = [folder, *(repository.checkout / member for member in part.members)]
    return part.ecosystem != go.__name__ and any(os.path.isdir(other / "target") for other in built)


def _has_c_outside(repository: Repository, parts: list[Part]) -> bool:
    sources = repository.tree.files_in("", r"\.(c|cc|cpp)$")
    return any(not any(is_within(source, part.folder) for part in parts) for source in sources)


def _parts_in(repository: Repository, folder: str, known: list[Part], covered: Container[str] = ()) -> list[Part]:
    """Return the projects in one folder, apart from members of the `known` ones and the `covered` ecosystems."""
    parts = []
    for manifests, detect in _ECOSYSTEMS:
        if not any(repository.tree.has(join(folder, name)) for name in manifests):
            continue
        ecosystem = detect.__module__
        if ecosystem in covered:
            continue
        if any(part.ecosystem == ecosystem and folder in (part.folder, *part.members) for part in known):
            continue
        part = detect(repository, folder)
        if part:
            part.ecosystem = ecosystem
            parts.append(part)
    return parts


def parts_around(repository: Repository, folder: str, known: list[Part]) -> list[Part]:
    """Return the nearest projects at or above a subfolder that are not known yet."""
    while folder:
        if any(repository.tree.has(join(folder, name)) for name in _MANIFESTS):
            return _parts_in(repository, folder, known)
        folder = posixpath.dirname(folder)
    return []
