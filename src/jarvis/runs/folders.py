"""Where a project keeps its agents, TODOs and logs: in `.jarvis`, unless its `.jarvis/folders.json` moves them."""

import json
import os
from collections.abc import Mapping
from pathlib import Path

from msgspec import Struct
from msgspec.structs import asdict, astuple, replace

from jarvis.core.errors import InvalidError
from jarvis.core.files import write_text
from jarvis.core.jsonfile import read_json

FILE = ".jarvis/folders.json"


class Folders(Struct, frozen=True, forbid_unknown_fields=True):
    """A project's folders, each relative to its root."""

    agents: str = ".jarvis/agents"
    todos: str = ".jarvis/todos"
    agent_logs: str = ".jarvis/agent-logs"
    todo_logs: str = ".jarvis/todo-logs"

    def moved(self) -> list[str]:
        """Return the folders outside `.jarvis`, which need a guard of their own."""
        return [folder for folder in dict.fromkeys(astuple(self)) if Path(folder).parts[0] != ".jarvis"]


def folders_of(project: Path) -> Folders:
    """Return a project's folders. They are checked each time, since a pull can change them or make one a link."""
    written = read_json(project / FILE, Folders) or Folders()
    try:
        return _checked(project, written)
    except InvalidError as error:
        raise InvalidError(f"{project / FILE}: {error}") from error


def definitions_of(project: Path) -> list[str]:
    """Return the folders that trust covers. They are unchecked, since a run could have made one unusable."""
    try:
        written = read_json(project / FILE, Folders) or Folders()
    except InvalidError:  # then nothing runs there
        written = Folders()
    named = dict.fromkeys(
        os.path.normpath(folder) for folder in (written.agents, written.todos) if folder.isprintable()
    )
    return [".jarvis", *(name for name in named if name.split("/")[0] not in ("", ".", "..", ".jarvis"))]


def check_no_stand_in(project: Path) -> None:
    if (project / ".jarvis").is_file():
        raise InvalidError(
            f"{project / '.jarvis'} is a file. A run's sandbox leaves an empty one there until it ends: "
            "see `jarvis runs`."
        )


def set_folders(project: Path, changes: Mapping[str, str]) -> Folders:
    """Choose some of a project's folders. An empty value puts one back in `.jarvis`. No file is moved."""
    check_no_stand_in(project)
    usual = asdict(Folders())
    wanted = {name: _relative(project, folder or usual[name]) for name, folder in changes.items()}
    folders = _checked(project, replace(read_json(project / FILE, Folders) or Folders(), **wanted))
    if (project / FILE).resolve() != project.resolve() / FILE:
        raise InvalidError(f"{project / FILE} is behind a symbolic link, so it was not written.")
    unusual = {name: folder for name, folder in asdict(folders).items() if folder != usual[name]}
    if unusual:
        (project / FILE).parent.mkdir(exist_ok=True)
        write_text(project / FILE, json.dumps(unusual, indent=2, ensure_ascii=False) + "\n")
    else:
        (project / FILE).unlink(missing_ok=True)
    return folders


def moved_around(cwd: str) -> list[Path]:
    """Return the moved folders of the project around `cwd`. They are made, as a sandbox guards only what exists."""
    project = next((place for place in (Path(cwd), *Path(cwd).parents) if os.path.lexists(place / FILE)), None)
    if not project:
        return []
    paths = [project / folder for folder in folders_of(project).moved()]
    for path in paths:
        try:
            path.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InvalidError(f"Cannot make {path}, which {FILE} names: {error.strerror}.") from error
    return paths


def _relative(project: Path, folder: str) -> str:
    if os.path.isabs(folder):
        return os.path.relpath(folder, project)
    return folder


def _checked(project: Path, folders: Folders) -> Folders:
    usual = asdict(Folders())
    normal = {}
    for name, written in asdict(folders).items():
        normal[name] = os.path.normpath(written)
        if normal[name] == usual[name]:
            continue
        fault = _fault(project.resolve(), normal[name])
        if fault:
            raise InvalidError(f"{name} cannot be {written!r}: {fault}.")
    if normal["agents"] == normal["todos"]:
        raise InvalidError("agents and todos need a folder each, or every task list would be an agent too.")
    return Folders(**normal)


def _fault(place: Path, folder: str) -> str | None:
    """Return why a folder below `place` cannot be used, if it cannot."""
    parts = folder.split("/")
    if parts[0] in ("", ".", "..", "~") or ".git" in map(str.casefold, parts) or not folder.isprintable():
        return "it must be inside the project and outside .git, and be named from the project's root"
    if "\\" in folder:
        return "put / between its parts"
    for part in parts:
        try:
            names = os.listdir(place)
        except OSError:
            names = []
        # On a Mac's disk another spelling would open the folder, while its guards went by the name as written.
        twins = [name for name in names if name.casefold() == part.casefold()]
        if twins and part not in twins:
            return f"{part} is spelled {twins[0]} on the disk"
        place = place / part
        if os.path.islink(place):  # a run could point it elsewhere
            return f"{part} is a symbolic link"
        if os.path.isfile(place):
            return f"{part} is a file"
    return None
