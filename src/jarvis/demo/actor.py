"""One simulated session. Its methods are the things that an agent does."""

import asyncio
import contextlib
import itertools
import time
import uuid
from collections.abc import Awaitable, Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from jarvis.demo import workspace
from jarvis.harness import observations as seen
from jarvis.harness.model import Answer, Format, Message, Request, Task
from jarvis.harness.watcher import Host

Turn = Callable[["Actor"], Awaitable[str | None]]
"""Returns the agent's last words, or None if the turn ended in another way."""

_CONTEXT_WINDOW = 200_000
_TOKENS_PER_MESSAGE = 450
_SUBAGENT_MODEL = "claude-haiku-4-5"


class Story(NamedTuple):
    harness: str
    project: str
    branch: str
    model: str
    effort: str
    context_tokens: int
    minutes_ago: float
    prompt: str
    turn: Turn


class Actor:
    def __init__(self, host: Host, story: Story) -> None:
        self.id = str(uuid.uuid4())
        self.story = story
        self.cwd = workspace.folder_of(story.project)
        self.transcript = Path.home() / f"{self.id}.jsonl"
        self.clock = time.time() - story.minutes_ago * 60
        self.asking: asyncio.Future[Answer] | None = None
        self._host = host
        self._subagent: str | None = None
        self._tokens = story.context_tokens
        self._numbers = itertools.count(1)

    def open(self) -> None:
        story = self.story
        workspace.create(story.project, story.branch)
        self.observe(seen.Started)
        self.observe(
            seen.Described,
            cwd=str(self.cwd),
            model=story.model,
            effort=story.effort,
            context_window=_CONTEXT_WINDOW,
            transcript=str(self.transcript),
        )

    async def play(self, prompt: str, turn: Turn) -> None:
        self.write(Message(role="user", text=prompt))
        self.observe(seen.Prompted, text=prompt)
        await self.pause(1)
        last_words = await turn(self)
        if last_words is not None:
            self.say(last_words)
            self.observe(seen.Stopped, message=last_words, awaiting=())

    def observe(self, kind: Callable[..., seen.Observation], **fields: Any) -> None:
        self._host.observe(kind(self.id, self.clock, **fields))

    def catch_up(self) -> None:
        self.clock = time.time()

    async def pause(self, seconds: float) -> None:
        """Let the story's time pass. Time that has already passed costs nothing, so a story can begin in the past."""
        self.clock += seconds
        ahead = self.clock - time.time()
        if ahead > 0:
            await asyncio.sleep(ahead)
            self.catch_up()

    def write(self, message: Message) -> None:
        if self._subagent:
            self._append(self._transcript_of(self._subagent), message)
            return
        size = self._append(self.transcript, message)
        self._tokens = min(self._tokens + _TOKENS_PER_MESSAGE, _CONTEXT_WINDOW)
        self.observe(seen.Described, transcript_size=size, context_tokens=self._tokens)

    def _append(self, transcript: Path, message: Message) -> int:
        with transcript.open("ab") as file:
            file.write(msgspec.json.encode(msgspec.structs.replace(message, at=self.clock)) + b"\n")
            return file.tell()

    @contextlib.contextmanager
    def delegate(self, description: str, kind: str = "general-purpose") -> Iterator[None]:
        """Start a subagent of whoever is at work, which does the talking until the block ends."""
        agent = f"agent-{next(self._numbers)}"
        parent = self._subagent
        self.write(Message(role="tool", tool="Agent", text=description))
        self._subagent = agent
        self.observe(
            seen.SubagentSeen,
            agent=agent,
            type=kind,
            description=description,
            model=_SUBAGENT_MODEL,
            parent=parent,
            transcript=str(self._transcript_of(agent)),
        )
        self.write(Message(role="user", text=f"{description}."))
        try:
            yield
        finally:
            self._subagent = parent
            self.observe(seen.SubagentStopped, agent=agent)

    def _transcript_of(self, agent: str) -> Path:
        return self.transcript.with_suffix(f".{agent}.jsonl")

    def say(self, text: str) -> None:
        self.write(Message(role="assistant", text=text))

    def compact(self) -> None:
        self._tokens //= 5
        self.write(Message(role="note", text="The conversation was compacted."))

    def plan(self, done: int, *steps: str) -> None:
        """Show a task list, of which the first `done` steps are completed and the next is under way."""
        tasks = []
        for index, step in enumerate(steps):
            if index < done:
                tasks.append(Task(str(index + 1), step, "completed"))
            elif index == done:
                tasks.append(Task(str(index + 1), step, "in_progress"))
            else:
                tasks.append(Task(str(index + 1), step, "pending"))
        self.observe(seen.Described, tasks=tuple(tasks))

    async def use(
        self, tool: str, subject: str, output: str, *, diff: str = "", seconds: float = 2, failed: bool = False
    ) -> None:
        call = f"call-{next(self._numbers)}"
        shape: Format = "text"
        detail = diff
        if diff:
            shape = "diff"
        elif tool in ("Bash", "shell"):
            shape = "command"
            detail = subject
        self.write(Message(role="tool", text=subject, tool=tool, call=call, detail=detail, format=shape))
        self.observe(seen.ToolStarted, call=call, signature=call, activity=f"{tool}: {subject}")
        await self.pause(seconds)
        edited: tuple[str, ...] = ()
        if diff:
            workspace.apply(self.cwd, diff)
            edited = (str(self.cwd / subject),)
        self.write(Message(role="result", text=output, call=call, failed=failed))
        self.observe(seen.ToolFinished, call=call, edited=edited)

    async def ask(self, **request: Any) -> Answer:
        self.asking = asyncio.get_running_loop().create_future()
        self.observe(seen.Asked, request=Request(key=f"request-{next(self._numbers)}", **request))
        answer = await self.asking
        self.catch_up()
        return answer
