"""Choosing the interpreter for a Python project."""

import os
import re
from pathlib import Path

from packaging.specifiers import InvalidSpecifier, SpecifierSet

from jarvis.workspace.documents import parse_toml, read_table, text_at
from jarvis.workspace.toolchains.owner import Owner, children, find_program, is_program, real
from jarvis.workspace.toolchains.pins import pins_in
from jarvis.workspace.toolchains.versions import Installed, numbers_of, programs_in
from jarvis.workspace.toolchains.virtualenvs import Virtualenv, virtualenv_of


def interpreter_for(folder: Path, owner: Owner, path: list[Path]) -> Path | None:
    """Choose the interpreter of the project in `folder`, or None if the `python3` on `path` will do.

    An installed pin wins, then the version of the owner's environment, then whatever meets `requires-python`.
    """
    installed = Installed(owner)
    virtualenv = virtualenv_of(folder, owner)
    owners = None
    if virtualenv:
        owners = virtualenv.interpreter() or _find(virtualenv.version(), installed, path)
    for pin in pins_in(folder).get("python", []):
        if owners and numbers_of(version_of(owners)) == numbers_of(pin)[:2]:
            return owners
        pinned = _find(pin, installed, path)
        if pinned:
            return pinned
    return owners or _meeting_requirement(folder, installed, path)


def version_of(interpreter: Path) -> str:
    """Return an interpreter's version, such as `3.12`, without running it. It is empty if unknown."""
    interpreter = real(interpreter)
    found = re.search(r"\d\.\d+", interpreter.name)
    if found:
        return found[0]
    return Virtualenv(interpreter.parent.parent).version()


def has_ensurepip(interpreter: Path) -> bool:
    """Tell whether `-m venv` can install pip. Debian keeps that part in a package of its own."""
    library = real(interpreter).parent.parent / "lib" / f"python{version_of(interpreter)}"
    return not os.path.isfile(library / "os.py") or os.path.isfile(library / "ensurepip/__init__.py")


def _find(version: str, installed: Installed, path: list[Path]) -> Path | None:
    programs = installed.find("python", version)
    if programs and is_program(programs / "python3"):
        return real(programs / "python3")
    short = ".".join(str(number) for number in numbers_of(version)[:2])
    if not short:
        return None
    found = find_program(f"python{short}", path)
    if found:
        return real(found)
    return None


def _meeting_requirement(folder: Path, installed: Installed, path: list[Path]) -> Path | None:
    manifest = read_table(folder / "pyproject.toml", parse_toml)
    poetrys = text_at(manifest, "tool", "poetry", "dependencies", "python").replace("^", ">=")
    try:
        required = SpecifierSet(text_at(manifest, "project", "requires-python") or poetrys)
    except InvalidSpecifier:
        return None
    default = find_program("python3", path)
    if not required or (default and _meets(default, required)):
        return None
    candidates = [programs_in(version) / "python3" for version in installed.versions_of("python")]
    for programs in path:
        candidates += [child for child in children(programs) if re.fullmatch(r"python3\.\d+", child.name)]
    for candidate in candidates:
        if is_program(candidate) and _meets(candidate, required):
            return real(candidate)
    return None


def _meets(interpreter: Path, required: SpecifierSet) -> bool:
    version = version_of(interpreter)
    if not re.fullmatch(r"\d\.\d+", version):
        return True
    return required.contains(f"{version}.0") or required.contains(f"{version}.99")
