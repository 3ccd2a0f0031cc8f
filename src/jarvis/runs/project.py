"""A project's `.jarvis` folder, and whether the user trusts it."""

import json
import os
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta, Struct

from jarvis.core import reading
from jarvis.core.actions import Params
from jarvis.core.errors import FieldError, ForbiddenError, InvalidError
from jarvis.core.files import write_text
from jarvis.core.git import repository_of, root_of
from jarvis.core.home import Home
from jarvis.core.jsonfile import read_json
from jarvis.runs import exposure
from jarvis.runs.folders import definitions_of


class InProject(Params, frozen=True):
    project: Annotated[str, Meta(pattern="^/", description="The absolute path of any folder in the project.")]


class Broken(Struct, frozen=True):
    """A file that could not be used. The message names the line."""

    file: str
    message: str


class _McpConfig(Struct, rename="camel"):
    mcp_servers: dict[str, dict[str, Any]] = {}


def find_project(folder: str, home: Home) -> Path:
    """Return the nearest folder with a `.jarvis`, looking no further up than the repository's root."""
    try:
        return reading.bounded(folder, lambda: _find_project(folder, home))
    except OSError as error:
        raise InvalidError(f"Cannot read {folder}: {error.strerror}.") from error


def _find_project(folder: str, home: Home) -> Path:
    if not os.path.isdir(folder):
        raise FieldError(f"{folder} is not a folder.", "folder", "folder", folder)
    start = Path(folder).resolve()
    repository = root_of(str(start))
    ours = home.root.resolve()
    for place in (start, *start.parents):
        if place == Path.home().resolve() and place != start:
            break
        if str(place) == repository or ((place / ".jarvis").is_dir() and (place / ".jarvis").resolve() != ours):
            start = place
            break
    if (start / ".jarvis").resolve() == ours:
        raise InvalidError(f"{start} holds Jarvis's own state, so it cannot be a project. Go to a project's folder.")
    return start


def trusted_projects(home: Home) -> list[str]:
    return read_json(_list(home), list[str]) or []


def set_trust(home: Home, project: Path, trusted: bool) -> None:
    projects = set(trusted_projects(home))
    if trusted:
        _check_unexposed(home, project)
        projects.add(str(project))
    else:
        projects.discard(str(project))
    home.claim()
    _list(home).parent.mkdir(mode=0o700, exist_ok=True)
    write_text(_list(home), json.dumps(sorted(projects), indent=2) + "\n")


def check_trusted(home: Home, project: Path) -> None:
    if str(project) not in trusted_projects(home):
        raise ForbiddenError(
            f"{project} is not trusted. Read what is in {' and '.join(definitions_of(project))}, "
            "then run `jarvis trust` there."
        )
    _check_unexposed(home, project)


def is_trusted(home: Home, project: Path) -> bool:
    try:
        check_trusted(home, project)
    except ForbiddenError:
        return False
    return True


def is_in_trusted_project(home: Home, folder: str) -> bool:
    """Return whether the checkout around a folder is trusted, or the repository of which it is a worktree."""
    places = (root_of(folder) or folder, repository_of(folder))
    return any(is_trusted(home, Path(reading.real_path(place))) for place in places)


def _check_unexposed(home: Home, project: Path) -> None:
    for writer in exposure.writers(home):
        folders = writer.exposed(project)
        if folders:
            raise ForbiddenError(
                f"The run {writer.run} can write {' and '.join(folders)} in {project}, which it was not kept from when "
                "it started, and something there has changed since. Wait for it or cancel it (`jarvis runs`), read "
                "what is there, then run `jarvis trust`."
            )


def mcp_servers(project: Path) -> dict[str, Any]:
    return (read_json(project / ".jarvis" / "mcp-config.json", _McpConfig) or _McpConfig()).mcp_servers


def _list(home: Home) -> Path:
    return home.root / "private" / "trusted.json"
