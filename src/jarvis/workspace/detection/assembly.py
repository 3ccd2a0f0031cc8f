"""Finding the projects in a repository, and joining what is known of each into one recipe."""

import os
import posixpath
import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from jarvis.workspace.detection import cargo, go, make, maven, node, python
from jarvis.workspace.detection.copied import copied_files, patterns_in_script
from jarvis.workspace.detection.parts import Part, Repository, in_folder
from jarvis.workspace.detection.shell import commands_in, for_sh, without_variables
from jarvis.workspace.detection.tasks import declared_check
from jarvis.workspace.detection.tree import is_aside, is_within, join
from jarvis.workspace.detection.worktree_config import worktree_config_of
from jarvis.workspace.recipe import Recipe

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
_NODE_INSTALL = r"(corepack )?((npm|pnpm|yarn|bun) (install|ci|i)|yarn)( -\S+)*"
_INSTALLS = {
    "uv": r"uv sync\b.*",
    "Poetry": r"poetry (install|sync)\b.*",
    "pip": r"uv sync\b.*|(\S*python[\d.]* -m|uv) venv( \S+)* \.venv",
    "uv pip": r"uv sync\b.*|(\S*python[\d.]* -m|uv) venv( \S+)* \.venv|uv venv",
    **dict.fromkeys(("npm", "pnpm", "Yarn", "Bun"), _NODE_INSTALL),
}


def recipe_of(project: Path, revision: str, environment: Mapping[str, str], folder: str = "") -> Recipe:
    """Work out how a project installs and is tested. It blocks, and runs none of the project's code.

    Tracked files are read at `revision`, and the rest from the checkout. `environment` is that of the owner's shell.
    The project around `folder`, where the user typed a check, is installed too, and its programs come first.
    """
    repository = Repository(project, revision, environment)
    config = worktree_config_of(repository)
    parts = _parts_of(repository)
    checks = _checks_of(repository, parts)
    folder = join("", folder)
    parts += _parts_around(repository, folder, parts)
    script = _with_called_scripts(repository, config.setup)

    install = []
    requirements = []
    for part in parts:
        if _is_installed_by(script, part):
            continue
        install += [in_folder(part.folder, _grouped(command, part)) for command in part.install]
        for line in part.requirements:
            if part.folder:
                line = f"# {part.folder}: {line}"
            requirements.append(line)
    nearest_first = sorted(parts, key=lambda part: (not is_within(folder, part.folder), -len(part.folder)))
    bins = [join(part.folder, name) for part in nearest_first for name in part.bins]
    if folder and repository.tree.has(join(folder, "package.json")):
        bins.insert(0, join(folder, "node_modules/.bin"))
    return Recipe(
        found=(*map(_described, parts), *(f"worktree settings ({source})" for source in config.sources)),
        install=tuple(install),
        inputs=_unique(join(_escaped(part.folder), pattern) for part in parts for pattern in part.inputs),
        requirements=tuple(requirements),
        setup=tuple(for_sh(command) for command in config.setup),
        check=" && ".join(checks) or None,
        bins=_unique(bins),
        build_caches=_unique(join(part.folder, name) for part in parts for name in part.build_caches),
        copied=tuple(copied_files(repository, patterns_in_script(script) + config.patterns)),
        hosts=_unique(host for part in parts for host in part.hosts),
    )


def _parts_of(repository: Repository) -> list[Part]:
    """Return the projects to install and test."""
    root = _parts_in(repository, "", [])
    below = _parts_below(repository, root)
    made = None
    if not any(part.check for part in root):
        made = make.detect(repository, "")
    if any(part.check for part in root + below):
        # A package.json that only brings a formatter is not worth an install that may fail.
        parts = [part for part in root + below if part.check or _owner_installed(repository, part.folder, part.bins)]
        # The Makefile of a root with no code of its own only runs the others' tests again.
        if made and _has_c_outside(repository, below):
            parts.insert(0, made)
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
    """Return the projects in subfolders. Under a project that has tests, only those that the owner installed count."""
    below: list[Part] = []
    for folder in repository.tree.folders_with(*_MANIFESTS):
        if not folder or is_aside(folder) or _IN_TESTS.search(folder) or folder.count("/") >= _DEEPEST_SUBPROJECT:
            continue
        is_inside = any(part.check and is_within(folder, part.folder) for part in root + below)
        if not is_inside or _owner_installed(repository, folder, ["node_modules", ".venv", "venv"]):
            below += _parts_in(repository, folder, root + below)
    return below


