"""Jarvis as one more client of Codex's shared daemon, beside the terminals."""

import asyncio
import contextlib
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from jarvis.core import reading
from jarvis.core.errors import JarvisError, NotFoundError
from jarvis.core.processes import find_process
from jarvis.harness import observations as seen
from jarvis.harness.codex import requests
from jarvis.harness.codex.appserver import AppServer, Json, RefusedError, as_input, connect_daemon, daemon_socket
from jarvis.harness.codex.terminals import Terminals
from jarvis.harness.model import Answer, Task, TaskStatus
from jarvis.harness.watcher import Host

_CONNECT_SECONDS = 0.5
_RETRY_SECONDS = 3
_RESOLVED_SECONDS = 10
_KEPT_PATCHES = 20
_STEPS: dict[str, TaskStatus] = {"inProgress": "in_progress", "completed": "completed"}
_HEARD = (
    *requests.METHODS,
    *("thread/started", "thread/status/changed", "thread/closed", "thread/name/updated", "thread/settings/updated"),
    *("item/started", "turn/plan/updated", "serverRequest/resolved"),
)


class _Pending(NamedTuple):
    session: str
    message: Json
    resolved: asyncio.Event


class Link:
    """Follows the threads of one shared daemon, and carries answers and requests to it."""

    def __init__(
        self, folder: Path, host: Host, terminals: Terminals, catch_up: Callable[[str], Iterable[seen.Observation]]
    ) -> None:
        self.server: AppServer | None = None
        self._patches: dict[str, list[Json]] = {}
        """The changes of recent file change items, by item id: a request to approve one does not repeat them."""
        self._folder = folder
        self._host = host
        self._terminals = terminals
        self._catch_up = catch_up
        self._roots: dict[str, str | None] = {}
        """For each loaded thread, its session: itself, its root if it is a subagent, or None if it is Codex's own."""
        self._active: set[str] = set()
        self._subscribed: set[str] = set()
        self._pending: dict[str, _Pending] = {}

    def hosts(self, session_id: str) -> bool:
        """Return whether the session is loaded in this daemon."""
        return self._roots.get(session_id) == session_id

    async def request(self, method: str, /, **params: object) -> Json:
        if not self.server:
            raise JarvisError("Jarvis has lost its connection to Codex's daemon.")
        return dict(await self.server.request(method, **params))

    async def run(self) -> None:
        socket = daemon_socket(self._folder)
        while True:
            while not reading.exists(socket):  # noqa: ASYNC110
                await asyncio.sleep(_CONNECT_SECONDS)
            with contextlib.suppress(JarvisError):  # a daemon that was killed leaves its socket behind
                await self._serve()
            await asyncio.sleep(_RETRY_SECONDS)

    async def current_turn(self, thread: str) -> Json | None:
        turns = (await self.request("thread/turns/list", threadId=thread, limit=1, itemsView="notLoaded"))["data"]
        if turns and turns[0]["status"] == "inProgress":
            return dict(turns[0])
        return None

    async def answer(self, key: str, answer: Answer) -> None:
        pending = self._pending.get(key)
        if not pending or not self.server:
            raise NotFoundError("The request is no longer open to Jarvis. Nothing was sent.")

        async def tell_its_parent(reason: str) -> None:
            turn = None
            if pending.message["params"]["threadId"] != pending.session:  # it is a subagent's
                turn = await self.current_turn(pending.session)
            if not turn:
                raise JarvisError("Codex will not take a reason now, so nothing was sent. Deny it without one.")
            words = as_input(f"I denied a subagent's request: {reason}")
            await self.request("turn/steer", threadId=pending.session, expectedTurnId=turn["id"], input=words)

        await requests.send_answer(self.server, pending.message, answer, tell_its_parent)
        try:
            await asyncio.wait_for(pending.resolved.wait(), _RESOLVED_SECONDS)
        except TimeoutError as error:
            raise JarvisError("Codex has not confirmed the answer. Check its terminal.") from error

    async def _serve(self) -> None:
        queue: asyncio.Queue[Json] = asyncio.Queue()

        def hear(message: Json) -> None:
            if message["method"] in _HEARD:
                queue.put_nowait(message)

        async with connect_daemon(hear, self._folder) as self.server:
            worker = asyncio.create_task(self._work(queue))
            closed = asyncio.create_task(self.server.closed.wait())
            try:
                finished, _ = await asyncio.wait([worker, closed], return_when=asyncio.FIRST_COMPLETED)
                for task in finished:
                    task.result()
            finally:
                worker.cancel()
                closed.cancel()
                self._disconnect()

    def _disconnect(self) -> None:
        now = time.time()
        sessions = [name for name in self._roots if self.hosts(name) and self._host.session(name)]
        released = [seen.Released(pending.session, now, key) for key, pending in self._pending.items()]
        self.server = None
        self._roots = {}
        self._active = set()
        self._subscribed = set()
        self._pending = {}
        self._host.observe(*released, *(seen.Described(name, now) for name in sessions))

    async def _work(self, queue: asyncio.Queue[Json]) -> None:
        started_at = time.time()
        loaded = (await self.request("thread/loaded/list"))["data"]
        unloaded = [s for s in self._host.live_sessions() if s.id not in loaded and s.pid and s.pid == self._pid]
        self._host.observe(*(seen.Ended(session.id, started_at) for session in unloaded))
        for thread in loaded:
            await self._guarded({"method": "thread/found", "params": {"threadId": thread}})
        while True:
            await self._guarded(await queue.get())

    @property
    def _pid(self) -> int | None:
        return self.server.pid if self.server else None

    async def _guarded(self, message: Json) -> None:
        try:
            await self._handle(message, message.get("emittedAtMs", 0) / 1000 or time.time())
        except (JarvisError, LookupError, TypeError, ValueError) as error:
            self._host.report(f"Skipped a {message['method']} message of Codex: {error!r}")

    async def _handle(self, message: Json, at: float) -> None:
        method = message["method"]
        params = message["params"]
        if method == "thread/started":
            await self._adopt(params["thread"], at, just_now=True)
            return
        thread = params["threadId"]
        if method == "thread/closed" or params.get("status") == {"type": "notLoaded"}:
            self._unload(thread, at)
            return
        if thread not in self._roots:
            await self._look_up(thread)
        session = self._roots.get(thread)
        if not session:
            return
        if method in requests.METHODS:
            self._ask(session, message)
            return
        match params:
            case {"status": dict(status)}:
                await self._follow(session, thread, status, at, changed_then="emittedAtMs" in message)
            case {"requestId": number} if self._key(number) in self._pending:
                self._pending.pop(self._key(number)).resolved.set()
                self._host.observe(seen.Resolved(session, at, self._key(number)))
            case {"item": dict(item)}:
                self._remember_patch(item)
            case {"threadName": name} if thread == session:
                self._host.observe(seen.Described(session, at, title=name))
            case {"threadSettings": settings} if thread == session:
                self._host.observe(seen.Described(session, at, model=settings["model"], effort=settings.get("effort")))
            case {"plan": list(steps)} if thread == session:
                tasks = [Task(str(n), s["step"], _STEPS.get(s["status"], "pending")) for n, s in enumerate(steps, 1)]
                self._host.observe(seen.Described(session, at, tasks=tuple(tasks)))

    async def _look_up(self, thread: str) -> None:
        asked_at = time.time()  # a turn that begins while the answer is on its way must count as the newer news
        await self._adopt((await self.request("thread/read", threadId=thread))["thread"], asked_at, just_now=False)

    async def _adopt(self, thread: Json, at: float, *, just_now: bool) -> None:
        """Start following a thread that is loaded."""
        name = thread["id"]
        if name in self._roots or thread["status"]["type"] == "notLoaded":
            return
        if thread["ephemeral"]:
            self._roots[name] = None
            return
        parent = thread.get("parentThreadId")
        if parent:
            session = self._roots.get(parent) or thread["sessionId"]
            self._roots[name] = session
            self._report_subagent(session, thread)
        else:
            session = name
            self._roots[name] = session
            self._report_session(thread, at, just_now=just_now)
        await self._follow(session, name, thread["status"], at, changed_then=False)

    def _report_subagent(self, session: str, thread: Json) -> None:
        parent = thread["parentThreadId"]
        if parent == session:
            parent = None
        subagent = seen.SubagentSeen(
            session,
            time.time(),
            thread["id"],
            type=thread.get("agentRole"),
            description=thread.get("agentNickname"),
            model=thread.get("model"),
            parent=parent,
            transcript=thread.get("path"),
        )
        self._host.observe(subagent)

    def _report_session(self, thread: Json, at: float, *, just_now: bool) -> None:
        name = thread["id"]
        now = time.time()
        known = self._host.session(name)
        opened_at = thread["createdAt"]
        if known and known.status == "ended":
            opened_at = at
        observations: list[seen.Observation] = []
        process = find_process(self._pid or 0)
        if process:
            observations.append(seen.Hosted(name, opened_at, process))
        observations.append(seen.Started(name, opened_at))
        observations.append(seen.Described(name, now, thread["cwd"], transcript=thread["path"], headless=False))
        observations += self._terminals.opened(name, thread["cwd"], just_now=just_now)
        self._host.observe(*observations)

        title = thread.get("name") or thread.get("preview") or None
        settings = seen.Described(name, now, None, thread.get("model"), thread.get("reasoningEffort"), title)
        self._host.observe(*self._catch_up(name), settings)

    def _unload(self, thread: str, at: float) -> None:
        self._active.discard(thread)
        self._subscribed.discard(thread)
        self._terminals.closed(thread)
        session = self._roots.pop(thread, None)
        if not session or not self._host.session(session):
            return
        if session == thread:
            self._host.observe(seen.Ended(thread, at))
        else:
            self._host.observe(seen.SubagentStopped(session, at, thread))

    async def _follow(self, session: str, thread: str, status: Json, at: float, *, changed_then: bool) -> None:
        """Act on a thread's status. A subscriber keeps a thread loaded, so Jarvis subscribes only during a turn."""
        active = status["type"] == "active"
        known = self._host.session(session)
        if active and thread == session and (not known or known.status == "ended"):
            del self._roots[thread]
            await self._look_up(thread)
            return
        # A thread stays active for a moment after its Stop hook and its last record.
        began = changed_then and thread not in self._active
        if active:
            self._active.add(thread)
        else:
            self._active.discard(thread)
        if thread == session and not any(pending.session == session for pending in self._pending.values()):
            if not active:
                self._host.observe(*self._catch_up(session), seen.Reported(session, at, "idle"))
            elif not status["activeFlags"]:
                self._host.observe(seen.Reported(session, at, "busy" if began else "still_busy"))
        if active and thread not in self._subscribed:
            await self._subscribe(session, thread, at, asking=bool(status["activeFlags"]))
        elif not active and thread in self._subscribed:
            self._subscribed.remove(thread)
            self._host.observe(seen.SubagentStopped(session, at, thread))
            await self.request("thread/unsubscribe", threadId=thread)

    async def _subscribe(self, session: str, thread: str, at: float, *, asking: bool) -> None:
        """Subscribe to a thread. Its open requests are replayed without their items, so the turn is fetched too."""
        page = None
        if asking:
            page = {"limit": 1, "itemsView": "full"}
        try:
            joined = await self.request("thread/resume", threadId=thread, excludeTurns=True, initialTurnsPage=page)
        except RefusedError:  # a new thread cannot be joined until its first record is written
            if asking:
                self._host.observe(seen.Reported(session, at, "permission"))
            return
        self._subscribed.add(thread)
        for turn in (joined.get("initialTurnsPage") or {}).get("data", ()):
            for item in turn["items"]:
                self._remember_patch(item)

    def _remember_patch(self, item: Json) -> None:
        if item["type"] == "fileChange":
            self._patches[item["id"]] = item["changes"]
            if len(self._patches) > _KEPT_PATCHES:
                del self._patches[next(iter(self._patches))]

    def _ask(self, session: str, message: Json) -> None:
        params = message["params"]
        key = self._key(message["id"])
        request = requests.request_for(key, message["method"], params, self._patches.get(params.get("itemId")))
        if params["threadId"] != session:
            request = replace(request, agent=params["threadId"])
        self._pending[key] = _Pending(session, message, asyncio.Event())
        self._host.observe(seen.Asked(session, time.time(), request))

    def _key(self, number: object) -> str:
        """Return the key of a request. It holds the daemon's pid, since each daemon numbers its requests anew."""
        return f"{self._pid}:{number}"
