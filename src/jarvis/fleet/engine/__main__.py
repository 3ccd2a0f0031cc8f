"""`python -m jarvis.fleet.engine HOME [--serve]`. It lives as long as its input, which the daemon holds."""

import asyncio
import contextlib
import os
import secrets
import sys
import time
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal, NoReturn

import msgspec
import psutil
from dbos import DBOS, DBOSConfig, DBOSPortableJSONSerializer, SetWorkflowID
from sqlalchemy import URL

from jarvis.core.files import read_text, write_text
from jarvis.core.home import Home
from jarvis.core.locks import locked
from jarvis.fleet.engine import remote, workflows
from jarvis.fleet.engine.daemon import daemon
from jarvis.fleet.engine.heartbeat import heartbeat
from jarvis.fleet.engine.leases import leases
from jarvis.fleet.jobs.protocol import (
    Attempt,
    Directions,
    Done,
    Finished,
    FleetJob,
    HostStatus,
    Leave,
    RemoteAttempt,
    Review,
    ToEngine,
    Trial,
    Verify,
)

_VERSION = "1"
"""It never changes, or DBOS would leave the workflows of the last release pending. Change one with `DBOS.patch`."""
_KEPT_SECONDS = 7 * 86400
_WORKFLOWS = {
    Attempt: workflows.attempt,
    RemoteAttempt: remote.remote_attempt,
    Verify: workflows.verify,
    Review: workflows.review,
    Trial: workflows.trial,
}
# Without these, a connection that was cut hangs for many minutes before a new one is tried.
_POSTGRES_TIMEOUTS = {"connect_timeout": 5, "tcp_user_timeout": 10_000, "keepalives_idle": 5}


async def _perform(job: FleetJob) -> None:
    """Carry out a job and report its result. One that was begun before goes on from its last finished step."""
    try:
        with SetWorkflowID(job.id):
            handle = await DBOS.start_workflow_async(_WORKFLOWS[type(job)], msgspec.to_builtins(job))
        daemon.send(Done(job.id, await handle.get_result(polling_interval_sec=0.2)))
    except Exception as error:  # whatever went wrong, the ticket must not wait for ever
        daemon.send(Done(job.id, error=str(error) or repr(error)))
    daemon.stop_requests.pop(job.id, None)


async def _forget_old_workflows() -> None:
    cutoff = time.time() - _KEPT_SECONDS
    old = await DBOS.list_workflows_async(
        end_time=datetime.fromtimestamp(cutoff, UTC).isoformat(),
        status=["SUCCESS", "ERROR"],
        load_input=False,
        load_output=False,
    )
    # A machine's own workflow is updated for as long as that machine is in use.
    await DBOS.delete_workflows_async([each.workflow_id for each in old if (each.updated_at or 0) < cutoff * 1000])


def _host_id(home: Home) -> str:
    """Return this machine's lasting id. DBOS recovers a workflow only on the executor that began it."""
    path = home.root / "private" / "host.id"
    host_id = read_text(path)
    if not host_id:
        host_id = secrets.token_hex(8)
        write_text(path, host_id)
    return host_id


async def _start_dbos(home: Home, host_id: str, serves: bool) -> None:
    settings = daemon.settings().fleet
    config: DBOSConfig = {
        "name": "jarvis",
        "system_database_url": URL.create("sqlite", database=f"{home.root}/private/fleet.db").render_as_string(),
        "application_version": _VERSION,
        "executor_id": host_id,
        "serializer": DBOSPortableJSONSerializer(),
        "log_level": "ERROR",
    }
    if settings.database_url:
        config["system_database_url"] = settings.database_url.replace("postgres://", "postgresql://", 1)
        config["db_engine_kwargs"] = {"connect_args": dict(_POSTGRES_TIMEOUTS)}
    DBOS(config=config)
    own_queue = remote.queue_of(host_id)
    DBOS.listen_queues([remote.SHARED_QUEUE, own_queue] if serves else [])
    DBOS.launch()

    if settings.database_url:
        on_conflict: Literal["never_update", "always_update"] = "always_update"
        if settings.serves:  # the machine that holds the tickets sets the number of workers on every machine
            on_conflict = "never_update"
        await DBOS.register_queue_async(
            remote.SHARED_QUEUE, worker_concurrency=settings.cap, polling_interval_sec=0.25, on_conflict=on_conflict
        )
    if serves:  # whoever sends to this machine alone counts its slots
        await DBOS.register_queue_async(own_queue, polling_interval_sec=0.25, on_conflict="always_update")
    await _forget_old_workflows()


async def _serve(home: Home, serves: bool) -> None:
    lines = await daemon.connect(home)
    (home.root / "private").mkdir(mode=0o700, exist_ok=True)
    host_id = _host_id(home)
    await _start_dbos(home, host_id, serves)
    async with asyncio.TaskGroup() as tasks:
        if daemon.settings().fleet.database_url:
            tasks.create_task(heartbeat.keep(host_id, serves=serves))
        if serves:
            tasks.create_task(leases.enforce())
        async for line in lines:
            message = msgspec.json.decode(line, type=ToEngine)
            if isinstance(message, Finished):
                daemon.on_finished(message)
            elif isinstance(message, Directions):
                daemon.on_directions(message)
            elif isinstance(message, HostStatus):
                heartbeat.status = message
            elif isinstance(message, Leave):
                tasks.create_task(remote.leave())
            else:
                tasks.create_task(_perform(message))
        _exit(0)


def _exit(status: int) -> NoReturn:
    """End at once. The loop does not turn again, so no step can record the death of its command as a result."""
    for child in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.Error):
            child.terminate()
    os._exit(status)  # DBOS's threads would keep the process alive


def main() -> None:
    home = Home(Path(sys.argv[1]))
    with locked(home, "fleet.lock"):
        try:
            asyncio.run(_serve(home, serves="--serve" in sys.argv[2:]))
        except* Exception as errors:
            print(f"\n{errors.exceptions[0]}", file=sys.stderr, flush=True)
            _exit(1)


if __name__ == "__main__":
    main()
