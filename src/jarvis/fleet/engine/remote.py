"""An attempt on another machine. The job travels on a DBOS queue, and its commits through the git remote.

`remote_attempt` runs on the machine that holds the ticket, and `hosted_attempt` on the one that does the work. The
first takes a commit only while it still waits for that job, so a machine that was given up and comes back can change
nothing. Each job has refs of its own on the remote: `base`, `start` and `end`.
"""

import asyncio
import contextlib
import functools
import os

import msgspec
from dbos import DBOS, SetWorkflowID
from msgspec.structs import replace

from jarvis.core.errors import JarvisError
from jarvis.core.locks import locked
from jarvis.fleet.engine import workflows
from jarvis.fleet.engine.daemon import daemon
from jarvis.fleet.engine.durable import step, workflow
from jarvis.fleet.engine.heartbeat import HOSTED_SUFFIX, heartbeat
from jarvis.fleet.engine.leases import Lease, leases
from jarvis.fleet.jobs.protocol import Attempt, Leave, RemoteAttempt
from jarvis.fleet.merging import checkout
from jarvis.fleet.tickets.results import Attempted
from jarvis.fleet.working import worktrees
from jarvis.sessions.state import digest
from jarvis.workspace import submodules
from jarvis.workspace.git import git, succeeds

SHARED_QUEUE = "visits"

_LOOK_SECONDS = 0.2
_HAND_BACK_SECONDS = 60
_SIGN_OFF_SECONDS = 5


@workflow(stored_as="errand")
async def remote_attempt(job: RemoteAttempt) -> Attempted:
    """Send an attempt to another machine, and take in its work. If none comes, return the ticket's work as it was."""
    url = await _publish(job)
    with SetWorkflowID(job.id + HOSTED_SUFFIX):
        await DBOS.enqueue_workflow_async(
            queue_of(job.host), hosted_attempt, msgspec.to_builtins(replace(job, url=url))
        )
    result = await _wait(job)
    return await _collect(job, result)


@workflow(stored_as="visit")
async def hosted_attempt(job: RemoteAttempt) -> Attempted:
    """Make an attempt for another machine, in a clone of this machine's own."""
    if leases.is_leaving:  # DBOS takes from the queue until the engine ends, and the sender then takes the job back
        await asyncio.Event().wait()
    lease = Lease()
    leases.by_job[job.id] = lease
    before_work = None
    if job.host:  # a set-up can take minutes, and the sender's limits may have run out meanwhile
        before_work = functools.partial(leases.wait_for_direction, lease)
    try:
        local = await _arrive(job)
        result = await workflows.make_attempt(local, is_hosted=True, before_work=before_work)
        why_not_pushed = await _depart(job, local, result.commit)
    finally:
        del leases.by_job[job.id]
    if why_not_pushed:  # the run goes back all the same, for its cost, and HEAD gives the sender nothing to fetch
        result = replace(result, commit="HEAD", obstacle=why_not_pushed)
    return replace(result, handed_back=leases.is_leaving or lease.direction == "stop")


async def leave() -> None:
    """Hand back every hosted job. Sign off only once each has pushed its work, or its sender would give that up."""
    leases.is_leaving = True
    with contextlib.suppress(Exception):  # whatever goes wrong, the sender finds this machine silent in the end
        async with asyncio.timeout(_HAND_BACK_SECONDS):
            for job_id in list(leases.by_job):
                await DBOS.wait_first_async([await DBOS.retrieve_workflow_async(job_id + HOSTED_SUFFIX)])
    with contextlib.suppress(Exception):
        await asyncio.wait_for(heartbeat.sign_off(), _SIGN_OFF_SECONDS)
    daemon.send(Leave())


def queue_of(host: str | None) -> str:
    """Return the queue of one machine, or the one that all of them take from."""
    if not host:
        return SHARED_QUEUE
    return f"{SHARED_QUEUE}-{host}"


@step
async def _publish(job: RemoteAttempt) -> str:
    return await asyncio.to_thread(_push_start, job)


@step
async def _wait(job: RemoteAttempt) -> Attempted | None:
    """Return the other machine's result. Cancel the job if that machine is lost, or if it is stopped while queued."""
    workflow_id = job.id + HOSTED_SUFFIX
    while True:
        status = await DBOS.get_workflow_status_async(workflow_id)
        if not status or status.status == "CANCELLED":
            return None
        if status.status == "SUCCESS":
            return msgspec.convert(status.output, Attempted)
        if status.status == "PENDING":
            is_given_up = _is_lost(status.executor_id)
        elif status.status == "ENQUEUED":
            is_given_up = _is_lost(job.host) or daemon.stop_requests[job.id].is_set()
        else:
            raise JarvisError(f"It failed on another machine. {status.error}")
        if is_given_up:
            await DBOS.cancel_workflow_async(workflow_id)
            return None
        await asyncio.sleep(_LOOK_SECONDS)


