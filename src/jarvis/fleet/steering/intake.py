"""Actions that add tickets: by hand, by a chief, from a task list, or from GitHub issues."""

import asyncio
import secrets
import time
from pathlib import Path
from typing import Annotated

from msgspec import Meta
from msgspec.structs import replace

from jarvis.core.actions import Params, action
from jarvis.core.errors import FieldError, ForbiddenError, InvalidError, JarvisError
from jarvis.core.feature import Context, Feature
from jarvis.core.git import branch_of
from jarvis.core.home import Home
from jarvis.core.printable import shortened
from jarvis.fleet.admission.lane_records import LaneRecords
from jarvis.fleet.merging import github, reverts
from jarvis.fleet.steering.chiefs import Chiefs
from jarvis.fleet.steering.tickets import OneTicket
from jarvis.fleet.tickets import transitions
from jarvis.fleet.tickets.board import Board
from jarvis.fleet.tickets.callers import calling_chief
from jarvis.fleet.tickets.model import Ticket
from jarvis.fleet.tickets.options import (
    Terms,
    Text,
    both_checks,
    configured,
    require_a_check,
    survey_for,
    within_limits,
)
from jarvis.fleet.tickets.states import CLOSED
from jarvis.fleet.tickets.survey import Survey, in_subfolder, survey
from jarvis.fleet.working.worktrees import target_of
from jarvis.runs.builds.plan import slug
from jarvis.runs.lanes import choose_lane
from jarvis.runs.project import check_trusted
from jarvis.runs.todos.briefing import describe, settings_of
from jarvis.runs.todos.lists import Lists
from jarvis.workspace.git import commit_of, git, is_branch

OPEN_TICKETS = 10_000
CHIEF_TICKETS = 100
_TITLE_CHARACTERS = 72


class AddTicket(Terms, frozen=True):
    text: Annotated[Text, Meta(description="The brief. Its first line is the title.")]
    after: Annotated[tuple[str, ...], Meta(description="The ids of tickets that must merge first.")] = ()
    fixes_target: Annotated[bool, Meta(description="It mends a target branch that fails its check.")] = False
    also_on: Annotated[
        tuple[str, ...],
        Meta(max_length=7, description="More lanes that each get the same ticket, for you to pick one."),
    ] = ()


class InRepository(Params, frozen=True):
    repository: Annotated[str, Meta(description="Any folder in it.")]
    target: str | None = None


class Ship(Terms, frozen=True):
    text: Annotated[str | None, Meta(description="What the work is for. By default, its commits' subjects.")] = None
    branch: Annotated[str | None, Meta(description="By default, the one that is checked out.")] = None


class FromTodos(Terms, frozen=True):
    file: Annotated[str | None, Meta(description="A Markdown task list. By default, those in .jarvis/todos.")] = None


class FromIssues(Terms, frozen=True):
    numbers: tuple[int, ...] = ()
    label: str | None = None


