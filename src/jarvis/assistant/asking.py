"""The one thing at a time that waits for the user: a picker, a staged send or a read-back."""

import asyncio
import secrets
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from jarvis.assistant import answers
from jarvis.assistant.events import AssistantPending, Pending, PendingOption
from jarvis.assistant.reading import Reading, of_sources
from jarvis.assistant.turn import Turn
from jarvis.core.errors import InvalidError, JarvisError, NotFoundError
from jarvis.core.feature import Context

Operation = Callable[[Turn], Awaitable[None]]
"""What is done once the user agrees. It gets the turn in which to say how that went."""

_LAPSE_SECONDS = 60
_CHARACTERS_A_SECOND = 14  # for a browser, which does not say when it has finished
_NAMED_OPTIONS = 5


@dataclass
class _Open:
    pending: Pending
    turn: Turn
    operations: Sequence[Operation]
    whole: bool = True
    """Whether the read-back can hold all of it."""
    verb: str = ""


class Asking:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._open: _Open | None = None
        self._timer: asyncio.Task[None] | None = None
        self._timers: set[asyncio.Task[None]] = set()
        self.listening = asyncio.Lock()
        """Held while Jarvis listens for an answer. A staged send waits for its release."""

    @property
    def pending(self) -> Pending | None:
        return self._open.pending if self._open else None

    def pick(self, turn: Turn, options: Sequence[PendingOption], operations: Sequence[Operation]) -> None:
        """Ask the user to pick one of the options, each of which has its own operation."""
        labels = [option.label for option in options[:_NAMED_OPTIONS]]
        if len(set(labels)) < len(labels):
            labels = [f"{option.label}, {option.detail[:60]}" for option in options[:_NAMED_OPTIONS]]
        title = turn.words("which")
        pending = Pending(secrets.token_hex(4), "picker", title, options=tuple(options))
        self._put(_Open(pending, turn, operations), f"{turn.words('or').join(labels)}. {title}")

    def stage(self, turn: Turn, title: str, detail: str, operation: Operation) -> None:
        """Read something back, and do it after a short countdown unless the user cancels."""
        pending = Pending(secrets.token_hex(4), "staged", title, detail)
        self._put(_Open(pending, turn, [operation]), f"{title}: {detail.rstrip('.')}.")

    def confirm(self, turn: Turn, title: str, reading: Reading, operation: Operation, verb: str = "") -> None:
        """Read something back, and do it only if the user confirms."""
        pending = Pending(secrets.token_hex(4), "confirm", title, reading.shown, spans=reading.spans)
        if turn.voice == "none":
            what = reading.shown
            whole = True
        else:
            what = reading.spoken
            whole = reading.whole
        opening = f"{title}: {what}." if what else f"{title}."
        sources = of_sources(reading, turn.language, aloud=turn.voice != "none")
        closing = turn.words("shall I" if whole else "by hand")
        self._put(_Open(pending, turn, [operation], whole, verb), " ".join((opening, *sources, closing)))

    def hold(self) -> None:
        """Make a staged send wait to be confirmed, since the user has begun to talk."""
        if self._open and self._open.pending.kind == "staged":
            self._open.pending = replace(self._open.pending, kind="confirm")
            self._start_timer(self._open, 0)

    async def take(self, turn: Turn) -> bool:
        """Return whether the turn answers what waits. If it does not, what waits is dropped."""
        waiting = self._open
        if not waiting:
            return False
        text = turn.exchange.heard
        pending = waiting.pending
        said = answers.yes_or_no(text, waiting.verb)
        option = None
        if pending.options:
            option = answers.picked(text, [option.label for option in pending.options])
        if said is False:
            self.drop()
            turn.tell("cancelled")
        elif option is not None:
            await self._do(waiting, option, turn)
        elif said and pending.options:
            turn.tell("which")
        elif said and not (waiting.whole and await waiting.turn.spoken()):
            turn.tell("by hand")
        elif said:
            await self._do(waiting, 0, turn)
        else:
            self.drop()
            if pending.kind != "picker":
                turn.tell("dropped")
            return False
        turn.is_for("answer")
        return True

    async def decide(self, name: str, accept: bool, option: int) -> Turn:
        """Answer what waits from the screen, and return the turn that asked."""
        waiting = self._open
        if not waiting or waiting.pending.id != name:
            raise NotFoundError("That no longer waits for an answer. Nothing was done.")
        if accept and option >= len(waiting.operations):
            raise InvalidError(f"There are only {len(waiting.operations)} to choose from.")
        if accept:
            await self._do(waiting, option, waiting.turn)
        else:
            self.cancel()
        return waiting.turn

    def cancel(self) -> None:
        waiting = self._open
        if waiting:
            self.drop()
            waiting.turn.tell("cancelled", aloud=False)

    def drop(self) -> None:
        self._stop_timer()
        if self._open:
            self._open = None
            self._context.journal.flash(AssistantPending(None))

    def _put(self, waiting: _Open, words: str) -> None:
        self._open = waiting
        self._context.journal.flash(AssistantPending(waiting.pending))
        waiting.turn.say(words)
        reading_seconds = 0.0
        if waiting.turn.voice == "browser":
            reading_seconds = len(words) / _CHARACTERS_A_SECOND
        self._start_timer(waiting, reading_seconds)

    def _start_timer(self, waiting: _Open, reading_seconds: float) -> None:
        self._stop_timer()
        self._timer = asyncio.create_task(self._count_down(waiting, reading_seconds))
        self._timers.add(self._timer)
        self._timer.add_done_callback(self._timers.discard)

    def _stop_timer(self) -> None:
        if self._timer and self._timer is not asyncio.current_task():
            self._timer.cancel()
        self._timer = None

    async def _count_down(self, waiting: _Open, seconds: float) -> None:
        if not await waiting.turn.spoken() and waiting.pending.kind == "staged":
            waiting.pending = replace(waiting.pending, kind="confirm")  # the user cannot cancel what was not heard
        staged = waiting.pending.kind == "staged"
        if staged:
            seconds += self._context.settings.current().assistant.send_after_seconds
        else:
            seconds += _LAPSE_SECONDS
        until = time.time() + seconds
        waiting.pending = replace(waiting.pending, until=until)
        self._context.journal.flash(AssistantPending(waiting.pending))
        await asyncio.sleep(seconds)
        async with self.listening:
            slept = time.time() - until > _LAPSE_SECONDS
        if staged and not slept:
            await self._do(waiting, 0, waiting.turn)
        else:
            self.drop()
            waiting.turn.tell("lapsed", aloud=False)

    async def _do(self, waiting: _Open, option: int, turn: Turn) -> None:
        try:
            if self._open is not waiting or time.time() > (waiting.pending.until or time.time()) + _LAPSE_SECONDS:
                raise NotFoundError("That no longer waits for an answer. Nothing was done.")
            self.drop()
            await waiting.operations[option](turn)
        except JarvisError as error:
            turn.fail(error)
