"""`python -m jarvis.fleet.engine HOME [--serve]`. It lives as long as its input, which the daemon holds."""

import asyncio
import contextlib
import os
import secrets
import sys
import time
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

import msgspec
import psutil
from dbos import DBOS, DBOSConfig, DBOSPortableJSONSerializer, SetWorkflowID
from sqlalchemy import URL

from jarvis.core.files import read_text, write_text
from jarvis.core.home import Home
from jarvis.core.locks import locked
from jarvis.fleet.engine import remote, workflows
from jarvis.fleet.engine.daemon import parent
from jarvis.fleet.engine.heartbeat import roll
from jarvis.fleet.jobs.protocol import (
    Attempt,
    Bulletin,
    CallOff,
    Directions,
    Done,
    Errand,
    Finished,
    FleetJob,
    Leave,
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
    Errand: remote.errand,
    Verify: workflows.verify,
    Review: workflows.review,
    Trial: workflows.trial,
}


async def _perform(job: FleetJob) -> None:
    """A job that was begun before goes on from its last finished step, and one that ended gives the same result."""
    try:
        with SetWorkflowID(job.id):
            handle = await DBOS.start_workflow_async(_WORKFLOWS[type(job)], msgspec.to_builtins(job))
        parent.tell(Done(job.id, await handle.get_result(polling_interval_sec=0.2)))
    except Exception as error:  # whatever went wrong, the ticket must not wait for ever
        parent.tell(Done(job.id, error=str(error) or repr(error)))
    parent.stop_requests.pop(job.id, None)


async def _forget_old() -> None:
    before = datetime.fromtimestamp(time.time() - _KEPT_SECONDS, UTC).isoformat()
    old = await DBOS.list_workflows_async(
        end_time=before, status=["SUCCESS", "ERROR"], load_input=False, load_output=False
    )
    await DBOS.delete_workflows_async([each.workflow_id for each in old])


def _host_id(home: Home) -> str:
    """DBOS recovers a workflow only on the executor that began it, so this must outlast restarts."""
    if not (found := read_text(path := home.root / "private" / "host.id")):
        write_text(path, found := secrets.token_hex(8))
    return found


async def _launch(home: Home, serves: bool) -> None:
    settings = parent.settings().fleet
    (home.root / "private").mkdir(mode=0o700, exist_ok=True)
    local = URL.create("sqlite", database=f"{home.root}/private/fleet.db").render_as_string()
    url = (settings.database_url or local).replace("postgres://", "postgresql://", 1)
    config: DBOSConfig = {"name": "jarvis", "system_database_url": url, "application_version": _VERSION}
    DBOS(
        config=config
        | {"executor_id": _host_id(home), "serializer": DBOSPortableJSONSerializer(), "log_level": "ERROR"}
    )
    DBOS.listen_queues([remote.QUEUE, own_queue := remote.queue_of(_host_id(home))] * serves)
    DBOS.launch()
    if settings.database_url:  # the machine that holds the tickets sets the cap of every host
        conflict: Literal["never_update", "always_update"] = "never_update" if settings.serves else "always_update"
        await DBOS.register_queue_async(
            remote.QUEUE, worker_concurrency=settings.cap, polling_interval_sec=0.25, on_conflict=conflict
        )
    if serves:  # whoever sends to this host alone counts its slots
        await DBOS.register_queue_async(own_queue, polling_interval_sec=0.25, on_conflict="always_update")
    await _forget_old()


async def _serve(home: Home, serves: bool) -> None:
    messages, jobs = await parent.connect(home), set[asyncio.Task[None]]()
    await _launch(home, serves)
    if url := parent.settings().fleet.database_url:
        jobs.add(asyncio.create_task(roll.keep(url, _host_id(home) if serves else None)))
    async for line in messages:
        message = msgspec.json.decode(line, type=ToEngine)
        if isinstance(message, Finished):
            parent.hear(message)
        elif isinstance(message, CallOff):
            parent.called_off.add(message.id)
            parent.stop_requests[message.id].set()
        elif isinstance(message, Bulletin):
            roll.bulletin = message
        elif isinstance(message, Directions):
            roll.directions = message.by_job
        elif isinstance(message, Leave):
            jobs.add(asyncio.create_task(remote.leave()))
        else:
            jobs.add(task := asyncio.create_task(_perform(message)))
            task.add_done_callback(jobs.discard)
    # The loop does not turn again, so no step can record the death of its command as a result.
    for child in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.Error):
            child.terminate()
    os._exit(0)


if __name__ == "__main__":
    with locked(Home(Path(sys.argv[1])), "fleet.lock"):
        try:
            asyncio.run(_serve(Home(Path(sys.argv[1])), "--serve" in sys.argv[2:]))
        except Exception as error:
            print(f"\n{error}", file=sys.stderr, flush=True)
            os._exit(1)  # DBOS's threads would keep it alive