class Intake(Feature):
    def __init__(self, context: Context, board: Board, chiefs: Chiefs, lane_records: LaneRecords) -> None:
        super().__init__(context)
        self._board = board
        self._chiefs = chiefs
        self._lane_records = lane_records
        board.changed.connect(self._tick_source)

    @action("fleet.survey", "read")
    async def survey(self, params: InRepository) -> Survey:
        """How a project would be set up and checked for its tickets, and whether it is trusted."""
        return await asyncio.to_thread(survey, self.context.home, params.repository, params.target)

    @action("fleet.add", "control", roles=("chief",))
    async def add(self, params: AddTicket) -> Ticket:
        """Queue a ticket. It starts when a slot is free and those that it comes after have merged."""
        draft = await self._draft_for_caller(params)
        after = tuple(self._board.find(prefix).id for prefix in params.after)
        if draft.chief:
            earlier = self._chiefs.tickets_of(draft.chief)
            for ticket in earlier:
                if ticket.text == params.text.strip() and ticket.state != "cancelled":
                    return ticket  # the chief's last turn was cut off after adding this
            if len(earlier) >= CHIEF_TICKETS:
                raise InvalidError(f"A chief may add {CHIEF_TICKETS} tickets.")
        draft = replace(draft, after=after, fixes_target=params.fixes_target)
        if params.also_on:
            return self._queue_rivals(draft, params)
        return self._queue([(draft, params.text)])[0]

    @action("fleet.revert", "private")
    async def revert(self, params: OneTicket) -> Ticket:
        """Undo a merged ticket with a new commit, once the project's checks have passed on that. It calls no model."""
        merged = self._board.find(params.id)
        if merged.state != "merged":
            raise InvalidError(f"That ticket is {merged.state}, so there is nothing to revert.")
        target = await asyncio.to_thread(target_of, self.context.home, merged)
        commit = await asyncio.to_thread(reverts.revert_commit, self.context.home, merged, target)
        draft = await self._draft(Terms(repository=merged.repository, target=merged.target))
        for other in self._board.tickets.values():
            if other.reverts == merged.id and other.state not in CLOSED:
                raise InvalidError(f"The ticket {other.id} is reverting it already.")
        if merged.dropped_check:
            draft = transitions.without_detected_check(draft)
        if not draft.checks:  # the ticket's own check looks for the very change that is being undone
            draft = replace(draft, check="true", skips_install=True)
        message = reverts.message_of(merged)
        draft = replace(draft, start=commit, reverts=merged.id, message=message)
        return self._queue([(draft, message)])[0]

    @action("fleet.ship", "control")
    async def ship(self, params: Ship) -> Ticket:
        """Have a branch checked, judged and merged as it is. The branch itself is left alone."""
        draft = await self._draft(params)
        root = draft.repository
        head = await asyncio.to_thread(commit_of, root, f"refs/heads/{params.branch}" if params.branch else "HEAD")
        if not head:
            raise InvalidError("That branch does not exist, or has no commits.")
        if (params.branch or branch_of(root)) == draft.target:
            text = "Name the branch to merge into with --target, or as `target` in .jarvis/fleet.json."
            raise FieldError(text, "target", "no_target")
        if not params.branch:
            uncommitted = await asyncio.to_thread(git, root, "status", "--porcelain")
            if uncommitted:
                raise InvalidError("Commit the work first.")
        subjects = await asyncio.to_thread(
            git, root, "log", "--reverse", "--format=%s", f"refs/heads/{draft.target}..{head}"
        )
        added = []
        if subjects:
            text = f"{params.text or ''}\n\n{subjects}"
            added = self._queue([(replace(draft, start=head, source=f"commit:{head}"), text)])
        if not added:
            raise InvalidError(f"This branch has nothing that {draft.target} lacks, or has been shipped already.")
        return added[0]

    @action("fleet.add_todos", "control")
    async def add_todos(self, params: FromTodos) -> list[Ticket]:
        """Queue each open task that has no ticket yet, by priority. Its box is ticked when it merges."""
        draft = await self._draft(params)
        if not params.file:
            check_trusted(self.context.home, Path(draft.repository))
        lists = await asyncio.to_thread(_lists_of, draft, params.file)
        if lists.broken:
            raise InvalidError(lists.broken[0].message)
        drafts = []
        for todo in lists.open_by_priority():
            entry, source = lists.find(todo.id)
            check = both_checks(draft.check, settings_of(entry, source)[0].check)
            origin = f"todo:{todo.id}"
            if params.file:
                origin += f":{params.file}"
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
        drafts = {}
        for issue in issues:
            if "pull_request" not in issue:
                source = f"github:{issue['number']}"
                drafts[source] = (replace(draft, source=source), f"{issue['title']}\n\n{issue['body'] or ''}")
        return self._queue(list(drafts.values()))

    def _queue_rivals(self, draft: Ticket, params: AddTicket) -> Ticket:
        """Queue a ticket on each of several lanes, and return the first. All of them wait for the user's review."""
        if draft.chief:
            raise ForbiddenError("Only the user gives one ticket to several lanes.")
        settings = self.context.settings.current().runs
        lanes = [draft.lane, *(choose_lane(settings, name)[0] for name in params.also_on)]
        drafts = [(replace(draft, lane=lane, review=True), params.text) for lane in lanes]
        return self._queue(drafts, as_rivals=True)[0]

    async def _draft_for_caller(self, terms: Terms) -> Ticket:
        """Return a draft. If a chief asks for it, it is held to what the user gave that chief."""
        chief_id = calling_chief()
        if not chief_id:
            return await self._draft(terms)
        chief = self._chiefs.chiefs[chief_id]
        draft = await self._draft(within_limits(chief, terms, self.context.settings.current()), chief.subfolder)
        if self._lane_records.why_unproven(draft.lane):
            raise ForbiddenError(f"The lane {draft.lane} has not had its passes yet. Name one from your list of lanes.")
        return replace(draft, chief=chief_id, review=draft.review or chief.review)

    async def _draft(self, terms: Terms, subfolder: str | None = None) -> Ticket:
        """Return a ticket that has its options and the start of its branch's name, and no text or id yet.

        `subfolder` is for a check that already goes there by itself.
        """
        settings = self.context.settings.current()
        found = await asyncio.to_thread(survey_for, terms, self.context.home)
        root = found.repository
        branch_prefix = "jarvis/"
        if await asyncio.to_thread(is_branch, root, "jarvis"):  # git cannot keep both `jarvis` and `jarvis/x`
            branch_prefix = "jarvis-"
        draft = Ticket(
            id="",
            title="",
            text="",
            worktree="",
            branch=branch_prefix,
            repository=root,
            target=found.target,
            lane=choose_lane(settings.runs, terms.lane or found.rules.lane)[0],
            budget_usd=terms.budget_usd or settings.fleet.budget_usd,
            created_at=0,
            since=0,
            check=in_subfolder(terms.check, found.subfolder),
            subfolder=subfolder or found.subfolder,
            review=terms.review,
        )
        return configured(draft, found)

    def _queue(self, drafts: list[tuple[Ticket, str]], *, as_rivals: bool = False) -> list[Ticket]:
        """Add a ticket for each draft and its text, except where its source has one. If one is refused, all are."""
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
        tickets = [_named(draft, text, self.context.home) for draft, text in drafts]
        added = []
        for ticket in tickets:
            if as_rivals:
                ticket = replace(ticket, rivals=tuple(other.id for other in tickets if other.id != ticket.id))
            added.append(self._board.save(ticket))
        self.context.journal.commit()
        return added

    def _tick_source(self, before: Ticket | None, ticket: Ticket) -> None:
        """Tick the task from which a ticket was made, once that has merged."""
        source = ticket.source or ""
        if not source.startswith("todo:") or ticket.state != "merged" or not before or before.state == "merged":
            return
        todo_id, _, file = source.removeprefix("todo:").partition(":")
        try:
            lists = _lists_of(ticket, file)
            entry, _ = lists.find(todo_id)
            lists.tick(todo_id, entry.todo.text, was_alone=False)
        except JarvisError as error:
            self.context.journal.report(f"Ticket {ticket.id} merged, but its task was not ticked. {error}")


def _lists_of(ticket: Ticket, file: str | None) -> Lists:
    """Read one task list, or with no `file` those of the ticket's project."""
    return Lists(Path(ticket.repository), Path(file) if file else None)


def _named(draft: Ticket, text: str, home: Home) -> Ticket:
    """Complete a draft with its id, title, branch and worktree."""
    name = secrets.token_hex(4)
    now = time.time()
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
