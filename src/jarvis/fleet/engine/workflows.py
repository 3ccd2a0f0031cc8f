"""One DBOS workflow for each kind of job. After a crash or an upgrade, only an unfinished step runs again.

The steps keep their names, their order and the shapes of their results from one release to the next.
"""

import asyncio
import shutil
from collections.abc import Awaitable, Callable
from pathlib import Path

from msgspec.structs import replace

from jarvis.fleet.engine.daemon import daemon
from jarvis.fleet.engine.durable import step, workflow
from jarvis.fleet.jobs.orders import budget_left
from jarvis.fleet.jobs.protocol import Attempt, Launch, Review, Trial, Verify
from jarvis.fleet.judging import baseline, checks, judges, verifying
from jarvis.fleet.judging.guarded import flags_of
from jarvis.fleet.merging import trials
from jarvis.fleet.tickets.model import Checked, Ticket, Verdict
from jarvis.fleet.tickets.results import Attempted, Reviewed, Tried, Verified, failure_on_target
from jarvis.fleet.working import briefs, worktrees
from jarvis.fleet.working.workspaces import workspace_for_worker
from jarvis.harness.guidance import conventions
from jarvis.harness.runner import Job
from jarvis.harness.toolnames import READING_TOOLS
from jarvis.runs.model import Run
from jarvis.sessions.state import digest
from jarvis.workspace import git
from jarvis.workspace.workspace import StoppedError, stop_request

_DIFF_CHARACTERS = 5_000_000


@workflow(stored_as="attempt")
async def attempt(job: Attempt) -> Attempted:
    return await make_attempt(job, is_hosted=False)


async def make_attempt(
    job: Attempt, *, is_hosted: bool, before_work: Callable[[], Awaitable[None]] | None = None
) -> Attempted:
    """Prepare the worktree, try the checks on the target, run the worker, and commit its work."""
    conflicted = await _prepare(job.ticket)
    if job.ticket.is_judged_as_it_is:
        return await _commit(job.ticket, conflicted)
    tried = await _set_up(job)
    if isinstance(tried, str):
        return replace(await _commit(job.ticket, conflicted), obstacle=tried)
    if tried and not tried.passed:
        return replace(await _commit(job.ticket, conflicted), obstacle=failure_on_target(tried), baseline=tried)
    if before_work:
        await before_work()
    run = await _work(job, conflicted, is_hosted)
    return replace(await _commit(job.ticket, conflicted), run=run, baseline=tried)


@workflow(stored_as="verify")
async def verify(job: Verify) -> Verified:
    return await _verify(job)


@workflow(stored_as="review")
async def review(job: Review) -> Reviewed:
    return await _judge(job)


@workflow(stored_as="trial")
async def trial(job: Trial) -> Tried:
    """Check the tickets stacked on each other. If that fails, a binary search finds the first one that breaks it."""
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
    culprit = None
    if failure:
        culprit = stacked[good].id
    return Tried(passed, proof, culprit, failure, conflicts, commits)


@step
async def _prepare(ticket: Ticket) -> list[str]:
    await checks.require_sandbox()
    return await asyncio.to_thread(worktrees.prepare, daemon.home, ticket)


@step
async def _set_up(job: Attempt) -> str | Checked | None:
    """Try the checks on the target, then make the worktree ready. Return the former's result, or why it is not."""
    stop_request.set(daemon.stop_requests[job.id])
    try:
        return await _try_and_set_up(job.ticket, job.scope)
    except StoppedError:  # the daemon will start no worker either
        return None


async def _try_and_set_up(ticket: Ticket, scope: str) -> str | Checked | None:
    settings = daemon.settings()
    target = await asyncio.to_thread(git.git, ticket.repository, "rev-parse", ticket.base_ref)
    tried = await baseline.try_target(daemon.home, settings, ticket, target, scope)
    if tried and not tried.passed:
        return tried
    workspace = await asyncio.to_thread(workspace_for_worker, daemon.home, settings, ticket)
    failure = await workspace.set_up_for_work(has_work=bool(ticket.files))
    # Once a worker has been at it, a failure may be that worker's to mend.
    if failure and not ticket.files and not ticket.fixes_target:
        return f"The set-up command `{failure.command}` failed.\n{failure.output}"
    return tried


@step
async def _work(job: Attempt, conflicted: list[str], is_hosted: bool) -> Run | None:
    ticket = job.ticket
    workspace = await asyncio.to_thread(workspace_for_worker, daemon.home, daemon.settings(), ticket)
    trusted_project = None
    if ticket.trusted and not is_hosted:
        trusted_project = ticket.repository
    work = Job(
        prompt=briefs.with_conflicts(job.brief, ticket, conflicted),
        cwd=ticket.worktree,
        tools=ticket.rules.tools,
        attended=False,
        read_only=(await asyncio.to_thread(git.common_folder, ticket.worktree),),
        # What the settings open for checks stays closed to a model.
        sandbox=replace(workspace.sandbox, network=False, writable=(workspace.cache,)),
        trusted_project=trusted_project,
        budget_usd=budget_left(ticket),
    )
    return await daemon.run(Launch(digest(job.id), job.id, "worker", ticket, ticket.lane, work, is_hosted))


@step
async def _commit(ticket: Ticket, conflicted: list[str]) -> Attempted:
    return await asyncio.to_thread(worktrees.commit, daemon.home, ticket, conflicted)


@step
async def _verify(job: Verify) -> Verified:
    stop_request.set(daemon.stop_requests[job.id])
    try:
        return await verifying.verify(daemon.home, daemon.settings(), job.ticket)
    except StoppedError:
        return Verified(job.ticket.commit or "", job.ticket.files)


@step
async def _judge(job: Review) -> Reviewed:
    """Run a judge in a folder of its own, so that it takes no instruction file of the worker's for the user's."""
    ticket = job.ticket
    tier = job.tier
    commit = ticket.commit or ""
    lane = tier.lane or ticket.lane
    diff = await asyncio.to_thread(git.diff, ticket.repository, ticket.base or ticket.base_ref, commit)
    judge_name = " ".join(part for part in (lane, tier.model, tier.effort) if part)
    verdict = Verdict(commit, judge_name, "unreadable", flags=flags_of(diff, ticket))
    if len(diff) > _DIFF_CHARACTERS:
        return Reviewed(replace(verdict, ruling="needs_a_person", findings=("The diff is too large to judge.",)), None)

    folder = daemon.home.root.resolve() / "reviews" / job.id
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "change.diff").write_text(diff, "utf-8")
    guidance = ""
    if ticket.trusted:
        guidance = await asyncio.to_thread(conventions, Path(ticket.repository))
    work = Job(
        prompt=judges.judge_brief(ticket, job.scope, verdict.flags, diff, job.is_top, guidance),
        cwd=str(folder),
        model=tier.model,
        effort=tier.effort,
        tools=READING_TOOLS,
        attended=False,
        readable=(ticket.worktree,),
        budget_usd=budget_left(ticket),
        schema=judges.VERDICT_SCHEMA,
    )
    run = await daemon.run(Launch(digest(job.id), job.id, "judge", ticket, lane, work))
    shutil.rmtree(folder, ignore_errors=True)
    return Reviewed(judges.verdict_from(run, verdict, diff), run)


@step
async def _stack(job: Trial) -> tuple[dict[str, str], dict[str, str]]:
    return await asyncio.to_thread(trials.stack, daemon.home, job)


@step
async def _check(base: str, commit: str, tickets: list[Ticket], commands: list[str]) -> Checked:
    return await checks.check(daemon.home, daemon.settings(), base, commit, tickets, commands)
