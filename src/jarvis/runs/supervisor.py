"""The process that sees one run through. It needs no daemon, so a run outlives a restart.

`python -m jarvis.runs.supervisor FOLDER LISTENER`: the folder holds its orders, and it tells its progress to whoever
connects to the listening socket with that descriptor.
"""

import asyncio
import contextlib
import os
import signal
import socket
import sys
import time
from pathlib import Path

import msgspec
from msgspec.structs import replace

from jarvis.core.errors import JarvisError
from jarvis.core.home import Home
from jarvis.core.processes import lineage, peer_pid
from jarvis.harness.model import Answer, Message, Request
from jarvis.harness.providers import bank_in
from jarvis.harness.quota import Reading
from jarvis.harness.runner import RUN_VARIABLE, Ending, Tokens, runner_of
from jarvis.runs import family, leftovers, log, overage, placeholders
from jarvis.runs.judging import judge
from jarvis.runs.model import Command, Orders, Progress
from jarvis.runs.stalls import Loops

_TICK_SECONDS = 0.25
_PUT_AWAY_SECONDS = 4
_UNATTENDED = "Nobody is attending this run, and it has not declared this."
_ANSWER_CHARACTERS = 20_000
_UNREAD_BYTES = 1 << 20


class Supervisor:
    """Runs the harness, keeps the log and enforces the limits. It is the runner's `Reporter`."""

    def __init__(self, folder: Path, orders: Orders) -> None:
        self.folder = str(folder)
        self._id = os.environ[RUN_VARIABLE]
        self._orders = orders
        self._progress = Progress(os.getpid())
        self._log = os.open(orders.log, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
        self._listeners: set[asyncio.StreamWriter] = set()
        self._answers: dict[str, asyncio.Future[Answer]] = {}
        self._messages: asyncio.Queue[str] = asyncio.Queue()
        self._unheard = 0
        self._interrupted_message = 0
        self._interruption = asyncio.Event()
        self._denials: list[str] = []
        self._tools: dict[str | None, str] = {}
        self._unpriced_turns = 0
        self._silent_seconds = 0.0
        self._loops = Loops()
        self._cut_short: asyncio.Future[Ending] = asyncio.get_running_loop().create_future()

    async def see_through(self, listener: socket.socket) -> None:
        """Carry out the run, clear up after it, record its ending, and exit."""
        for number in (signal.SIGTERM, signal.SIGHUP):
            asyncio.get_running_loop().add_signal_handler(number, self._stop, Ending("cancelled", "It was terminated."))
        await asyncio.start_unix_server(self._serve, sock=listener, limit=8 << 20)
        self.say(Message(role="note", text=f"Starting {self._orders.harness}, billed as {self._orders.job.billing}."))
        for note in self._orders.notes:
            self.say(Message(role="note", text=note))
        self.say(Message(role="user", text=self._orders.job.prompt))
        presence = placeholders.Presence(self._orders.job.cwd)
        in_repository = leftovers.expect(Home(), self._orders.job, self._orders.harness, Path(self.folder))
        with contextlib.suppress(OSError):  # the harness reports a folder that cannot be used
            placeholders.prepare(self._orders.job, self._orders.harness, Path(self.folder))
        work = asyncio.create_task(self._work())
        clock = asyncio.create_task(self._keep_time())
        await asyncio.wait([work, self._cut_short], return_when=asyncio.FIRST_COMPLETED)
        if work.done():
            ending = work.result()
        else:
            ending = self._cut_short.result()
        clock.cancel()
        if work.done():
            await asyncio.to_thread(family.end_all, self._id)  # a message that comes meanwhile is still counted
        else:
            family.end_all(self._id)
        placeholders.clear(Path(self.folder), stand_ins=presence.is_alone() or not work.done())
        leftovers.clear(Home(), Path(self.folder), in_repository)
        work.cancel()
        await asyncio.sleep(0)  # lets the runner count a response that was cut off
        await self._put_away()
        self._record_ending(ending)
        os._exit(0)  # a runner that was cut short must not get to wait for its harness

    def _record_ending(self, ending: Ending) -> None:
        if self._orders.job.dialogue and ending.outcome == "success":
            self._progress.words += ending.text  # the whole answer, from a harness that does not stream
            self._progress.answered = max(self._progress.answered, 1)
            ending = Ending("success")
        if self._unheard and not self._orders.job.dialogue:
            ending = replace(ending, unheard=True)
        self._write(log.last_line(ending, self._progress.cost_usd))
        self._progress.ending = ending
        self._progress.ended_at = time.time()
        self._progress.requests = ()
        with contextlib.suppress(OSError):
            Path(self.folder, "ended.json").write_bytes(msgspec.json.encode(self._progress))

    def began(self, session: str, model: str | None) -> None:
        self._progress.session = session
        self._progress.model = model
        self._tell()

    def say(self, message: Message) -> None:
        self._silent_seconds = 0
        if self._orders.job.dialogue and message.role != "note":
            if message.role == "tool":
                self._tools[message.call] = message.tool or ""
            elif message.role == "result":
                self._progress.read = self._tools.pop(message.call, ""), message.text
                self._tell()
                self._progress.read = None
            return
        self._write(log.line_of(message))
        if self._loops.closes_one(message) and not self._orders.job.attended:
            self._stop(Ending("stuck", f"It kept repeating itself: {self._progress.activity}"))
        if message.role in ("tool", "assistant"):
            self._progress.activity = " ".join(f"{message.tool or ''} {message.text[:200]}".split())
        self._tell()

    def used(self, tokens: Tokens, *, is_response: bool = True) -> None:
        from jarvis.runs.pricing import price_of

        price = price_of(tokens, self._orders.prices)
        if price is None:
            self._progress.unpriced = True
            if is_response:
                self._unpriced_turns += 1
        else:
            self._progress.cost_usd = (self._progress.cost_usd or 0) + price
        self._tell()
        most = self._orders.unpriced_turns
        if self._orders.job.budget_usd and self._unpriced_turns > most:
            self._stop(Ending("budget", f"{tokens.model} has no known price, and has had its {most} responses."))

    def has_price(self, model: str) -> bool:
        from jarvis.runs.pricing import price_of

        return price_of(Tokens(model, 0, 0), self._orders.prices) is not None

    def cost(self, dollars: float) -> None:
        self._progress.cost_usd = dollars
        if dollars:  # the harness knows a price that Jarvis does not
            self._progress.unpriced = False
        self._tell()

    def quota(self, readings: list[Reading]) -> None:
        self._progress.readings = tuple(readings) or self._progress.readings
        self._tell()

    def on_credits(self, resets_at: float | None) -> None:
        if self._orders.job.billing != "subscription" or bank_in(os.environ) or self._progress.on_credits:
            return
        self._progress.on_credits = True
        if self._orders.use_credits:
            self.say(Message(role="note", text=overage.IN_USE))
        else:
            self._stop(overage.stop_at(resets_at))

    def denied(self, what: str) -> None:
        self._denials.append(what)

    async def next_message(self) -> str:
        text = await self._messages.get()
        self.say(Message(role="user", text=text))
        self._progress.asked += 1
        self._progress.words = ""
        return text

    def heard(self) -> None:
        self._unheard -= 1

    def expect_silence(self, seconds: float) -> None:
        self._silent_seconds = -seconds

    def streamed(self, words: str, tool: str | None = None) -> None:
        self._progress.words = (self._progress.words + words)[:_ANSWER_CHARACTERS]
        self._progress.tool = tool
        self._silent_seconds = 0
        self._tell()

    def answered(self) -> None:
        self._progress.answered = self._progress.asked
        self._progress.tool = None
        self._tell()

    async def interrupted(self) -> None:
        while self._interrupted_message < self._progress.asked:
            self._interruption.clear()
            await self._interruption.wait()

    async def ask(self, request: Request) -> Answer:
        answer = Answer("deny", _UNATTENDED)
        if self._orders.job.attended and request.remote:
            self._answers[request.key] = asyncio.get_running_loop().create_future()
            self._progress.requests += ((request, time.time()),)
            self._tell()
            try:
                answer = await self._answers[request.key]
            finally:
                self._progress.requests = tuple(entry for entry in self._progress.requests if entry[0] is not request)
                self._tell()
        if answer.choice == "deny" and request.kind == "permission":
            self.denied(request.tool or request.summary)
            self.say(Message(role="note", text=f"Denied: {request.summary}", failed=True))
        return answer

    async def _work(self) -> Ending:
        if self._orders.held_until and not self._orders.use_credits:
            return overage.stop_at(self._orders.held_until)
        try:
            ending = await runner_of(self._orders.harness).run(self._orders.job, self)
            return await judge(ending, self._orders, self._denials, self)
        except FileNotFoundError as error:
            return Ending("failed", f"Cannot find {error.filename}.")
        except JarvisError as error:
            return Ending("failed", str(error))
        except Exception as error:  # whatever a harness sends, the run must end with an outcome
            return Ending("failed", f"Jarvis could not follow the harness: {error!r}")

    async def _put_away(self) -> None:
        if not self._progress.session or self._orders.job.dialogue:  # that is in no project, and someone waits
            return
        with contextlib.suppress(Exception):  # the run has its outcome, whatever the harness does now
            async with asyncio.timeout(_PUT_AWAY_SECONDS):
                await runner_of(self._orders.harness).put_away(self._orders.job, self._progress.session)

    async def _keep_time(self) -> None:
        """Stop the run at its limits. Time that is paused, asleep or spent waiting for a person does not count."""
        spent = 0.0
        budget = self._orders.job.budget_usd
        while spent < self._orders.timeout_seconds:
            await asyncio.sleep(_TICK_SECONDS)
            resting = self._progress.paused or self._progress.answered == self._progress.asked
            if not resting and not self._progress.requests:
                spent += _TICK_SECONDS
                self._silent_seconds += _TICK_SECONDS
            if self._silent_seconds > self._orders.stuck_seconds and not self._orders.job.attended:
                silence = f"It was silent for {self._orders.stuck_seconds:g} s after: {self._progress.activity}"
                self._stop(Ending("stuck", silence))
            if budget and (self._progress.cost_usd or 0) > budget:
                self._stop(Ending("budget", f"It went over its budget of ${budget:g}."))
        self._stop(Ending("timeout", f"It did not finish within {self._orders.timeout_seconds:g} s."))

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with contextlib.closing(writer), contextlib.suppress(ConnectionError, ValueError):
            if os.getpid() in lineage(peer_pid(writer.get_extra_info("socket")) or os.getpid()):
                return  # the run may not answer its own requests
            self._listeners.add(writer)
            self._tell()
            async for line in reader:
                self._obey(msgspec.json.decode(line, type=Command))

    def _obey(self, command: Command) -> None:
        if command.do == "cancel":
            self._stop(Ending("cancelled", "It was cancelled."))
        elif command.do == "tell":
            self._unheard += 1
            self._messages.put_nowait(command.text)
        elif command.do == "interrupt":
            self._interrupted_message = int(command.key)
            self._interruption.set()
        elif command.do in ("pause", "continue"):
            self._progress.paused = command.do == "pause"
            for _ in range(2):  # for any that were started during the first round
                family.send(self._id, signal.SIGSTOP if self._progress.paused else signal.SIGCONT)
            self._tell()
        else:
            waiting = self._answers.pop(command.key, None)
            if waiting and command.answer and not waiting.done():
                waiting.set_result(command.answer)

    def _stop(self, ending: Ending) -> None:
        if not self._cut_short.done():
            self._cut_short.set_result(ending)

    def _write(self, line: bytes) -> None:
        with contextlib.suppress(OSError):  # a full disk is no reason to stop the work
            self._progress.log_size += os.write(self._log, line)

    def _tell(self) -> None:
        """Send the progress to every listener."""
        for writer in list(self._listeners):
            if writer.is_closing() or writer.transport.get_write_buffer_size() > _UNREAD_BYTES:
                self._listeners.remove(writer)  # a daemon that has stalled connects again
                writer.transport.abort()
            else:
                writer.write(msgspec.json.encode(self._progress) + b"\n")


async def _main(folder: Path, listener: int) -> None:
    family.adopt_orphans()
    orders = msgspec.json.decode((folder / "orders.json").read_bytes(), type=Orders)
    await Supervisor(folder, orders).see_through(socket.socket(fileno=listener))


if __name__ == "__main__":
    asyncio.run(_main(Path(sys.argv[1]), int(sys.argv[2])))
