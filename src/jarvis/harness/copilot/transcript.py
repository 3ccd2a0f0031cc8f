"""What a Copilot CLI transcript shows of a session's state. Its hooks say little more than when to look."""

from collections.abc import Callable, Iterator
from datetime import datetime
from typing import Any

import msgspec
from msgspec import Struct

from jarvis.core import reading
from jarvis.harness import observations as seen
from jarvis.harness.calls import activity_of, edited_files, text_of
from jarvis.harness.copilot import requests
from jarvis.harness.decoding import decode_or_none
from jarvis.harness.model import Request
from jarvis.harness.tail import Tail

_MARK_BYTES = 200
_LIMITS = ("rate_limit", "quota")


class _Row(Struct, rename="camel"):
    type: str
    timestamp: datetime
    agent_id: str | None = None
    data: dict[str, Any] = {}


class _Data(Struct, rename="camel"):
    """The fields of every kind of event that matters here."""

    content: Any = None
    tool_requests: list[Any] | None = None
    tool_call_id: str | None = None
    tool_name: str = ""
    arguments: Any = None
    success: bool | None = None
    request_id: str | None = None
    resolved_by_hook: bool | None = None
    model: str | None = None
    new_model: str | None = None
    selected_model: str | None = None
    reasoning_effort: str | None = None
    message: Any = None
    error_type: str | None = None
    status_code: int | None = None
    agent_name: str | None = None
    agent_description: str | None = None


