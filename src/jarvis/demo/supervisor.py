"""Stands in for a run's supervisor. It writes a short, made-up log, and starts no program."""

import asyncio
import contextlib
import html
import os
import socket
import sys
import time
from pathlib import Path

import msgspec

from jarvis.harness.model import Message
from jarvis.harness.runner import Ending
from jarvis.runs import log
from jarvis.runs.model import Command, Orders, Progress

ENDLESS = "JARVIS_DEMO_ENDLESS"
"""With this variable set, a run stays at its last step until it is stopped."""
SIMULATED = "This run was simulated: no agent read the prompt, and no check was run."

_STEP_SECONDS = 0.6
_STEP_USD = 0.03
_ADOPTION_SECONDS = 60
_CALLS = (
    ("Grep", "def export", "ledger/export.py:12:def export(rows, out):"),
    ("Read", "ledger/export.py", "def export(rows, out):\n    out.write(render(list(rows)))"),
    ("Bash", "make test", "42 passed in 1.31s"),
)


def work_on(prompt: str) -> list[Message]:
    messages = [
        Message(role="user", text=prompt),
        Message(role="assistant", text="I'll read the code that this touches, then run the tests."),
    ]
    for tool, subject, output in _CALLS:
        messages.append(Message(role="tool", tool=tool, call=tool, text=subject))
        messages.append(Message(role="result", call=tool, text=output))
    return messages


class SimulatedSupervisor:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._orders = msgspec.json.decode((folder / "orders.json").read_bytes(), type=Orders)
        self._progress = Progress(pid=os.getpid(), model=self._orders.job.model, cost_usd=0)
        self._unpaused = asyncio.Event()
        self._unpaused.set()

    async def serve(self, daemon: socket.socket) -> None:
        """Play the run. It ends with its connection to the daemon, so nothing outlives the demo."""
        reader, self._writer = await asyncio.open_unix_connection(sock=daemon)
        tasks = [asyncio.create_task(self._play()), asyncio.create_task(self._obey(reader))]
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        ending = done.pop().result()
        self._progress.ending = ending
        self._progress.ended_at = time.time()
        self._write(log.last_line(ending, self._progress.cost_usd))
        (self._folder / "ended.json").write_bytes(msgspec.json.encode(self._progress))

    async def _play(self) -> Ending:
        # A made-up success would tick a real task's box.
        if not Path(self._orders.job.cwd).resolve().is_relative_to(Path.home().resolve()):
            return Ending("refused", "The demo's runs are simulated, so they run only in its own projects.")
        if self._orders.job.schema:
            return Ending("refused", "The demo's runs are simulated, so they give no verdict and no plan.")
        for message in work_on(self._orders.job.prompt):
            await self._unpaused.wait()
            if message.tool:
                self._progress.activity = f"{message.tool} {message.text}"
                self._progress.cost_usd = (self._progress.cost_usd or 0) + _STEP_USD
            self._write(log.line_of(message))
            self._tell()
            if ENDLESS not in os.environ:
                await asyncio.sleep(_STEP_SECONDS)
        if ENDLESS in os.environ:
            await asyncio.Event().wait()
        await self._unpaused.wait()
        if self._orders.proof.artifact:
            _write_artifact(Path(self._orders.job.cwd, self._orders.proof.artifact).resolve())
        self._write(log.line_of(Message(role="assistant", text=SIMULATED)))
        return Ending("success", SIMULATED)

    async def _obey(self, reader: asyncio.StreamReader) -> Ending:
        async for line in reader:
            command = msgspec.json.decode(line, type=Command)
            if command.do == "cancel":
                break
            self._progress.paused = command.do == "pause"
            if self._progress.paused:
                self._unpaused.clear()
            else:
                self._unpaused.set()
            self._tell()
        return Ending("cancelled", "It was cancelled.")

    def _write(self, line: bytes) -> None:
        with open(self._orders.log, "ab") as file:
            file.write(line)
        self._progress.log_size += len(line)

    def _tell(self) -> None:
        self._writer.write(msgspec.json.encode(self._progress) + b"\n")


def _write_artifact(path: Path) -> None:
    if not path.is_relative_to(Path.home().resolve()):
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".html":
        path.write_text(f"<title>Demo</title><p>{html.escape(SIMULATED)}\n")
    else:
        path.write_text(SIMULATED)


if __name__ == "__main__":
    with contextlib.suppress(OSError), socket.socket(fileno=int(sys.argv[2])) as listener:
        listener.settimeout(_ADOPTION_SECONDS)
        asyncio.run(SimulatedSupervisor(Path(sys.argv[1])).serve(listener.accept()[0]))
