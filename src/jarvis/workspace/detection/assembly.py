"""Joining what is known of each project in a repository into one recipe."""

import re
import shlex
from collections.abc import Iterable, Mapping
from pathlib import Path

from jarvis.workspace.detection.copied import copied_files, patterns_in_script
from jarvis.workspace.detection.layout import parts_around, parts_of
from jarvis.workspace.detection.parts import Part, Repository, in_folder
from jarvis.workspace.detection.shell import commands_in, for_sh, without_variables
from jarvis.workspace.detection.tasks import declared_check
from jarvis.workspace.detection.tree import is_within, join
from jarvis.workspace.detection.worktree_config import worktree_config_of
from jarvis.workspace.recipe import Recipe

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
    folder = join("", folder)
    found = parts_of(repository)
    for part in found:
        if is_within(folder, part.folder):
            part.is_dormant = False
    checks = _checks_of(repository, found)
    found += parts_around(repository, folder, found)
    parts = [part for part in found if not part.is_dormant]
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
        found=(*map(_described, found), *(f"worktree settings ({source})" for source in config.sources)),
        install=tuple(install),
        inputs=_unique(join(_escaped(part.folder), pattern) for part in parts for pattern in part.inputs),
        requirements=tuple(requirements),
        setup=tuple(for_sh(command) for command in config.setup),
        check=" && ".join(checks) or None,
        bins=_unique(bins),
        build_caches=_unique(join(part.folder, name) for part in parts for name in part.build_caches),
        copied=tuple(copied_files(repository, patterns_in_script(script) + config.patterns)),
        named_by_setup=tuple(copied_files(repository, patterns_in_script(script))),
        hosts=_unique(host for part in found for host in part.hosts),
    )


def _checks_of(repository: Repository, parts: list[Part]) -> list[str]:
    """Return one command for each folder that has tests, and one for each dormant project."""
    checks = []
    active = [part for part in parts if not part.is_dormant]
    for folder in dict.fromkeys(["", *(part.folder for part in active)]):
        commands = _commands_in(repository, folder, [part for part in active if part.folder == folder])
        if commands:
            checks.append(in_folder(folder, " && ".join(commands)))
    for part in parts:
        if part.is_dormant:
            commands = [f"{{ {command}; }}" for command in part.install] + _commands_in(repository, part.folder, [part])
            commit = repository.tree.last_change_of(part.folder)
            unchanged = f"git diff --quiet {commit} -- {shlex.quote(f'./{part.folder}')}"
            checks.append(f"{{ {unchanged} || {in_folder(part.folder, ' && '.join(commands))}; }}")
    return checks


def _commands_in(repository: Repository, folder: str, parts: list[Part]) -> list[str]:
    """Return the commands that test one folder's projects, with its own `test` task where that can stand in."""
    commands = []
    covered: list[Part] = []
    declared = declared_check(repository, folder, parts)
    if declared:
        command, covered = declared
        commands.append(command)
    commands += [part.check for part in parts if part.check and part not in covered]
    if commands and folder and any(".venv/bin" in part.bins for part in parts):
        commands.insert(0, 'PATH="$PWD/.venv/bin:$PATH"')
    return commands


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
    evidence = join(part.folder, part.evidence)
    if part.is_dormant:
        return f"{part.manager} ({evidence}, only when it changes)"
    return f"{part.manager} ({evidence})"


def _grouped(command: str, part: Part) -> str:
    """Keep a command's fallback from running in the wrong folder if `cd` fails."""
    if part.folder and "||" in command:
        return f"{{ {command}; }}"
    return command


def _escaped(folder: str) -> str:
    return re.sub(r"([*?\[\\])", r"\\\1", folder)


def _unique(values: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(values))
