"""`python -m jarvis.fleet.engine HOME`. It lives as long as its input, which the daemon holds."""

import asyncio
import contextlib
import os
import sys
import time
from datetime import UTC, datetime
from pathlib import Path

import msgspec
import psutil
from dbos import DBOS, DBOSPortableJSONSerializer, SetWorkflowID

from jarvis.core.home import Home
from jarvis.core.locks import locked
from jarvis.fleet.engine import workflows
from jarvis.fleet.engine.parent import parent
from jarvis.fleet.jobs import Attempt, Done, Finished, FleetJob, Review, Trial

_VERSION = "1"
"""It never changes, or DBOS would leave the workflows of the last release pending. Change one with `DBOS.patch`."""
_KEPT_SECONDS = 7 * 86400
_WORKFLOWS = {Attempt: workflows.attempt, Review: workflows.review, Trial: workflows.trial}


async def _perform(job: FleetJob) -> None:
    """A job that was begun before goes on from its last finished step, and one that ended gives the same result."""
    try:
        with SetWorkflowID(job.id):
            handle = await DBOS.start_workflow_async(_WORKFLOWS[type(job)], msgspec.to_builtins(job))
        parent.tell(Done(job.id, await handle.get_result(polling_interval_sec=0.2)))
    except Exception as error:  # whatever went wrong, the ticket must not wait for ever
        parent.tell(Done(job.id, error=str(error) or repr(error)))


async def _forget_old() -> None:
    before = datetime.fromtimestamp(time.time() - _KEPT_SECONDS, UTC).isoformat()
    old = await DBOS.list_workflows_async(
        end_time=before, status=["SUCCESS", "ERROR"], load_input=False, load_output=False
    )
    await DBOS.delete_workflows_async([each.workflow_id for each in old])


async def _serve(home: Home) -> None:
    messages, jobs = await parent.connect(home), set[asyncio.Task[None]]()
    (home.root / "private").mkdir(mode=0o700, exist_ok=True)
    DBOS(
        config={
            "name": "jarvis",
            "system_database_url": f"sqlite:///{home.root}/private/fleet.db",
            "application_version": _VERSION,
            "serializer": DBOSPortableJSONSerializer(),
            "log_level": "ERROR",
        }
    )
    DBOS.launch()
    await _forget_old()
    async for line in messages:
        message = msgspec.json.decode(line, type=FleetJob | Finished)
        if isinstance(message, Finished):
            parent.hear(message)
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
        asyncio.run(_serve(Home(Path(sys.argv[1]))))