def _has_c_outside(repository: Repository, parts: list[Part]) -> bool:
    sources = repository.tree.files_in("", r"\.(c|cc|cpp)$")
    return any(not any(is_within(source, part.folder) for part in parts) for source in sources)


def _parts_in(repository: Repository, folder: str, known: list[Part]) -> list[Part]:
    """Return the projects in one folder, apart from members of the `known` ones."""
    parts = []
    for manifests, detect in _ECOSYSTEMS:
        if not any(repository.tree.has(join(folder, name)) for name in manifests):
            continue
        ecosystem = detect.__module__
        if any(part.ecosystem == ecosystem and folder in (part.folder, *part.members) for part in known):
            continue
        part = detect(repository, folder)
        if part:
            part.ecosystem = ecosystem
            parts.append(part)
    return parts


def _parts_around(repository: Repository, folder: str, known: list[Part]) -> list[Part]:
    """Return the nearest projects at or above a subfolder that are not known yet."""
    while folder:
        if any(repository.tree.has(join(folder, name)) for name in _MANIFESTS):
            return _parts_in(repository, folder, known)
        folder = posixpath.dirname(folder)
    return []


def _checks_of(repository: Repository, parts: list[Part]) -> list[str]:
    checks = []
    for folder in dict.fromkeys(["", *(part.folder for part in parts)]):
        here = [part for part in parts if part.folder == folder]
        commands = []
        covered: list[Part] = []
        declared = declared_check(repository, folder, here)
        if declared:
            command, covered = declared
            commands.append(command)
        commands += [part.check for part in here if part.check and part not in covered]
        if not commands:
            continue
        if folder and any(".venv/bin" in part.bins for part in here):
            commands.insert(0, 'PATH="$PWD/.venv/bin:$PATH"')
        checks.append(in_folder(folder, " && ".join(commands)))
    return checks


def _owner_installed(repository: Repository, folder: str, signs: list[str]) -> bool:
    return any(os.path.exists(repository.checkout / folder / name) for name in signs)


def _with_called_scripts(repository: Repository, setup: list[str]) -> str:
    """Return the setup commands, followed by the text of the tracked scripts that they name."""
    script = "\n".join(setup)
    named = [join("", re.sub(r"^\$\{?\w+\}?/", "", word)) for words in commands_in(script) for word in words[:3]]
    return "\n".join([script, *(repository.tree.text(path) for path in named if not path.endswith((".json", ".toml")))])


def _is_installed_by(script: str, part: Part) -> bool:
    """Tell whether the project's setup runs this part's package manager in this part's folder."""
    if part.manager not in _INSTALLS:
        return False
    for line in script.splitlines():
        folder = ""
        for words in commands_in(line.strip("() ")):
            if words[0] == "cd" and len(words) == 2 and "$" not in words[1]:
                folder = join(folder, words[1])
            elif folder == part.folder and re.fullmatch(_INSTALLS[part.manager], " ".join(without_variables(words))):
                return True
    return False


def _described(part: Part) -> str:
    return f"{part.manager} ({join(part.folder, part.evidence)})"


def _grouped(command: str, part: Part) -> str:
    """Keep a command's fallback from running in the wrong folder if `cd` fails."""
    if part.folder and "||" in command:
        return f"{{ {command}; }}"
    return command


def _escaped(folder: str) -> str:
    return re.sub(r"([*?\[\\])", r"\\\1", folder)


def _unique(values: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(values))
