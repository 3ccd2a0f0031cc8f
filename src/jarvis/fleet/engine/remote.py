"""An attempt on another machine. Commits travel through the git remote, under refs of that attempt alone.

Only the daemon that holds the ticket judges and merges. It takes a visit's commit only while it still waits for that
visit, so a machine that was given up for dead and comes back can change nothing.
"""

import asyncio
import contextlib
import os
import time

import msgspec
from dbos import DBOS, SetWorkflowID
from msgspec.structs import replace

from jarvis.core.errors import JarvisError
from jarvis.core.feature import pause_for
from jarvis.core.locks import locked
from jarvis.fleet.engine import workflows
from jarvis.fleet.engine.daemon import parent
from jarvis.fleet.engine.durable import step, workflow
from jarvis.fleet.engine.heartbeat import Stay, roll
from jarvis.fleet.jobs.protocol import Attempt, Attempted, CallOff, Errand, HandOver, Leave
from jarvis.fleet.merging import checkout
from jarvis.fleet.working import worktrees
from jarvis.sessions.state import digest
from jarvis.workspace import submodules
from jarvis.workspace.git import git, succeeds

QUEUE = "visits"

_LOOK_SECONDS = 0.2
_HAND_BACK_SECONDS, _SIGN_OFF_SECONDS = 60, 5


@workflow
async def errand(job: Errand) -> Attempted:
    """With no result from abroad it returns the ticket as it was, to be queued again."""
    url = await _publish(job)
    with SetWorkflowID(_visit_of(job.id)):
        await DBOS.enqueue_workflow_async(queue_of(job.host), visit, msgspec.to_builtins(replace(job, url=url)))
    return await _collect(job, await _wait(job))


@workflow
async def visit(job: Errand) -> Attempted:
    if roll.leaving:  # DBOS takes from the queue until the engine ends, and the sender then takes it back
        await asyncio.Event().wait()
    stay = roll.visits[job.id] = Stay()
    watch = asyncio.ensure_future(_obey(job, stay))

    async def ask() -> None:
        """A set-up command can take minutes, and the sender's terms may have run out meanwhile."""
        stay.is_asking = bool(job.host)
        while stay.is_asking and not watch.done():  # noqa: ASYNC110
            await asyncio.sleep(_LOOK_SECONDS)

    try:
        local = await _arrive(job)
        result = await workflows.carry_out(local, is_guest=True, before_work=ask)
        if stranded := await _depart(job, local, result.commit):  # its cost goes home all the same
            result = replace(result, commit="HEAD", obstacle=stranded)  # the sender's own, so it fetches nothing
    finally:
        watch.cancel()
        roll.visits.pop(job.id, None)
    return replace(result, handed_back=roll.leaving or stay.called_off.is_set())


async def _obey(job: Errand, stay: Stay) -> None:
    """A sender that has fallen silent cannot hold the run to its terms, so that ends it too."""
    is_asked = False
    while not stay.called_off.is_set() and time.monotonic() < stay.lapses_at:
        if stay.word == "hand over" and not is_asked:
            is_asked = True
            parent.tell(HandOver(job.id))
        stay.is_asking &= not stay.word
        await pause_for(stay.called_off, _LOOK_SECONDS)
    stay.called_off.set()
    parent.tell(CallOff(job.id))


async def leave() -> None:
    """Off the roll only after each visit has pushed its work, as its sender would otherwise give it up."""
    roll.leaving, visits = True, dict(roll.visits)
    for stay in visits.values():
        stay.called_off.set()
    with contextlib.suppress(Exception):  # whatever went wrong, the sender finds this host silent in the end
        async with asyncio.timeout(_HAND_BACK_SECONDS):
            for name in visits:
                while (status := await DBOS.get_workflow_status_async(_visit_of(name))) and status.status == "PENDING":  # noqa: ASYNC110
                    await asyncio.sleep(_LOOK_SECONDS)
    roll.to_leave = asyncio.Event()
    with contextlib.suppress(TimeoutError):
        await asyncio.wait_for(roll.to_leave.wait(), _SIGN_OFF_SECONDS)
    parent.tell(Leave())


@step
async def _publish(job: Errand) -> str:
    def publish() -> str:
        ticket = job.ticket
        worktrees.prepare(parent.home, ticket)
        work = worktrees.commit(parent.home, ticket, [])
        url = git(ticket.repository, "remote", "get-url", "--", ticket.rules.remote)
        submodules.empty(ticket.worktree)  # what comes back may pin other commits
        git(
            ticket.repository,
            "push",
            "--quiet",
            "--",
            url,
            f"+{work.base}:{_ref(job, 'base')}",
            f"+{work.commit}:{_ref(job, 'start')}",
        )
        return url

    return await asyncio.to_thread(publish)


