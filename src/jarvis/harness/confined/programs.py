"""Finds what an agent's program needs to read in order to start, wherever it was installed."""

import os
import shutil
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from jarvis.core.reading import read_bytes

_INSTALLED_BELOW = ("bin", "shims")
_LINK_DEPTH = 20


def installed_files(command: Sequence[str], variables: Mapping[str, str]) -> list[str]:
    """Return the folders of the command's programs and interpreters, and the files that its variables name."""
    path = variables.get("PATH", os.defpath)
    found = [os.path.realpath(sys.executable), sys.base_prefix]  # for the stand-ins
    found += [folder for folder in path.split(os.pathsep) if os.path.isabs(folder) and not _is_shared(Path(folder))]
    found += [value for value in variables.values() if os.path.isabs(value) and os.path.isfile(value)]
    for word in (*command, "node"):  # a launcher script often starts Node.js
        program = shutil.which(word, path=path)
        if program:
            found += _installation_of(program)
            found += _installation_of(shutil.which(_interpreter_of(program), path=path))
        elif os.path.isabs(word) and os.path.isfile(word):
            found += _installation_of(word)
    return found


def _installation_of(program: str | None) -> list[str]:
    """Return the folder that a program was installed in, for each link on the way to it."""
    if not program:
        return []
    found = []
    path = Path(program).absolute()
    for _ in range(_LINK_DEPTH):
        found.append(str(_root_of(path)))
        if not path.is_symlink():
            break
        path = Path(os.path.normpath(path.parent.resolve() / path.readlink()))
    return found


def _root_of(program: Path) -> Path:
    packages = [folder for folder in program.parents if folder.name == "node_modules"]
    if packages:
        return packages[-1]
    if program.parent.name in _INSTALLED_BELOW and not _is_shared(program.parent.parent):
        return program.parent.parent
    return program


def _is_shared(folder: Path) -> bool:
    """Return whether a folder holds much else of the user's, as their home does."""
    return (Path.home().resolve() / ".local").is_relative_to(folder.resolve())


def _interpreter_of(program: str) -> str:
    """Return the program that a script's first line names, or nothing."""
    try:
        line = read_bytes(Path(program), 256).partition(b"\n")[0]
    except OSError:
        return ""
    if not line.startswith(b"#!"):
        return ""
    words = [word for word in os.fsdecode(line[2:]).split() if not word.startswith("-") and not word.endswith("/env")]
    return next(iter(words), "")
