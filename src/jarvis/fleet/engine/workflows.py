"""The three kinds of job. DBOS records each step, so after a crash or an upgrade only an unfinished one runs again."""

import asyncio
import json
import shutil
from collections.abc import Awaitable, Callable

from msgspec.structs import replace

from jarvis.core.errors import JarvisError
from jarvis.fleet import briefs
from jarvis.fleet.engine import trials, worktrees
from jarvis.fleet.engine.durable import step, workflow
from jarvis.fleet.engine.parent import parent
from jarvis.fleet.guarded import flags_of
from jarvis.fleet.jobs import Attempt, Attempted, Launch, Review, Reviewed, Trial, Tried
from jarvis.fleet.model import Checked, Ticket, Verdict
from jarvis.harness.runner import Job
from jarvis.harness.toolnames import READING_TOOLS
from jarvis.runs.model import Run
from jarvis.sessions.state import digest
from jarvis.workspace import git, sandbox

_INLINE_DIFF_CHARACTERS = 80_000
_DIFF_CHARACTERS = 5_000_000


@workflow
async def attempt(job: Attempt) -> Attempted:
    return await carry_out(job, is_guest=False)


async def carry_out(
    job: Attempt, *, is_guest: bool, before_work: Callable[[], Awaitable[None]] | None = None
) -> Attempted:
    conflicted = await _prepare(job.ticket)
    if job.ticket.start and job.ticket.jobs == 1:
        return await _commit(job.ticket, conflicted)
    obstacle = await _set_up(job.ticket)
    if before_work and not obstacle:
        await before_work()
    run = None if obstacle else await _work(job, conflicted, is_guest)
    return replace(await _commit(job.ticket, conflicted), run=run, obstacle=obstacle)


@workflow
async def review(job: Review) -> Reviewed:
    return await _judge(job)


@workflow
async def trial(job: Trial) -> Tried:
    """If the whole stack fails, a binary search finds the first ticket that does. Those under it have then passed."""
    merges, conflicts = await _stack(job)
    stacked = [ticket for ticket in job.tickets if ticket.id in merges]
    good, bad, size, proof, failure = 0, len(stacked) + 1, len(stacked), None, None
    while size > good:
        commands = list(dict.fromkeys(command for ticket in stacked[:size] for command in ticket.checks))
        checked = await _check(job.base, merges[stacked[size - 1].id], stacked[:size], commands)
        good, proof, bad, failure = (size, checked, bad, failure) if checked.passed else (good, proof, size, checked)
        size = (good + bad) // 2
    culprit, target_fails = stacked[good] if failure else None, False
    if culprit and not good and (own := culprit.rules.check):
        target_fails = not (await _check(job.base, job.base, [culprit], [own])).passed
    passed = tuple(ticket.id for ticket in stacked[:good])
    return Tried(passed, proof, culprit.id if culprit else None, failure, target_fails, conflicts)


@step
async def _prepare(ticket: Ticket) -> list[str]:
    if not await asyncio.to_thread(sandbox.is_available):
        raise JarvisError(f"{sandbox.MISSING} The fleet runs no worker's code without one.")
    return await asyncio.to_thread(worktrees.prepare, parent.home, ticket)


@step
async def _set_up(ticket: Ticket) -> str | None:
    """Once a worker has been at it, a failure may be that worker's to mend."""
    if not (command := ticket.rules.setup):
        return None
    output = await trials.failure_of(command, ticket.worktree, parent.home, parent.settings(), ticket, network=True)
    return f"The set-up command `{command}` failed.\n{output}" if output and not ticket.files else None


@step
async def _work(job: Attempt, conflicted: list[str], is_guest: bool) -> Run | None:
    ticket = job.ticket
    merged = (
        f"\n\n## Conflicts\n\n{ticket.target} has been merged in. Resolve the conflicts in: {', '.join(conflicted)}"
    )
    work = Job(
        prompt=job.brief + merged * bool(conflicted),
        cwd=ticket.worktree,
        tools=ticket.rules.tools,
        attended=False,
        read_only=(await asyncio.to_thread(git.common_folder, ticket.worktree),),
        budget_usd=_left(ticket),
    )
    return await parent.run(Launch(digest(job.id), job.id, "worker", ticket, ticket.lane, work, is_guest))


@step
async def _commit(ticket: Ticket, conflicted: list[str]) -> Attempted:
    return await asyncio.to_thread(worktrees.commit, ticket, conflicted)


@step
async def _judge(job: Review) -> Reviewed:
    """The judge has a folder of its own, so that it takes no instruction file of the worker's for the user's."""
    ticket, tier, commit = job.ticket, job.tier, job.ticket.commit or ""
    diff = await asyncio.to_thread(git.diff, ticket.repository, ticket.base_ref, commit)
    flags, lane = flags_of(diff, ticket), tier.lane or ticket.lane
    verdict = Verdict(commit, " ".join(filter(None, (lane, tier.model, tier.effort))), "unreadable", flags=flags)
    if len(diff) > _DIFF_CHARACTERS:
        return Reviewed(replace(verdict, ruling="needs_a_person", findings=("The diff is too large to judge.",)), None)
    (folder := parent.home.root.resolve() / "reviews" / job.id).mkdir(parents=True, exist_ok=True)
    (folder / "change.diff").write_text(diff, "utf-8")
    work = Job(
        prompt=briefs.judge_brief(
            ticket, job.scope, flags, diff if len(diff) < _INLINE_DIFF_CHARACTERS else None, job.is_top
        ),
        cwd=str(folder),
        model=tier.model,
        effort=tier.effort,
        tools=READING_TOOLS,
        attended=False,
        readable=(ticket.worktree,),
        budget_usd=_left(ticket),
        schema=briefs.VERDICT_SCHEMA,
    )
    run = await parent.run(Launch(digest(job.id), job.id, "judge", ticket, lane, work))
    shutil.rmtree(folder, ignore_errors=True)
    if not run or run.outcome != "success":
        return Reviewed(replace(verdict, findings=(run.result,) if run else (), run=run.id if run else None), run)
    ruling, findings, evidence = (run.structured[name] for name in ("ruling", "findings", "evidence"))
    if '"ruling"' in diff and json.dumps(evidence, ensure_ascii=False) in diff:  # it may only have quoted the worker
        return Reviewed(replace(verdict, findings=("The verdict was copied from the diff.",), run=run.id), run)
    findings = tuple(finding[:2000] for finding in findings[:50])
    return Reviewed(replace(verdict, ruling=ruling, findings=findings, evidence=evidence[:4000], run=run.id), run)


@step
async def _stack(job: Trial) -> tuple[dict[str, str], dict[str, str]]:
    return await asyncio.to_thread(trials.stack, parent.home, job)


@step
async def _check(base: str, commit: str, tickets: list[Ticket], commands: list[str]) -> Checked:
    return await trials.check(parent.home, parent.settings(), base, commit, tickets, commands)


def _left(ticket: Ticket) -> float:
    return max(round(ticket.budget_usd - ticket.cost_usd, 4), 0.0001)
