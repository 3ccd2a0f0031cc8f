"""Which machines are serving the shared queue. DBOS has no heartbeat, so this is one, by the database's own clock.

Each beat also carries a worker machine's bulletin one way, and the directions for its visits the other.
"""

import asyncio
import contextlib
import math
import socket
import time
from dataclasses import dataclass, field

import msgspec
import psycopg
from msgspec.structs import replace

from jarvis.fleet.engine.daemon import parent
from jarvis.fleet.jobs.protocol import Bulletin, Bulletins, CallOff, Hosts
from jarvis.sessions.state import digest

_BEAT_SECONDS = 1
_TABLES = """
    SELECT pg_advisory_xact_lock(hashtext('jarvis tables'));
    CREATE TABLE IF NOT EXISTS jarvis_hosts (id text PRIMARY KEY, name text NOT NULL, seen_at timestamptz NOT NULL);
    CREATE TABLE IF NOT EXISTS jarvis_called_off (id text PRIMARY KEY, at timestamptz NOT NULL DEFAULT now());
    DELETE FROM jarvis_called_off WHERE at < now() - interval '30 days';
    CREATE TABLE IF NOT EXISTS jarvis_bulletins (id text PRIMARY KEY, body text NOT NULL, at timestamptz NOT NULL);
    CREATE TABLE IF NOT EXISTS jarvis_directions (id text PRIMARY KEY, word text NOT NULL, at timestamptz NOT NULL);
    DELETE FROM jarvis_bulletins WHERE at < now() - interval '30 days';
    DELETE FROM jarvis_directions WHERE at < now() - interval '30 days';
"""
_BEAT = "INSERT INTO jarvis_hosts VALUES (%s, %s, now()) ON CONFLICT (id) DO UPDATE SET seen_at = now()"
_LIVE = "SELECT id, name FROM jarvis_hosts WHERE seen_at > now() - make_interval(secs => %s) ORDER BY id"
_CALLED_OFF = "SELECT id FROM jarvis_called_off WHERE id = ANY(%s) OR split_part(id, '-', 1) = ANY(%s)"
_POST = """INSERT INTO jarvis_bulletins VALUES (%s, %s, now())
    ON CONFLICT (id) DO UPDATE SET body = EXCLUDED.body, at = now()"""
_POSTED = "SELECT id, body FROM jarvis_bulletins WHERE id = ANY(%s) AND at > now() - make_interval(secs => %s)"
_DIRECT = """INSERT INTO jarvis_directions SELECT *, now() FROM unnest(%s::text[], %s::text[])
    ON CONFLICT (id) DO UPDATE SET word = EXCLUDED.word, at = now()"""
_DIRECTED = "SELECT id, word, extract(epoch FROM now() - at)::float FROM jarvis_directions WHERE id = ANY(%s)"


@dataclass
class Stay:
    """A visit on this host. Its sender's `word` holds until `lapses_at`, on the monotonic clock."""

    called_off: asyncio.Event = field(default_factory=asyncio.Event)
    is_asking: bool = False
    word: str | None = None
    lapses_at: float = math.inf


class Roll:
    def __init__(self) -> None:
        self.live: dict[str, str] | None = None
        """Each host's name by its id. None while the database has not been reached for long enough to tell."""
        self.to_call_off: set[str] = set()
        self.visits: dict[str, Stay] = {}
        self.bulletin: Bulletin | None = None
        self.directions: dict[str, str] = {}
        self._told: Bulletins | None = None
        self.leaving = False
        self.to_leave: asyncio.Event | None = None
        """It is set once this host is off the roll."""

    async def keep(self, url: str, own_id: str | None) -> None:
        """`own_id` is given on a host that serves."""
        options = {"connect_timeout": "5", "tcp_user_timeout": "10000", "keepalives_idle": "5"}
        patience = 0.0
        while True:
            with contextlib.suppress(psycopg.OperationalError):
                async with await psycopg.AsyncConnection.connect(
                    psycopg.conninfo.make_conninfo(url, **options), autocommit=True
                ) as database:
                    await database.execute(_TABLES)
                    while True:
                        await self._beat(database, own_id, may_judge=patience <= 0)
                        patience -= _BEAT_SECONDS
                        await asyncio.sleep(_BEAT_SECONDS)
            # After an outage of the database, every host looks dead until it has had time to beat again.
            self.live, patience = None, parent.settings().fleet.host_timeout_seconds
            await asyncio.sleep(_BEAT_SECONDS)

    async def _beat(self, database: psycopg.AsyncConnection, own_id: str | None, *, may_judge: bool) -> None:
        timeout = parent.settings().fleet.host_timeout_seconds
        await self._exchange(database, own_id, timeout)
        if own_id and self.to_leave:
            await database.execute("DELETE FROM jarvis_hosts WHERE id = %s", (own_id,))
            self.to_leave.set()
        elif own_id:
            await database.execute(_BEAT, (own_id, socket.gethostname()))
        for name in list(self.to_call_off):
            await database.execute("INSERT INTO jarvis_called_off VALUES (%s) ON CONFLICT DO NOTHING", (name,))
            self.to_call_off.discard(name)
        await self._end_called_off(database)
        live: dict[str, str] = dict(await (await database.execute(_LIVE, (timeout,))).fetchall())
        if not own_id:
            await self._read_bulletins(database, list(live), timeout)
        if may_judge and live != self.live:
            self.live = live
            parent.tell(Hosts(tuple(name for host, name in live.items() if host != own_id)))

    async def _end_called_off(self, database: psycopg.AsyncConnection) -> None:
        """A run outlives its daemon. If its visit was given up meanwhile, DBOS does not bring that back to end it."""
        tickets = {run.id: run.subject for run in (self.bulletin.runs if self.bulletin else ()) if not run.ended_at}
        async for (name,) in await database.execute(_CALLED_OFF, (list(self.visits), list(tickets.values()))):
            if stay := self.visits.get(name):
                stay.called_off.set()
            elif digest(name) in tickets:
                parent.tell(CallOff(name))

    async def _exchange(self, database: psycopg.AsyncConnection, own_id: str | None, timeout: float) -> None:
        if own_id and self.bulletin:
            asking = tuple(name for name, stay in self.visits.items() if stay.is_asking)
            body = msgspec.json.encode(replace(self.bulletin, name=socket.gethostname(), asking=asking))
            await database.execute(_POST, (own_id, body.decode()))
        if self.directions:
            await database.execute(_DIRECT, (list(self.directions), list(self.directions.values())))
        if self.visits:
            async for name, word, age in await database.execute(_DIRECTED, (list(self.visits),)):
                stay = self.visits.get(name, Stay())
                stay.word, stay.lapses_at = word, time.monotonic() + timeout - age

    async def _read_bulletins(self, database: psycopg.AsyncConnection, hosts: list[str], timeout: float) -> None:
        found = {}
        async for host, body in await database.execute(_POSTED, (hosts, timeout)):
            with contextlib.suppress(msgspec.DecodeError):  # another release's, so that host is sent nothing of its own
                found[host] = msgspec.json.decode(body, type=Bulletin)
        if (news := Bulletins(found)) != self._told:
            self._told = news
            parent.tell(news)


roll = Roll()
