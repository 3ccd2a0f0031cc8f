"""The daemon's side of a plugin that long-polls for orders from inside an agent's process."""

import asyncio
import contextlib
import time
from collections.abc import Iterator
from typing import Any, Generic, TypeVar

import msgspec

from jarvis.core.errors import InvalidError, JarvisError
from jarvis.core.jsonlines import PendingRequests
from jarvis.harness import title
from jarvis.harness.decoding import decode
from jarvis.harness.model import Session
from jarvis.harness.observations import Described, Observation
from jarvis.harness.watcher import Host, NotNowError, Send

VIA = "plugin"

_HOLD_SECONDS = 300
_RECONNECT_SECONDS = 5
_OUTCOME_SECONDS = 15


class Call(msgspec.Struct, frozen=True):
    """A call from the plugin: the outcome of the order `done`, news if that is 0, or else a poll."""

    done: int | None = None
    error: str | None = None
    busy: bool = False


C = TypeVar("C", bound=Call)


class Link(Generic[C]):
    def __init__(self, host: Host, shape: type[C], remedy: str) -> None:
        """`shape` is that of the plugin's calls, and `remedy` says how to bring back one that does not answer."""
        self._host = host
        self._shape = shape
        self._remedy = remedy
        self._heard: set[int] = set()
        self._reconnect_until = time.monotonic() + _RECONNECT_SECONDS
        self._polls: dict[int, asyncio.Future[Any]] = {}
        self._outcomes: PendingRequests[C] = PendingRequests()
        self._ordered_from: dict[int, int] = {}
        """The pid that each open order went to, by the order's number."""

    def parse(self, body: bytes) -> C:
        try:
            return decode(body, self._shape)
        except (ValueError, RecursionError) as error:
            raise InvalidError(f"Bad message from the plugin: {error}") from error

    async def exchange(self, pid: int, call: C) -> Any:
        """Take a call from the plugin in one process. A poll waits, and returns the next order if one comes."""
        if call.done is not None:
            if self._ordered_from.get(call.done) == pid:
                self._outcomes.resolve(call.done, call)
            return None
        self._heard.add(pid)
        gaining = [s for s in self._host.live_sessions() if self.pid_of(s) == pid and s.abilities.reply.via != VIA]
        self._host.observe(*(Described(session.id, time.time()) for session in gaining))
        older = self._polls.pop(pid, None)
        if older:  # the plugin was reloaded
            older.set_result({"superseded": True})
        poll = asyncio.get_running_loop().create_future()
        self._polls[pid] = poll
        await asyncio.wait([poll], timeout=_HOLD_SECONDS)
        if poll.done():
            return poll.result()
        del self._polls[pid]
        return None

    def pid_of(self, session: Session) -> int:
        """Return the process in which a session's plugin runs, or 0 if that is not known."""
        return session.pid or 0

    def reaches(self, session: Session) -> bool:
        """Return whether the session's plugin has been heard. After a restart, it has a moment to come back."""
        had_it = session.abilities.reply.via == VIA and time.monotonic() < self._reconnect_until
        return session.status != "ended" and (self.pid_of(session) in self._heard or had_it)

    def check(self) -> Iterator[Observation]:
        """Take the plugin's abilities from each session whose plugin has not come back."""
        live = self._host.live_sessions()
        for pid in self._heard - self._polls.keys() - set(map(self.pid_of, live)):
            self.forget(pid)
        for session in live:
            if session.abilities.reply.via == VIA and not self.reaches(session):
                yield Described(session.id, time.time())

    def forget(self, pid: int) -> None:
        """Note that the plugin in a process is gone, so that no order is given to its last poll."""
        self._heard.discard(pid)
        if pid in self._polls:
            self._polls.pop(pid).set_result(None)

    async def order(self, session: Session, do: str, **details: Any) -> C:
        """Have the plugin in a session do something, and return the outcome. A refusal is raised as an error."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_RECONNECT_SECONDS):
                while self.pid_of(session) not in self._polls:  # noqa: ASYNC110
                    await asyncio.sleep(0.01)
        pid = self.pid_of(session)
        if pid not in self._polls:
            self.forget(pid)
            raise JarvisError(f"Jarvis's plugin in this session is not answering. {self._remedy}")
        with self._outcomes.open() as (number, reply):
            self._ordered_from[number] = pid
            order = {"id": number, "session": session.id, "do": do, "expires": time.time() + _OUTCOME_SECONDS}
            self._polls.pop(pid).set_result(order | details)
            try:
                outcome = await asyncio.wait_for(reply, _OUTCOME_SECONDS)
            except TimeoutError as error:
                agent = title(session.harness)
                raise JarvisError(f"{agent} took the order and did not confirm it. Check its terminal.") from error
            finally:
                del self._ordered_from[number]
        if outcome.error:
            raise JarvisError(self.explain(session, outcome.error))
        return outcome

    def explain(self, session: Session, refusal: str) -> str:
        """Return what the user is told of the plugin's refusal."""
        return f"{title(session.harness)} refused: {refusal}"

    async def prepare_reply(self, session: Session, text: str) -> Send:
        """Return the step that has the plugin submit a prompt. Either raises NotNowError during a turn."""

        async def order(do: str, **details: str) -> None:
            outcome = await self.order(session, do, **details)
            if outcome.busy:
                raise NotNowError("a turn is under way")

        await order("check")
        return lambda: order("submit", text=text)
