"""The daemon's side of the plugin in `plugin/`, which long-polls for orders from inside each Claude Code."""

import asyncio
import contextlib
from collections.abc import Callable
from typing import Any

import msgspec

from jarvis.core.errors import JarvisError
from jarvis.core.jsonlines import PendingRequests
from jarvis.harness.claude.quota import Measure
from jarvis.harness.model import Session, SlashCommand

_HOLD_SECONDS = 300
RECONNECT_SECONDS = 5
_OUTCOME_SECONDS = 15
_AFTER_ESC = "nobody has sent input since"


class Override(msgspec.Struct, frozen=True, omit_defaults=True):
    model: str | None = None
    effort: str | None = None


class Outcome(msgspec.Struct, frozen=True):
    """A call from the plugin: the outcome of the order `done`, news if that is 0, or else a poll."""

    done: int | None = None
    override: Override | None = None
    error: str | None = None
    busy: bool = False
    finished: bool = False
    text: str | None = None
    commands: tuple[SlashCommand, ...] = ()
    measures: tuple[Measure, ...] = ()


class Link:
    def __init__(self, on_connect: Callable[[int], None]) -> None:
        self.overrides: dict[int, Override] = {}
        """By pid, for each process whose plugin has been heard."""
        self._on_connect = on_connect
        self._polls: dict[int, asyncio.Future[Any]] = {}
        self._outcomes: PendingRequests[Outcome] = PendingRequests()
        self._ordered_from: dict[int, int] = {}
        """The pid that each open order went to, by the order's number."""

    async def exchange(self, pid: int, call: Outcome) -> Any:
        """Take a call from the plugin in one process. A poll waits, and returns the next order if one comes."""
        if call.override is not None:
            self.overrides[pid] = call.override
            self._on_connect(pid)
        if call.done is not None:
            if self._ordered_from.get(call.done) == pid:
                self._outcomes.resolve(call.done, call)
            return None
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

    def forget(self, pid: int) -> None:
        self.overrides.pop(pid, None)

    async def order(self, session: Session, do: str, **details: Any) -> Outcome:
        """Have the plugin in a session do something, and return the outcome. A refusal is raised as an error."""
        pid = session.pid or 0
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(RECONNECT_SECONDS):
                while pid not in self._polls:  # noqa: ASYNC110
                    await asyncio.sleep(0.01)
        if pid not in self._polls:
            self.forget(pid)
            raise JarvisError("Jarvis's plugin in this session is not answering. Run /reload-plugins in it.")
        with self._outcomes.open() as (number, reply):
            self._ordered_from[number] = pid
            self._polls.pop(pid).set_result({"id": number, "session": session.id, "do": do, **details})
            try:
                outcome = await asyncio.wait_for(reply, _OUTCOME_SECONDS)
            except TimeoutError as error:
                raise JarvisError("Claude Code took the order and did not confirm it. Check its terminal.") from error
            finally:
                del self._ordered_from[number]
        if outcome.error and _AFTER_ESC in outcome.error:
            raise JarvisError(
                "The session was stopped in its terminal, and Claude Code takes nothing from Jarvis until you have "
                "sent a message there. `jarvis jump` leads to it."
            )
        if outcome.error:
            raise JarvisError(f"Claude Code refused: {outcome.error}")
        return outcome
