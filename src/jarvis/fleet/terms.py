"""The terms of a ticket: where it merges, what checks it, and what a chief may ask for."""

import glob
import os
from pathlib import Path
from typing import Annotated, TypeVar

from msgspec import Meta
from msgspec.structs import replace

from jarvis.core.actions import Params
from jarvis.core.errors import ForbiddenError, InvalidError
from jarvis.core.git import branch_of, root_of
from jarvis.core.home import Home
from jarvis.core.jsonfile import read_json
from jarvis.core.settings import Settings
from jarvis.core.settings.group import Dollars
from jarvis.core.settings.runs import Lane
from jarvis.fleet.model import Chief, Rules
from jarvis.runs.folders import folders_of
from jarvis.runs.lanes import all_lanes, is_installed
from jarvis.runs.project import check_trusted
from jarvis.workspace.git import is_branch

Text = Annotated[str, Meta(min_length=1, max_length=100_000)]


class Terms(Params, frozen=True, kw_only=True):
    repository: Annotated[str | None, Meta(description="Any folder in it. A chief leaves this out.")] = None
    check: Annotated[Text | None, Meta(description="A shell command that must pass, besides the project's.")] = None
    lane: str | None = None
    budget_usd: Dollars | None = None
    target: Annotated[str | None, Meta(description="The branch to merge into. By default, the current one.")] = None


T = TypeVar("T", bound=Terms)


def place_of(terms: Terms, home: Home) -> tuple[str, Rules, str]:
    """The repository, its rules and the target branch. It blocks."""
    folder = terms.repository
    if not folder or not os.path.isdir(folder) or not (root := root_of(os.path.realpath(folder))):
        raise InvalidError(f"{folder} is not in a git repository.")
    if rules := read_json(Path(root, ".jarvis", "fleet.json"), Rules):
        check_trusted(home, Path(root))
    rules = rules or Rules()
    rules = replace(rules, protect=(*rules.protect, *map(glob.escape, folders_of(Path(root)).moved())))
    if not is_branch(root, target := terms.target or rules.target or branch_of(root) or "HEAD"):
        raise InvalidError(f"{root} has no commit on a branch {target}. Commit first, or name the target.")
    if any("\0" in (command or "") for command in (terms.check, rules.check, rules.setup)):
        raise InvalidError("A command cannot hold a NUL character.")
    return root, rules, target


def lanes_of(chief: Chief, settings: Settings) -> dict[str, Lane]:
    """A chief never moves work onto an API key that the user has not set a lane up for, or onto a lane for judging."""
    own = (chief.lane, *settings.runs.lanes)
    return {
        name: lane
        for name, lane in all_lanes(settings.runs).items()
        if lane.billing == "subscription" or name in own
        if lane.kind != "critic" or name == chief.lane
        if is_installed(lane) or name == chief.lane or settings.fleet.database_url  # another machine may have it
    }


def within_limits(chief: Chief, asked: T, settings: Settings) -> T:
    """What a chief asks for, held to what the user gave it."""
    if asked.lane and asked.lane not in lanes_of(chief, settings):
        raise ForbiddenError(f"A chief may pick these lanes: {', '.join(lanes_of(chief, settings))}.")
    check = chief.check or asked.check
    if chief.check and asked.check not in (None, chief.check):
        # The shell has left before it reads the chief's text, so nothing in that can turn a failure into a pass.
        check = f"({chief.check}\n) || exit\n{asked.check}"
    return replace(
        asked,
        repository=chief.repository,
        target=chief.target,
        check=check,
        lane=asked.lane or chief.lane,
        budget_usd=min(asked.budget_usd or settings.fleet.budget_usd, settings.fleet.budget_usd),
    )
