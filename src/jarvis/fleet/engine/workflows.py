"""The kinds of job. DBOS records each step, so after a crash or an upgrade only an unfinished one runs again.

The steps keep their names, their order and the shapes of their results from one release to the next.
"""

import asyncio
import json
import shutil
from collections.abc import Awaitable, Callable
from pathlib import Path

from msgspec.structs import replace

from jarvis.fleet.engine.daemon import parent
from jarvis.fleet.engine.durable import step, workflow
from jarvis.fleet.jobs.protocol import Attempt, Attempted, Launch, Review, Reviewed, Trial, Tried, Verified, Verify
from jarvis.fleet.judging import baseline, checks, verifying
from jarvis.fleet.judging.guarded import flags_of
from jarvis.fleet.merging import trials
from jarvis.fleet.tickets.model import Checked, Ticket, Verdict
from jarvis.fleet.working import briefs, worktrees
from jarvis.fleet.working.workspaces import workspace_for_worker
from jarvis.harness.guidance import conventions
from jarvis.harness.runner import Job
from jarvis.harness.toolnames import READING_TOOLS
from jarvis.runs.model import Run
from jarvis.sessions.state import digest
from jarvis.workspace import git
from jarvis.workspace.workspace import StoppedError, stop_request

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
    tried = await _set_up(job)
    if isinstance(tried, str):
        return replace(await _commit(job.ticket, conflicted), obstacle=tried)
    if tried and not tried.passed:
        return replace(await _commit(job.ticket, conflicted), obstacle=briefs.failure_on_target(tried), baseline=tried)
    if before_work:
        await before_work()
    run = await _work(job, conflicted, is_guest)
    return replace(await _commit(job.ticket, conflicted), run=run, baseline=tried)


@workflow
async def verify(job: Verify) -> Verified:
    return await _verify(job)


@workflow
async def review(job: Review) -> Reviewed:
    return await _judge(job)


@workflow
async def trial(job: Trial) -> Tried:
    """If the whole stack fails, a binary search finds the first ticket that does. Those under it have then passed."""
    commits, conflicts = await _stack(job)
    stacked = [ticket for ticket in job.tickets if ticket.id in commits]
    proof = None
    failure = None
    good = 0
    bad = len(stacked) + 1
    size = len(stacked)
    while size > good:
        commands = list(dict.fromkeys(command for ticket in stacked[:size] for command in ticket.checks))
        checked = await _check(job.base, commits[stacked[size - 1].id], stacked[:size], commands)
        if checked.passed:
            good = size
            proof = checked
        else:
            bad = size
            failure = checked
        size = (good + bad) // 2
    passed = tuple(ticket.id for ticket in stacked[:good])
    culprit = stacked[good].id if failure else None
    return Tried(passed, proof, culprit, failure, conflicts, commits)


@step
async def _prepare(ticket: Ticket) -> list[str]:
    await checks.require_sandbox()
    return await asyncio.to_thread(worktrees.prepare, parent.home, ticket)


@step
async def _set_up(job: Attempt) -> str | Checked | None:
    """Try the checks on the target, then make the worktree ready. Return the former's result, or why it is not."""
    stop_request.set(parent.stop_requests[job.id])
    try:
        return await _try_and_set_up(job.ticket, job.scope)
    except StoppedError:  # the daemon will start no worker either
        return None


async def _try_and_set_up(ticket: Ticket, scope: str) -> str | Checked | None:
    settings = parent.settings()
    target = await asyncio.to_thread(git.git, ticket.repository, "rev-parse", ticket.base_ref)
    tried = await baseline.try_target(parent.home, settings, ticket, target, scope)
    if tried and not tried.passed:
        return tried
    workspace = await asyncio.to_thread(workspace_for_worker, parent.home, settings, ticket)
    failure = await workspace.set_up_for_work(has_work=bool(ticket.files))
    # Once a worker has been at it, a failure may be that worker's to mend.
    if failure and not ticket.files and not ticket.fixes_target:
        return f"The set-up command `{failure.command}` failed.\n{failure.output}"
    return tried


@step
async def _work(job: Attempt, conflicted: list[str], is_guest: bool) -> Run | None:
    ticket = job.ticket
    workspace = await asyncio.to_thread(workspace_for_worker, parent.home, parent.settings(), ticket)
    work = Job(
        prompt=briefs.with_conflicts(job.brief, ticket, conflicted),
        cwd=ticket.worktree,
        tools=ticket.rules.tools,
        attended=False,
        read_only=(await asyncio.to_thread(git.common_folder, ticket.worktree),),
        # What the settings open for checks stays closed to a model.
        sandbox=replace(workspace.sandbox, network=False, writable=(workspace.cache,)),
        trusted_project=ticket.repository if ticket.trusted and not is_guest else None,
        budget_usd=_left(ticket),
    )
    return await parent.run(Launch(digest(job.id), job.id, "worker", ticket, ticket.lane, work, is_guest))


@step
async def _commit(ticket: Ticket, conflicted: list[str]) -> Attempted:
    return await asyncio.to_thread(worktrees.commit, parent.home, ticket, conflicted)


@step
async def _verify(job: Verify) -> Verified:
    stop_request.set(parent.stop_requests[job.id])
    try:
        return await verifying.verify(parent.home, parent.settings(), job.ticket)
    except StoppedError:
        return Verified(job.ticket.commit or "", job.ticket.files)


@step
async def _judge(job: Review) -> Reviewed:
    """The judge has a folder of its own, so that it takes no instruction file of the worker's for the user's."""
    ticket, tier, commit = job.ticket, job.tier, job.ticket.commit or ""
    diff = await asyncio.to_thread(git.diff, ticket.repository, ticket.base or ticket.base_ref, commit)
    flags, lane = flags_of(diff, ticket), tier.lane or ticket.lane
    verdict = Verdict(commit, " ".join(filter(None, (lane, tier.model, tier.effort))), "unreadable", flags=flags)
    if len(diff) > _DIFF_CHARACTERS:
        return Reviewed(replace(verdict, ruling="needs_a_person", findings=("The diff is too large to judge.",)), None)
    (folder := parent.home.root.resolve() / "reviews" / job.id).mkdir(parents=True, exist_ok=True)
    (folder / "change.diff").write_text(diff, "utf-8")
    inline = diff if len(diff) < _INLINE_DIFF_CHARACTERS else None
    guidance = await asyncio.to_thread(conventions, Path(ticket.repository)) if ticket.trusted else ""
    work = Job(
        prompt=briefs.judge_brief(ticket, job.scope, flags, inline, job.is_top, guidance),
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
    return await checks.check(parent.home, parent.settings(), base, commit, tickets, commands)


def _left(ticket: Ticket) -> float:
    return max(round(ticket.budget_usd - ticket.cost_usd, 4), 0.0001)
