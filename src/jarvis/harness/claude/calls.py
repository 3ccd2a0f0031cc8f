"""The tool calls in Claude Code's transcripts. A hook for each would cost the agent two processes a call."""

import contextlib
import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from jarvis.core import reading
from jarvis.harness import observations as seen
from jarvis.harness.claude import tools
from jarvis.harness.claude.conversation import Block, Row, parse_row
from jarvis.harness.hooks import signature
from jarvis.harness.model import Session, Subagent
from jarvis.harness.tail import Tail

_FLUSH_SECONDS = 1  # Claude Code writes its rows in batches
_SEARCH_SECONDS = 30


class _Call(NamedTuple):
    tool: str = ""
    signature: str = ""
    edited: tuple[str, ...] = ()


class Calls:
    """Pairs the calls in one transcript with their results."""

    def __init__(self, session: str, agent: str | None = None) -> None:
        self._session = session
        self._agent = agent
        self._running: dict[str, _Call] = {}

    def start(self, block: Block, row: Row) -> None:
        arguments = dict(block.arguments)
        path = arguments.get("file_path")
        if isinstance(path, str):  # a permission request names the file by its full path
            arguments["file_path"] = os.path.normpath(os.path.join(row.cwd or "/", os.path.expanduser(path)))
        edited = tools.edited_files(block.name, arguments, row.cwd)
        self._running[block.id] = _Call(block.name, signature(block.name, arguments), edited)

    def finish(self, block: Block, at: float) -> seen.ToolFinished:
        call = self._running.pop(block.tool_use_id, _Call())
        edited = () if block.is_error else call.edited
        # The user's own hook may rewrite a call, and then its request has another signature.
        last_of = None
        if call.tool and not any(other.tool == call.tool for other in self._running.values()):
            last_of = (self._agent, call.tool)
        return seen.ToolFinished(self._session, at, block.tool_use_id, call.signature, edited, last_of)


class SubagentTranscripts:
    """Follows the transcripts of one session's subagents."""

    def __init__(self, transcript: str) -> None:
        """`transcript` is the path of the session's own."""
        self._folder = Path(transcript.removesuffix(".jsonl"), "subagents")
        self._followed: dict[str, tuple[Tail, Calls]] = {}
        self._read_at = 0.0

    def read(self, session: Session, *, counted_until: float, read_until: float) -> Iterator[seen.ToolFinished]:
        """Yield the calls that have finished since the last reading.

        Those up to `counted_until` carry no id, so that they do not count again. A transcript that has not changed
        since `read_until` is not opened.
        """
        for agent in session.subagents:
            if not agent.ended_at or agent.ended_at > self._read_at - _FLUSH_SECONDS:
                yield from self._read_one(session, agent, counted_until, read_until)
        self._read_at = time.time()
        if len(self._followed) > len(session.subagents):
            listed = {agent.id for agent in session.subagents}
            self._followed = {name: each for name, each in self._followed.items() if name in listed}

    def _read_one(
        self, session: Session, agent: Subagent, counted_until: float, read_until: float
    ) -> Iterator[seen.ToolFinished]:
        if not agent.transcript:
            return
        is_first = agent.id not in self._followed
        if is_first:
            self._followed[agent.id] = (Tail(agent.transcript), Calls(session.id, agent.id))
        tail, calls = self._followed[agent.id]
        if not tail.modified_at and (is_first or agent.started_at > self._read_at - _SEARCH_SECONDS):
            tail.path = self._find(tail.path)
        if not tail.grew() or tail.modified_at < read_until:
            return
        for row in filter(None, map(parse_row, tail.lines())):
            at = row.at or tail.modified_at
            for block in row.blocks:
                if block.type == "tool_use":
                    calls.start(block, row)
                elif block.type == "tool_result":
                    finished = calls.finish(block, at)
                    if at <= counted_until:
                        finished = replace(finished, call="")
                    yield finished

    def _find(self, path: str) -> str:
        """Return where a transcript really is. A workflow keeps those of its agents in a folder of its own."""
        if reading.exists(path):
            return path
        name = os.path.basename(path)
        with contextlib.suppress(OSError):
            for found in reading.bounded(self._folder, lambda: list(self._folder.rglob("agent-*.jsonl"))):
                if found.name == name:
                    return str(found)
        return path
