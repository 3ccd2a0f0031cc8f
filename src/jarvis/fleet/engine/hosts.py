"""Which machines are serving the shared queue. DBOS has no heartbeat, so this is one, by the database's own clock."""

import asyncio
import contextlib
import socket

import psycopg

from jarvis.fleet.engine.parent import parent
from jarvis.fleet.jobs import Hosts

_BEAT_SECONDS = 1
_TABLES = """
    SELECT pg_advisory_xact_lock(hashtext('jarvis tables'));
    CREATE TABLE IF NOT EXISTS jarvis_hosts (id text PRIMARY KEY, name text NOT NULL, seen_at timestamptz NOT NULL);
    CREATE TABLE IF NOT EXISTS jarvis_called_off (id text PRIMARY KEY, at timestamptz NOT NULL DEFAULT now());
    DELETE FROM jarvis_called_off WHERE at < now() - interval '30 days';
"""
_BEAT = "INSERT INTO jarvis_hosts VALUES (%s, %s, now()) ON CONFLICT (id) DO UPDATE SET seen_at = now()"
_LIVE = "SELECT id, name FROM jarvis_hosts WHERE seen_at > now() - make_interval(secs => %s) ORDER BY id"


class Roll:
    def __init__(self) -> None:
        self.live: dict[str, str] | None = None
        """Each host's name by its id. None while the database has not been reached for long enough to tell."""
        self.to_call_off: set[str] = set()
        self.visits: dict[str, asyncio.Event] = {}
        """Those under way on this host. An event is set when its visit is called off."""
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
        if own_id and self.to_leave:
            await database.execute("DELETE FROM jarvis_hosts WHERE id = %s", (own_id,))
            self.to_leave.set()
        elif own_id:
            await database.execute(_BEAT, (own_id, socket.gethostname()))
        for name in list(self.to_call_off):
            await database.execute("INSERT INTO jarvis_called_off VALUES (%s) ON CONFLICT DO NOTHING", (name,))
            self.to_call_off.discard(name)
        async for (name,) in await database.execute(
            "SELECT id FROM jarvis_called_off WHERE id = ANY(%s)", (list(self.visits),)
        ):
            self.visits.get(name, asyncio.Event()).set()
        live: dict[str, str] = dict(
            await (await database.execute(_LIVE, (parent.settings().fleet.host_timeout_seconds,))).fetchall()
        )
        if may_judge and live != self.live:
            self.live = live
            parent.tell(Hosts(tuple(name for host, name in live.items() if host != own_id)))


roll = Roll()
