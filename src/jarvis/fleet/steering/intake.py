"""Actions that add tickets: by hand, by a chief, from a task list, or from GitHub issues."""

import asyncio
import secrets
import time
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

from msgspec import Meta
from msgspec.structs import replace

from jarvis.core.actions import Params, action
from jarvis.core.errors import ForbiddenError, InvalidError, JarvisError
from jarvis.core.feature import Context, Feature
from jarvis.core.git import branch_of
from jarvis.core.home import Home
from jarvis.core.printable import shortened
from jarvis.fleet.admission.lane_records import Calibration
from jarvis.fleet.merging import github
from jarvis.fleet.tickets.board import Board
from jarvis.fleet.tickets.callers import calling_chief
from jarvis.fleet.tickets.model import Chief, Ticket
from jarvis.fleet.tickets.options import (
    Terms,
    Text,
    both_checks,
    configured,
    require_a_check,
    survey_for,
    within_limits,
)
from jarvis.fleet.tickets.survey import Survey, in_subfolder, survey
from jarvis.runs.builds.plan import slug
from jarvis.runs.lanes import choose_lane
from jarvis.runs.project import check_trusted
from jarvis.runs.todos.briefing import describe, settings_of
from jarvis.runs.todos.lists import Lists
from jarvis.workspace.git import commit_of, git, is_branch

OPEN_TICKETS, CHIEF_TICKETS = 10_000, 100
_TITLE_CHARACTERS = 72


class AddTicket(Terms, frozen=True):
    text: Annotated[Text, Meta(description="The brief. Its first line is the title.")]
    after: Annotated[tuple[str, ...], Meta(description="The ids of tickets that must merge first.")] = ()
    fixes_target: Annotated[bool, Meta(description="It mends a target branch that fails its check.")] = False


class InRepository(Params, frozen=True):
    repository: Annotated[str, Meta(description="Any folder in it.")]
    target: str | None = None


class Ship(Terms, frozen=True):
    text: Annotated[str | None, Meta(description="What the work is for. By default, its commits' subjects.")] = None


class FromTodos(Terms, frozen=True):
    file: Annotated[str | None, Meta(description="A Markdown task list. By default, those in .jarvis/todos.")] = None


class FromIssues(Terms, frozen=True):
    numbers: tuple[int, ...] = ()
    label: str | None = None