@step
async def _collect(job: RemoteAttempt, result: Attempted | None) -> Attempted:
    return await asyncio.to_thread(_fetch_end, job, result)


@step
async def _arrive(job: RemoteAttempt) -> Attempt:
    return await asyncio.to_thread(_fetch_start, job)


@step
async def _depart(job: RemoteAttempt, local: Attempt, commit: str) -> str | None:
    return await asyncio.to_thread(_push_end, job, local, commit)


def _is_lost(host: str | None) -> bool:
    """Return whether a machine is known to take no more tickets, or with None whether all are."""
    if heartbeat.live is None:
        return False
    if not host:
        return not heartbeat.live
    return host not in heartbeat.live


def _push_start(job: RemoteAttempt) -> str:
    """Push the ticket's work so far, and return the remote's URL."""
    ticket = job.ticket
    worktrees.prepare(daemon.home, ticket)
    work = worktrees.commit(daemon.home, ticket, [])
    url = git(ticket.repository, "remote", "get-url", "--", ticket.rules.remote)
    submodules.empty(ticket.worktree)  # what comes back may pin other commits
    refspecs = (f"+{work.base}:{_ref(job, 'base')}", f"+{work.commit}:{_ref(job, 'start')}")
    git(ticket.repository, "push", "--quiet", "--", url, *refspecs)
    return url


def _fetch_start(job: RemoteAttempt) -> Attempt:
    """Fetch the ticket's work into a clone on this machine, and return an ordinary attempt on that clone."""
    root = daemon.home.root.resolve()
    clone = str(root / "clones" / digest(job.url))
    target = f"base/{job.id}"
    branch = f"work/{job.id}"
    os.makedirs(clone, exist_ok=True)
    with locked(daemon.home, "worktrees.lock"):
        git(clone, "init", "--quiet", "--bare")
        refspecs = (f"+{_ref(job, 'base')}:refs/heads/{target}", f"{_ref(job, 'start')}:refs/heads/{branch}")
        git(clone, "fetch", "--quiet", "--no-tags", "--", job.url, *refspecs)
    ticket = replace(
        job.ticket,
        repository=clone,
        target=target,
        branch=branch,
        worktree=str(root / "worktrees" / digest(job.id)),
        rules=replace(job.ticket.rules, merge="local"),
    )
    return Attempt(job.id, ticket, job.brief, job.scope)


def _push_end(job: RemoteAttempt, local: Attempt, commit: str) -> str | None:
    """Push the finished work and remove its worktree, or else return why it could not be pushed."""
    ticket = replace(local.ticket, commit=commit)
    try:
        git(ticket.repository, "push", "--quiet", "--", job.url, f"+{commit}:{_ref(job, 'end')}")
    except JarvisError as error:
        return f"Its work could not be pushed, and stays in {ticket.worktree} on that machine.\n{error}"
    checkout.tidy(daemon.home, ticket)
    succeeds(ticket.repository, "update-ref", "-d", ticket.base_ref)
    return None


def _fetch_end(job: RemoteAttempt, result: Attempted | None) -> Attempted:
    """Bring the other machine's commit into the ticket's worktree. What it changed is worked out here again."""
    ticket = job.ticket
    url = git(ticket.repository, "remote", "get-url", "--", ticket.rules.remote)
    end = _ref(job, "end")
    if result and not succeeds(ticket.worktree, "merge-base", "--is-ancestor", result.commit, "HEAD"):
        try:
            with locked(daemon.home, "worktrees.lock"):
                git(ticket.repository, "fetch", "--quiet", "--no-write-fetch-head", "--no-tags", "--", url, end)
            git(ticket.worktree, "merge", "--quiet", "--ff-only", "--end-of-options", result.commit)
        except JarvisError as error:
            obstacle = f"Its work could not be taken, and stays at {end} on the remote.\n{error}"
            return replace(worktrees.commit(daemon.home, ticket, []), run=result.run, obstacle=obstacle)

    used_refs = [_ref(job, "base"), _ref(job, "start")]
    if result:
        used_refs.append(end)
    succeeds(ticket.repository, "push", "--quiet", "--", url, *(f":{ref}" for ref in used_refs))
    own = worktrees.commit(daemon.home, ticket, [])
    if not result:
        return own
    complaint = result.complaint or own.complaint
    return replace(result, commit=own.commit, base=own.base, files=own.files, complaint=complaint)


def _ref(job: RemoteAttempt, name: str) -> str:
    return f"refs/jarvis/{job.id}/{name}"
