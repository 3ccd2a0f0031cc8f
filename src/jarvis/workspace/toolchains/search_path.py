"""Putting PATH together: the project's pins, then the owner's PATH, then tools that the owner's PATH lacks."""

import itertools
import os
from pathlib import Path

from jarvis.workspace.toolchains.owner import Owner, children, find_program, real
from jarvis.workspace.toolchains.pins import Pins, pins_above, pins_in
from jarvis.workspace.toolchains.pythons import interpreter_for
from jarvis.workspace.toolchains.versions import Installed
from jarvis.workspace.toolchains.virtualenvs import Virtualenv, active_environments, virtualenv_of

_SYSTEM = ("/opt/homebrew/bin", "/usr/local/bin", "/usr/bin", "/bin", "/usr/sbin", "/sbin", "/usr/local/go/bin")
_MANIFESTS = ("pyproject.toml", "setup.py", "requirements.txt", "package.json", "go.mod", "Cargo.toml", "pom.xml")
_MOST_FOLDERS_SEARCHED = 200


def tool_folders(owner: Owner) -> list[Path]:
    """List the folders into which installers put programs, and nothing else."""
    return [
        owner.folder("XDG_BIN_HOME", ".local/bin"),
        owner.folder("CARGO_HOME", ".cargo") / "bin",
        owner.folder("BUN_INSTALL", ".bun") / "bin",
        owner.folder("GOBIN", owner.folder("GOPATH", "go") / "bin"),
        owner.home / ".yarn/bin",
        owner.home / ".deno/bin",
        owner.home / ".npm-global/bin",
        owner.home / ".nix-profile/bin",
    ]


def search_path(project: Path, owner: Owner, *, in_checkout: bool) -> list[Path]:
    """Return the real folders of PATH, in order."""
    installed = Installed(owner)
    subprojects = _subprojects(project)
    pins = pins_in(project)
    for folder in subprojects:
        pins = pins_in(folder) | pins
    pins.pop("python", None)
    defaults = _programs_of(installed.defaults() | pins_above(project, owner), installed)

    folders = _programs_of(pins, installed)
    java_home = owner.named("JAVA_HOME")
    if java_home:
        folders.append(java_home / "bin")
    for folder in owner.path:
        if installed.is_shims(folder):
            folders += [programs for programs in defaults if programs.is_relative_to(folder.parent)]
        else:
            folders.append(folder)
    folders += defaults
    folders += tool_folders(owner)
    pnpm_home = owner.folder("PNPM_HOME", owner.data / "pnpm", "Library/pnpm")
    folders += [pnpm_home, pnpm_home / "bin"]
    folders.append(owner.folder("POETRY_HOME", owner.data / "pypoetry", ".poetry") / "bin")
    folders += [Path(folder) for folder in _SYSTEM]
    for tool, program in (("node", "node"), ("python", "python3")):
        if not find_program(program, folders):
            folders += _programs_of({tool: ["latest"]}, installed)

    folders = _existing(folders)
    if not in_checkout:
        left_out = [project, *active_environments(owner)]
        folders = [folder for folder in folders if not any(folder.is_relative_to(other) for other in left_out)]
        folders = [folder for folder in folders if not _has_installed(folder, project)]
    folders = _with_interpreters(folders, [project, *subprojects], owner)
    if in_checkout:
        virtualenv = virtualenv_of(project, owner)
        if virtualenv:
            folders.insert(0, virtualenv.folder / "bin")
    return _existing(folders)


def _with_interpreters(path: list[Path], projects: list[Path], owner: Owner) -> list[Path]:
    """Put the first project's interpreter first. The others are found by their versions, as in `python3.12`."""
    chosen = [interpreter_for(project, owner, path) for project in projects]
    folders = [interpreter.parent for interpreter in chosen if interpreter]
    if not folders:
        return path
    first = folders[0]
    earlier = list(itertools.takewhile(lambda folder: folder != first, path))
    rivals = [folder for folder in earlier if find_program("python3", [folder])]
    if str(first) in _SYSTEM:
        # It also holds other tools, and must not hide the versions of them that come before it.
        moved = [folder for folder in rivals if str(folder) not in _SYSTEM]
        return [*(folder for folder in path if folder not in moved), *moved, *folders]
    place = len(earlier)
    if rivals:
        place = path.index(rivals[0])
    return [*path[:place], first, *path[place:], *folders[1:]]


def _has_installed(folder: Path, project: Path) -> bool:
    """Tell whether a folder of PATH belongs to an environment that would import the owner's checkout."""
    if not os.path.isfile(folder.parent / "pyvenv.cfg"):
        return False
    return any(source.is_relative_to(project) for source in Virtualenv(folder.parent).local_sources())


def _programs_of(pins: Pins, installed: Installed) -> list[Path]:
    found = [installed.find(tool, version) for tool, versions in pins.items() for version in versions]
    return [folder for folder in found if folder]


def _subprojects(project: Path) -> list[Path]:
    """List the projects up to two folders down, which may have pins and environments of their own."""
    found = []
    waiting = [project]
    for folder in waiting:
        names = {child.name for child in children(folder)}
        if folder != project and names.intersection(_MANIFESTS):
            if not names.isdisjoint((".venv", "venv", "node_modules", "poetry.lock")):
                found.append(folder)
        elif len(folder.parts) - len(project.parts) < 2:
            for name in sorted(names):
                skipped = name.startswith(".") or name == "node_modules"
                if not skipped and len(waiting) < _MOST_FOLDERS_SEARCHED and os.path.isdir(folder / name):
                    waiting.append(folder / name)
    return found


def _existing(folders: list[Path]) -> list[Path]:
    return list(dict.fromkeys(real(folder) for folder in folders if os.path.isdir(folder)))
