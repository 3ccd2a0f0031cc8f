"""The parts of a request: those of its command, or one for each file that it touches."""

import functools
import os
from collections.abc import Sequence

from msgspec.structs import replace

from jarvis.core import reading
from jarvis.core.git import root_of
from jarvis.harness.model import Request
from jarvis.rules.model import CommandRisk, NotUnderstoodError, Part, riskiest
from jarvis.rules.places import Place

EDIT = "(edit)"
"""Stands in a rule for any harness's tool that edits files."""

_FETCHES = ("WebFetch", "WebSearch")


def place_of(project: str, cwd: str) -> Place:
    """Return the place of a command that runs in `cwd`, for a session that began in the folder `project`."""
    return Place(reading.real_path(root_of(project) or project), cwd)


def command_parts(command: str, place: Place) -> list[Part]:
    from jarvis.rules.shell import parts_of  # the grammar loads with the first command

    try:
        return reading.bounded(place.folder, lambda: parts_of(command, place))
    except OSError:
        return [Part(0, len(command), "unknown", "its folder cannot be read", understood=False)]


def request_parts(request: Request, place: Place) -> list[Part]:
    if request.format == "command":
        parts = command_parts(request.detail, place)
        if request.detail != request.summary:
            parts.append(Part(0, 0, "unknown", "it asks for further permissions", understood=False))
        return parts
    if request.paths:
        return [_file_part(path, place, writes=request.tool != "Read") for path in request.paths]
    if request.format == "diff" and "+++ /dev/null" in request.detail.splitlines():
        return [Part(0, 0, "destructive", "it deletes a file", understood=False)]
    risk: CommandRisk = "unknown"
    if request.tool in _FETCHES:
        risk = "outward"
    elif request.format == "diff":
        risk = "write"
    return [Part(0, 0, risk, understood=False)]


def risk_of_pattern(words: Sequence[str]) -> CommandRisk:
    """Return the risk of a rule's own words, in no project in particular."""
    from jarvis.rules.programs import effect_of, unwrapped

    if words[0] in (EDIT, ">"):
        return "write"
    try:
        return effect_of(unwrapped(words), Place(os.devnull, os.devnull)).risk
    except NotUnderstoodError:
        return "unknown"


@functools.lru_cache(maxsize=128)
def label_of(request: Request, project: str, cwd: str) -> Part:
    """Return the riskiest part of a request, to show with it. A decision always looks at the files again."""
    parts = request_parts(request, place_of(project, cwd))
    return replace(riskiest(parts), understood=all(part.understood for part in parts))


def _file_part(path: str, place: Place, *, writes: bool) -> Part:
    words = (EDIT if writes else "(read)", path)
    try:
        objection = reading.bounded(place.folder, lambda: place.objection(os.path.expanduser(path), writes=writes))
    except (OSError, ValueError):
        return Part(0, 0, "unknown", f"{path} cannot be looked at", words, understood=False)
    if objection:
        return Part(0, 0, "outward", objection, words, contained=False)
    return Part(0, 0, "write" if writes else "read", words=words)