class Intake(Feature):
    def __init__(
        self, context: Context, board: Board, chief_of: Callable[[str], Chief], calibration: Calibration
    ) -> None:
        super().__init__(context)
        self._board = board
        self._chief_of = chief_of
        self._calibration = calibration
        board.listeners.append(self._tick_source)

    @action("fleet.survey", "read")
    async def survey(self, params: InRepository) -> Survey:
        """How a project would be set up and checked for its tickets, and whether it is trusted."""
        return await asyncio.to_thread(survey, self.context.home, params.repository, params.target)

    @action("fleet.add", "control", roles=("chief",))
    async def add(self, params: AddTicket) -> Ticket:
        """Queue a ticket. It starts when a slot is free and those that it comes after have merged."""
        chief = self._chief_of(name) if (name := calling_chief()) else None
        terms = within_limits(chief, params, self.context.settings.current()) if chief else params
        draft = await self._draft(terms, chief.subfolder if chief else None)
        if chief and self._calibration.why_unproven(draft.lane):
            raise ForbiddenError(f"The lane {draft.lane} has not had its passes yet. Name one from your list of lanes.")
        after = [self._board.find(prefix) for prefix in params.after]
        mine = [ticket for ticket in self._board.tickets.values() if chief and ticket.chief == chief.id]
        if twin := next(
            (each for each in mine if each.text == params.text.strip() and each.state != "cancelled"), None
        ):
            return twin  # its last turn was cut off after adding this
        if len(mine) >= CHIEF_TICKETS:
            raise InvalidError(f"A chief may add {CHIEF_TICKETS} tickets.")
        draft = replace(draft, after=tuple(each.id for each in after), fixes_target=params.fixes_target, chief=name)
        return self._queue([(draft, params.text)])[0]

    @action("fleet.ship", "control")
    async def ship(self, params: Ship) -> Ticket:
        """Put the branch that is checked out through the gate, as it is. The branch itself is left alone."""
        draft = await self._draft(params)
        root, head = draft.repository, await asyncio.to_thread(commit_of, draft.repository, "HEAD") or ""
        if branch_of(root) == draft.target:
            raise InvalidError("Name the branch to merge into with --target, or as `target` in .jarvis/fleet.json.")
        if await asyncio.to_thread(git, root, "status", "--porcelain"):
            raise InvalidError("Commit the work first.")
        subjects = await asyncio.to_thread(
            git, root, "log", "--reverse", "--format=%s", f"refs/heads/{draft.target}..{head}"
        )
        text = f"{params.text}\n\n{subjects}" if params.text else subjects
        if not subjects or not (added := self._queue([(replace(draft, start=head, source=f"commit:{head}"), text)])):
            raise InvalidError(f"This branch has nothing that {draft.target} lacks, or has been shipped already.")
        return added[0]

    @action("fleet.add_todos", "control")
    async def add_todos(self, params: FromTodos) -> list[Ticket]:
        """Queue each open task that has no ticket yet, by priority. Its box is ticked when it merges."""
        draft = await self._draft(params)
        if not params.file:
            check_trusted(self.context.home, Path(draft.repository))
        lists = await asyncio.to_thread(Lists, Path(draft.repository), Path(params.file) if params.file else None)
        if lists.broken:
            raise InvalidError(lists.broken[0].message)
        drafts = []
        for todo in lists.open_by_priority():
            entry, source = lists.find(todo.id)
            check = both_checks(draft.check, settings_of(entry, source)[0].check)
            origin = f"todo:{todo.id}" + (f":{params.file}" if params.file else "")
            drafts.append((replace(draft, source=origin, check=check), describe(entry).removeprefix("Task: ")))
        return self._queue(drafts)

    @action("fleet.add_issues", "control")
    async def add_issues(self, params: FromIssues) -> list[Ticket]:
        """Queue GitHub issues that have no ticket yet: those with these numbers, or the open ones with a label."""
        if not params.numbers and not params.label:
            raise InvalidError("Name the issues by number, or by a label.")
        draft = await self._draft(params)
        issues = [await asyncio.to_thread(github.api, draft, f"issues/{number}") for number in params.numbers]
        if params.label:
            issues += await asyncio.to_thread(github.pages, draft, "issues", labels=params.label, state="open")
        issues = [issue for issue in {each["number"]: each for each in issues}.values() if "pull_request" not in issue]
        return self._queue(
            [(replace(draft, source=f"github:{i['number']}"), f"{i['title']}\n\n{i['body'] or ''}") for i in issues]
        )

    async def _draft(self, terms: Terms, subfolder: str | None = None) -> Ticket:
        """A ticket that has its terms and the start of its branch's name, and no text or id yet.

        `subfolder` is for a check that already goes there by itself.
        """
        settings = self.context.settings.current()
        found = await asyncio.to_thread(survey_for, terms, self.context.home)
        root = found.repository
        draft = Ticket(
            **dict.fromkeys(("id", "title", "text", "worktree"), ""),  # type: ignore[arg-type]
            # Git cannot keep both `jarvis` and `jarvis/x`.
            branch="jarvis-" if await asyncio.to_thread(is_branch, root, "jarvis") else "jarvis/",
            repository=root,
            target=found.target,
            lane=choose_lane(settings.runs, terms.lane or found.rules.lane)[0],
            budget_usd=terms.budget_usd or settings.fleet.budget_usd,
            created_at=0,
            since=0,
            check=in_subfolder(terms.check, found.subfolder),
            subfolder=subfolder or found.subfolder,
        )
        return configured(draft, found)

    def _queue(self, drafts: list[tuple[Ticket, str]]) -> list[Ticket]:
        """All of them, or none."""
        known = {
            (each.repository, each.source)
            for each in self._board.tickets.values()
            if each.source and each.state != "cancelled"
        }
        drafts = [(draft, text.strip()) for draft, text in drafts if (draft.repository, draft.source) not in known]
        for draft, _ in drafts:
            require_a_check(draft)
        if not all(text for _, text in drafts):
            raise InvalidError("A ticket needs a text.")
        if len(self._board.open()) + len(drafts) > OPEN_TICKETS:
            raise InvalidError(f"At most {OPEN_TICKETS:,} tickets can be open.")
        added = [self._board.save(_named(draft, text, self.context.home)) for draft, text in drafts]
        self.context.journal.commit()
        return added

    def _tick_source(self, before: Ticket | None, ticket: Ticket) -> None:
        kind, todo_id, *file = (ticket.source or ":").split(":", 2)
        if kind == "todo" and ticket.state == "merged" and before and before.state != "merged":
            try:
                lists = Lists(Path(ticket.repository), Path(file[0]) if file else None)
                lists.tick(todo_id, lists.find(todo_id)[0].todo.text, was_alone=False)
            except JarvisError as error:
                self.context.journal.report(f"Ticket {ticket.id} merged, but its task was not ticked. {error}")


def _named(draft: Ticket, text: str, home: Home) -> Ticket:
    name, now = secrets.token_hex(4), time.time()
    title = " ".join(text.partition("\n")[0].replace("\0", "").lstrip("# ").split())
    title = shortened(title, _TITLE_CHARACTERS)
    return replace(
        draft,
        id=name,
        title=title,
        text=text,
        branch=f"{draft.branch}{name}-{slug(title)}",
        worktree=str(home.root.resolve() / "worktrees" / name),
        created_at=now,
        since=now,
    )
