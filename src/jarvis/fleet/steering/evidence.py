"""What Jarvis itself has observed of a change, for whoever reviews it."""

import asyncio
import contextlib
import os
import re
from typing import Annotated

from msgspec import Meta, Struct

from jarvis.core.actions import Params, action
from jarvis.core.errors import InvalidError, JarvisError
from jarvis.core.feature import Context, Feature
from jarvis.fleet.judging.guarded import weakened_tests
from jarvis.fleet.merging import github
from jarvis.fleet.steering.tickets import OneTicket
from jarvis.fleet.tickets.board import Board
from jarvis.fleet.tickets.model import Checked, NewTests, Ticket, Verdict
from jarvis.workspace.git import git

_PLACE = re.compile(r"`?(?P<path>[^\s`:][^`:\n]*):(?P<line>\d{1,9})(?:[-:]\d+)?`?[:,]?\s*(?P<text>.+)", re.DOTALL)
_LATEST_TICKETS = 1000

ObjectName = Annotated[str, Meta(pattern=r"^[0-9a-f]{40,64}$")]


class OfChange(Params, frozen=True):
    repository: Annotated[str, Meta(description="The folder of any of its worktrees.")]
    base: Annotated[ObjectName, Meta(description="The commit or tree before the change.")]
    tree: Annotated[ObjectName, Meta(description="The commit or tree after it.")]


class JudgeFinding(Struct, frozen=True):
    """A finding of the judge's, with its place if it names one in a changed file."""

    text: str
    path: str | None = None
    line: int | None = None


class ChangeEvidence(Struct, frozen=True, kw_only=True):
    """All but `weakened_tests` comes from the latest ticket whose work is exactly this tree, if there is one."""

    weakened_tests: list[str]
    ticket: str | None = None
    checked: Checked | None = None
    checked_with_target: bool = False
    """The checks ran on this change merged into a newer target, and not on this very tree."""
    verdict: Verdict | None = None
    findings: list[JudgeFinding] = []
    new_tests: NewTests | None = None


class EvidenceActions(Feature):
    def __init__(self, context: Context, board: Board) -> None:
        super().__init__(context)
        self._board = board

    @action("fleet.evidence", "read")
    async def evidence(self, params: OfChange) -> ChangeEvidence:
        """The checks and the verdict on exactly this tree, and what the change does to the tests."""
        tickets = [ticket for ticket in self._board.tickets.values() if ticket.commit and ticket.files]
        return await asyncio.to_thread(_evidence_of, params, tickets[-_LATEST_TICKETS:])

    @action("fleet.pull", "read")
    async def pull(self, params: OneTicket) -> github.PullDiscussion:
        """The checks and comments of a ticket's pull request, as GitHub has them now."""
        ticket = self._board.find(params.id)
        if not ticket.pull:
            raise InvalidError("That ticket has no pull request.")
        return await asyncio.to_thread(github.discussion_of, ticket)


def _evidence_of(change: OfChange, tickets: list[Ticket]) -> ChangeEvidence:
    """Gather the evidence. It blocks."""
    if not os.path.isdir(change.repository):
        raise InvalidError(f"{change.repository} is not a folder.")
    plain = ("--no-ext-diff", "--no-textconv", "--no-color", "--no-renames", "--src-prefix=a/", "--dst-prefix=b/")
    weakened = weakened_tests(git(change.repository, "diff", "--unified=0", *plain, change.base, change.tree, "--"))
    tree, *trees = _trees_of(change.repository, [change.tree, *(ticket.commit or "" for ticket in tickets)])
    same = [ticket for ticket, its_tree in zip(tickets, trees, strict=True) if its_tree == tree]
    if not same:
        return ChangeEvidence(weakened_tests=weakened)

    ticket = same[-1]
    checked = ticket.checked
    checked_with_target = False
    if checked and checked.change != ticket.commit:
        checked = None
    if checked:
        with contextlib.suppress(JarvisError):
            checked_with_target = _trees_of(change.repository, [checked.commit]) != [tree]
    verdict = None
    findings = []
    if ticket.verdict and ticket.verdict.commit == ticket.commit:
        verdict = ticket.verdict
        findings = [located(finding, ticket.files) for finding in verdict.findings]
    return ChangeEvidence(
        weakened_tests=weakened,
        ticket=ticket.id,
        checked=checked,
        checked_with_target=checked_with_target,
        verdict=verdict,
        findings=findings,
        new_tests=ticket.current_new_tests,
    )


def _trees_of(repository: str, commits: list[str]) -> list[str]:
    """Return each commit's tree. For one that this repository lacks, git answers with a line that names no tree."""
    questions = "".join(f"{commit}^{{tree}}\n" for commit in commits)
    return git(repository, "cat-file", "--batch-check=%(objectname)", stdin=questions).split("\n")


def located(finding: str, files: tuple[str, ...]) -> JudgeFinding:
    """Split the `path:line` off the front of a finding, if that is a place in one of the changed files."""
    place = _PLACE.fullmatch(finding.strip())
    if not place or place["path"].removeprefix("./") not in files:
        return JudgeFinding(finding)
    return JudgeFinding(place["text"], place["path"].removeprefix("./"), int(place["line"]))
