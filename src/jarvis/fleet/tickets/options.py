"""The options of a ticket: where it merges, what checks it, and what a chief may ask for."""

from pathlib import Path
from typing import Annotated, TypeVar

from msgspec import Meta
from msgspec.structs import replace

from jarvis.core.actions import Params
from jarvis.core.errors import FieldError, ForbiddenError
from jarvis.core.home import Home
from jarvis.core.settings import Settings
from jarvis.core.settings.group import Dollars
from jarvis.core.settings.runs import Lane
from jarvis.fleet.tickets.model import Chief, Ticket
from jarvis.fleet.tickets.survey import Survey, survey
from jarvis.runs.lanes import all_lanes, is_installed
from jarvis.runs.project import check_trusted

Text = Annotated[str, Meta(min_length=1, max_length=100_000)]
MessageText = Annotated[str, Meta(min_length=1, max_length=20_000)]


class Remark(Params, frozen=True):
    text: MessageText


class Terms(Params, frozen=True, kw_only=True):
    repository: Annotated[str | None, Meta(description="Any folder in it. A chief leaves this out.")] = None
    check: Annotated[Text | None, Meta(description="A shell command that must pass, besides the project's.")] = None
    lane: str | None = None
    budget_usd: Dollars | None = None
    target: Annotated[str | None, Meta(description="The branch to merge into. By default, the current one.")] = None
    review: Annotated[bool, Meta(description="Once it has passed, wait for your own approval.")] = False


T = TypeVar("T", bound=Terms)


def survey_for(options: Terms, home: Home) -> Survey:
    """Read the project that the options name. Its own rules are used only once it is trusted. It blocks."""
    found = survey(home, options.repository, options.target, has_typed_check=bool(options.check))
    if found.has_rules:
        check_trusted(home, Path(found.repository))
    return found


def configured(ticket: Ticket, found: Survey) -> Ticket:
    """Return the ticket with the project's rules and recipe as they are now.

    In a project that is not trusted, it gets the install that its own check needs and nothing of the user's.
    """
    rules = found.rules
    recipe = found.recipe
    if not found.trusted:
        recipe = replace(recipe, check=None, copied=(), hosts=tuple(host for host in recipe.hosts if ":" not in host))
    check_is_detected = not rules.check and bool(recipe.check)
    if check_is_detected:
        rules = replace(rules, check=recipe.check)
    return replace(
        ticket,
        rules=rules,
        recipe=recipe,
        trusted=found.trusted,
        check_is_detected=check_is_detected,
        skips_install=False,
        dropped_check=None,
    )


def require_a_check(ticket: Ticket) -> None:
    """Refuse a ticket that nothing would check."""
    if ticket.checks:
        return
    text = "Nothing merges unchecked. Run `jarvis trust` in the project to use its own tests, or give --check COMMAND."
    if ticket.trusted:
        text = (
            "Nothing merges unchecked, and no tests were found. Give --check COMMAND, or a check in .jarvis/fleet.json."
        )
    raise FieldError(text, "check", "no_check")


def both_checks(first: str | None, second: str | None) -> str | None:
    """Return one command that passes only if both do."""
    if not first or not second or first == second:
        return first or second
    # The shell has left before it reads the second, so nothing in that can turn a failure into a pass.
    return f"({first}\n) || exit\n{second}"


def lanes_of(chief: Chief, settings: Settings) -> dict[str, Lane]:
    """Return the lanes that a chief may give work to.

    They leave out a lane for judging, and an API key that the user has not set a lane up for.
    """
    lanes = {}
    for name, lane in all_lanes(settings.runs).items():
        bills_unasked = lane.billing != "subscription" and name not in settings.runs.lanes
        may_be_installed = is_installed(lane) or settings.fleet.database_url  # another machine may have it
        if name == chief.lane or (may_be_installed and not bills_unasked and lane.kind != "critic"):
            lanes[name] = lane
    return lanes


def within_limits(chief: Chief, asked: T, settings: Settings) -> T:
    """Return the options that a chief asks for, held within what the user gave it."""
    if asked.lane and asked.lane not in lanes_of(chief, settings):
        raise ForbiddenError(f"A chief may pick these lanes: {', '.join(lanes_of(chief, settings))}.")
    return replace(
        asked,
        repository=chief.repository,
        target=chief.target,
        check=both_checks(chief.check, asked.check),
        lane=asked.lane or chief.lane,
        budget_usd=min(asked.budget_usd or settings.fleet.budget_usd, settings.fleet.budget_usd),
    )