@step
async def _wait(job: Errand) -> Attempted | None:
    name = _visit_of(job.id)
    while status := await DBOS.get_workflow_status_async(name):
        if status.status == "SUCCESS":
            return msgspec.convert(status.output, Attempted)
        if status.status not in ("ENQUEUED", "PENDING", "CANCELLED"):
            raise JarvisError(f"It failed on another machine. {status.error}")
        is_taken, is_called_off = status.status == "PENDING", job.id in parent.called_off
        host = status.executor_id if is_taken else job.host
        is_lost = roll.live is not None and (host not in roll.live if host else not roll.live)
        if is_lost or is_called_off:
            roll.to_call_off.add(job.id)
            parent.called_off -= {job.id} if is_taken else set()
        if status.status == "CANCELLED" or is_lost or (is_called_off and not is_taken):
            await DBOS.cancel_workflow_async(name)
            break
        await asyncio.sleep(_LOOK_SECONDS)
    return None


@step
async def _collect(job: Errand, result: Attempted | None) -> Attempted:
    """What changed is worked out here again, and not taken on the other machine's word."""

    def collect() -> Attempted:
        ticket, refs = job.ticket, [_ref(job, name) for name in ("base", "start", "end")]
        url = git(ticket.repository, "remote", "get-url", "--", ticket.rules.remote)
        if result and not succeeds(ticket.worktree, "merge-base", "--is-ancestor", result.commit, "HEAD"):
            try:
                with locked(parent.home, "worktrees.lock"):
                    git(ticket.repository, "fetch", "--quiet", "--no-write-fetch-head", "--no-tags", "--", url, refs[2])
                git(ticket.worktree, "merge", "--quiet", "--ff-only", "--end-of-options", result.commit)
            except JarvisError as error:
                stranded = f"Its work could not be taken, and stays at {refs[2]} on the remote.\n{error}"
                return replace(worktrees.commit(parent.home, ticket, []), run=result.run, obstacle=stranded)
        succeeds(ticket.repository, "push", "--quiet", "--", url, *(f":{ref}" for ref in refs[: 2 + bool(result)]))
        own = worktrees.commit(parent.home, ticket, [])
        if not result:
            return own
        return replace(
            result, commit=own.commit, base=own.base, files=own.files, complaint=result.complaint or own.complaint
        )

    return await asyncio.to_thread(collect)


@step
async def _arrive(job: Errand) -> Attempt:
    def arrive() -> Attempt:
        root, target, branch = parent.home.root.resolve(), f"base/{job.id}", f"work/{job.id}"
        os.makedirs(clone := str(root / "clones" / digest(job.url)), exist_ok=True)
        with locked(parent.home, "worktrees.lock"):
            git(clone, "init", "--quiet", "--bare")
            wanted = (f"+{_ref(job, 'base')}:refs/heads/{target}", f"{_ref(job, 'start')}:refs/heads/{branch}")
            git(clone, "fetch", "--quiet", "--no-tags", "--", job.url, *wanted)
        place = {
            "repository": clone,
            "target": target,
            "branch": branch,
            "worktree": str(root / "worktrees" / digest(job.id)),
        }
        ticket = replace(job.ticket, rules=replace(job.ticket.rules, merge="local"), **place)
        return Attempt(job.id, ticket, job.brief, job.scope)

    return await asyncio.to_thread(arrive)


@step
async def _depart(job: Errand, local: Attempt, commit: str) -> str | None:
    """Its worktree goes only once its commit is on the remote. Otherwise it returns why not."""
    ticket = replace(local.ticket, commit=commit)
    try:
        await asyncio.to_thread(
            git, ticket.repository, "push", "--quiet", "--", job.url, f"+{commit}:{_ref(job, 'end')}"
        )
    except JarvisError as error:
        return f"Its work could not be pushed, and stays in {ticket.worktree} on that machine.\n{error}"
    await asyncio.to_thread(checkout.tidy, parent.home, ticket)
    with contextlib.suppress(JarvisError):
        await asyncio.to_thread(git, ticket.repository, "update-ref", "-d", ticket.base_ref)
    return None


def queue_of(host: str | None) -> str:
    return f"{QUEUE}-{host}" if host else QUEUE


def _visit_of(job_id: str) -> str:
    return f"{job_id}-visit"


def _ref(job: Errand, name: str) -> str:
    return f"refs/jarvis/{job.id}/{name}"
