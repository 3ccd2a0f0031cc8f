"""How the machines of a fleet know of each other.

Each has one DBOS workflow that does nothing, and rewrites that workflow's attributes every second. DBOS stamps each
write by the database's clock, so the machines' own clocks need not agree. Events and messages would not serve here,
because they carry no time and keep a history.
"""

import asyncio
import contextlib
import socket
import time

import msgspec
from dbos import DBOS, SetWorkflowID, WorkflowStatus, error
from msgspec import Struct
from msgspec.structs import replace
from sqlalchemy.exc import SQLAlchemyError

from jarvis.fleet.engine.daemon import daemon
from jarvis.fleet.engine.leases import leases
from jarvis.fleet.jobs.protocol import Direction, Hosts, HostStatus
from jarvis.sessions.state import digest

HOSTED_SUFFIX = "-visit"
"""The workflow that a worker machine runs for a job has the job's id and this."""

_MACHINE_PREFIX = "machine-"
_BEAT_SECONDS = 1


class _Presence(Struct, frozen=True):
    """What a machine publishes. It has a `status` only while it takes tickets."""

    status: HostStatus | None = None
    directions: dict[str, Direction] = {}


@DBOS.workflow(name="machine")
async def _machine() -> None:
    """Do nothing. This workflow exists to carry a machine's presence."""


class Heartbeat:
    def __init__(self) -> None:
        self.status: HostStatus | None = None
        """This machine's, as its daemon last reported it."""
        self.live: set[str] | None = None
        """The ids of the machines that take tickets, this one included. It is None until the first beat."""
        self._own_id = ""
        self._serves = False
        self._publishing = asyncio.Lock()
        self._last_beat_at = time.monotonic()
        self._lenient_until = 0.0
        self._hosts: Hosts | None = None

    async def keep(self, own_id: str, *, serves: bool) -> None:
        self._own_id = own_id
        self._serves = serves
        while serves and not self.status:  # noqa: ASYNC110 (without a status, the others would give its jobs up)
            await asyncio.sleep(0.05)
        self._last_beat_at = time.monotonic()
        while True:
            with contextlib.suppress(SQLAlchemyError):
                await self._publish()
                await self._read_others()
                await self._find_cancelled()
            await asyncio.sleep(_BEAT_SECONDS)

    async def sign_off(self) -> None:
        """Tell the others that this machine takes no more tickets."""
        self._serves = False
        await self._publish()

    async def _publish(self) -> None:
        async with self._publishing:
            presence = _Presence(directions=daemon.directions)
            if self._serves and self.status:
                waiting = tuple(job_id for job_id, lease in leases.by_job.items() if lease.is_waiting)
                presence = replace(presence, status=replace(self.status, name=socket.gethostname(), waiting=waiting))
            workflow_id = _MACHINE_PREFIX + self._own_id
            attributes = {"presence": msgspec.json.encode(presence).decode()}
            try:
                await DBOS.update_workflow_attributes_async(workflow_id, attributes)
            except error.DBOSNonExistentWorkflowError:
                with SetWorkflowID(workflow_id):
                    await DBOS.start_workflow_async(_machine)
                await DBOS.update_workflow_attributes_async(workflow_id, attributes)

    async def _read_others(self) -> None:
        """Renew the leases of hosted jobs, and tell the daemon which machines take tickets."""
        timeout = daemon.settings().fleet.host_timeout_seconds
        records = await DBOS.list_workflows_async(
            workflow_id_prefix=_MACHINE_PREFIX, load_input=False, load_output=False
        )
        if time.monotonic() - self._last_beat_at > _BEAT_SECONDS + timeout / 2:
            # After an outage of the database, every machine looks dead until it has had time to beat again.
            self._lenient_until = time.monotonic() + timeout
        self._last_beat_at = time.monotonic()

        now_ms = max((record.updated_at or 0 for record in records), default=0)
        statuses = {}
        for record in records:
            host = record.workflow_id.removeprefix(_MACHINE_PREFIX)
            presence = _presence_in(record)
            seconds_left = timeout - (now_ms - (record.updated_at or 0)) / 1000
            for job_id in presence.directions.keys() & leases.by_job.keys():
                leases.by_job[job_id].renew(presence.directions[job_id], seconds_left)
            is_excused = time.monotonic() < self._lenient_until and host in (self.live or ())
            if presence.status and (seconds_left > 0 or is_excused):
                statuses[host] = presence.status
        self.live = set(statuses)
        self._tell_daemon(statuses)

    def _tell_daemon(self, statuses: dict[str, HostStatus]) -> None:
        others = {host: status for host, status in sorted(statuses.items()) if host != self._own_id}
        if self._serves:  # only the machine that holds the tickets acts on the others' quota
            others = {host: HostStatus(name=status.name) for host, status in others.items()}
        if Hosts(others) != self._hosts:
            self._hosts = Hosts(others)
            daemon.send(self._hosts)

    async def _find_cancelled(self) -> None:
        """Stop the hosted jobs that their sender has given up, including those whose runs outlived a daemon here."""
        runs = [run for run in (self.status or HostStatus()).runs if not run.ended_at]
        prefixes = [*leases.by_job, *(f"{run.subject}-" for run in runs)]
        cancelled = []
        if prefixes:
            cancelled = await DBOS.list_workflows_async(
                workflow_id_prefix=prefixes, status="CANCELLED", load_input=False, load_output=False
            )
        job_ids = {record.workflow_id.removesuffix(HOSTED_SUFFIX) for record in cancelled}
        for job_id in job_ids & leases.by_job.keys():
            leases.by_job[job_id].direction = "stop"
        run_ids = {run.id for run in runs}
        leases.abandoned = {job_id for job_id in job_ids if digest(job_id) in run_ids}


def _presence_in(record: WorkflowStatus) -> _Presence:
    try:
        return msgspec.json.decode((record.attributes or {}).get("presence", "{}"), type=_Presence)
    except msgspec.DecodeError:  # it is another release's, so that machine is sent nothing
        return _Presence()


heartbeat = Heartbeat()