class Transcript(Tail):
    def __init__(self, session: str, path: str, report: Callable[[str], None]) -> None:
        super().__init__(path)
        self._session = session
        self._report = report
        self._mark = b""
        """The end of what has been read, by which a rewrite is seen."""
        self._latest_at = 0.0
        self._begun_at = 0.0
        self._calls: dict[str, _Data] = {}
        self._is_final = False
        self.in_turn = False
        self._answer = ""
        self.asked: dict[str, seen.Asked] = {}
        """The open requests, by key."""

    def read(self, cwd: str | None) -> Iterator[seen.Observation]:
        """Yield what the rows that were added since the last call say of the session. Requests go to `asked`."""
        if not self.grew():
            return
        known_until = 0.0
        is_rewritten = self._is_rewritten()
        if is_rewritten:
            known_until = self._latest_at
            self.offset = 0
            self._end_turn()
        rows = self._rows()
        for row, at in zip(rows, self.dated([row.timestamp.timestamp() for row in rows]), strict=True):
            self._latest_at = at
            try:
                found = list(self._observe(row, at, cwd))
            except msgspec.ValidationError as error:
                self._report(f"Skipped a {row.type} record of {self.path}: {error}")
                continue
            if at > known_until:
                yield from found
        # Two Esc before the model's first word take the prompt out again, and leave at most a checkpoint.
        if not self.in_turn and (is_rewritten or (rows and rows[-1].type == "session.usage_checkpoint")):
            yield seen.Reported(self._session, self.modified_at, "idle")
        yield seen.Described(self._session, self.modified_at, transcript_size=self.offset)

    def stop(self, at: float) -> Iterator[seen.Stopped]:
        """End the turn at the time that a hook gave, unless another has begun since."""
        if self._begun_at <= at:
            self._end_turn()
            yield seen.Stopped(self._session, at, self._answer)

    def _is_rewritten(self) -> bool:
        def read_mark() -> bytes:
            with reading.open_regular(self.path) as file:
                file.seek(self.offset - len(self._mark))
                return file.read(len(self._mark))

        try:
            return bool(self.offset) and reading.bounded(self.path, read_mark) != self._mark
        except OSError:
            return False

    def _rows(self) -> list[_Row]:
        """Return the new rows, without those of an earlier process."""
        rows: list[_Row] = []
        for line in self.lines():
            self._mark = line[-_MARK_BYTES:]
            row = decode_or_none(line, _Row)
            if row is None:
                continue  # the readers of usage and history report it
            if row.type == "session.resume":
                rows.clear()
                self._end_turn()
                self.asked.clear()
            rows.append(row)
        return rows

    def _observe(self, row: _Row, at: float, cwd: str | None) -> Iterator[seen.Observation]:
        name = self._session
        agent = row.agent_id
        match row.type:
            case "tool.execution_start":
                yield self._start_tool(row, at)
            case "tool.execution_complete":
                yield self._finish_tool(row, at, cwd)
            case "permission.requested" if not _data(row).resolved_by_hook:
                self._ask(requests.permission_request(row.data, agent), at)
            case "permission.completed":
                key = _data(row).request_id or ""
                self.asked.pop(key, None)
                yield seen.Resolved(name, at, key)
            case "subagent.started" if agent:
                data = _data(row)
                yield seen.SubagentSeen(name, at, agent, data.agent_name, data.agent_description, data.model)
            case "subagent.completed" | "subagent.failed" if agent:
                self.asked = {key: asked for key, asked in self.asked.items() if asked.request.agent != agent}
                yield seen.SubagentStopped(name, at, agent)
            case _ if not agent:
                yield from self._observe_turn(row, at)

    def _observe_turn(self, row: _Row, at: float) -> Iterator[seen.Observation]:
        name = self._session
        match row.type:
            case "session.start" | "session.resume" | "session.model_change":
                data = _data(row)
                yield seen.Described(
                    name, at, model=data.new_model or data.selected_model, effort=data.reasoning_effort
                )
            case "user.message":
                self.in_turn = True
                self._answer = ""
                yield seen.Prompted(name, at, text_of(_data(row).content))
            case "assistant.turn_start":
                self.in_turn = True
                self._begun_at = at
                self._is_final = False
                yield seen.Working(name, at)
            case "assistant.message":
                data = _data(row)
                self._answer = text_of(data.content) or self._answer
                self._is_final = not data.tool_requests
                yield seen.Described(name, at, model=data.model)
            case "assistant.turn_end" if self._is_final:  # a turn, here, is one call of the model
                self._end_turn()
                yield seen.Stopped(name, at, self._answer)
            case "abort":
                self._end_turn()
                yield seen.Interrupted(name, at)
            case "session.error" if self.in_turn:
                data = _data(row)
                self._end_turn()
                is_limit = data.error_type in _LIMITS or data.status_code == 429
                yield seen.Failed(name, at, text_of(data.message), is_limit)

    def _start_tool(self, row: _Row, at: float) -> seen.ToolStarted:
        data = _data(row)
        call = data.tool_call_id or ""
        self._calls[call] = data
        if data.tool_name == "ask_user":
            self._ask(requests.question_request(call, data.arguments, row.agent_id), at)
        elif data.tool_name == "exit_plan_mode":
            self._ask(Request(key=call, kind="plan", summary="A plan", call=call, agent=row.agent_id), at)
        return seen.ToolStarted(self._session, at, call, "", activity_of(data.tool_name, data.arguments), row.agent_id)

    def _finish_tool(self, row: _Row, at: float, cwd: str | None) -> seen.ToolFinished:
        data = _data(row)
        call = data.tool_call_id or ""
        self.asked.pop(call, None)
        started = self._calls.pop(call, None)
        edited: tuple[str, ...] = ()
        if started and data.success:
            edited = edited_files(started.tool_name, started.arguments, cwd)
        return seen.ToolFinished(self._session, at, call, edited=edited)

    def _ask(self, request: Request, at: float) -> None:
        self.asked[request.key] = seen.Asked(self._session, at, request)

    def _end_turn(self) -> None:
        self.in_turn = False
        self._is_final = False
        self.asked = {key: asked for key, asked in self.asked.items() if asked.request.agent}


def _data(row: _Row) -> _Data:
    return msgspec.convert(row.data, _Data)
