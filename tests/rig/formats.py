"""Made-up sessions of OpenCode, pi, Copilot CLI and Gemini CLI, each written as the real program writes it.

A writer has `start`, `turn`, `fork`, `undo`, which takes back the last turn, and `write`, which adds any one record.
"""

import contextlib
import itertools
import json
import sqlite3
from datetime import UTC, datetime
from typing import NamedTuple

from tests.rig.transcripts import append, lines

MODEL = "gpt-5.5"


class Tokens(NamedTuple):
    """The input is what was not cached, and the output leaves out the reasoning."""

    input: int = 600
    cached: int = 400
    output: int = 30
    reasoning: int = 20


class Writer:
    def __init__(self, home, cwd="/home/dev/api"):
        self.home = home
        self.cwd = str(cwd)
        self.rows = {}
        self._ticks = itertools.count(1_793_620_800_000, 7)

    def tick(self):
        return next(self._ticks)

    def now(self):
        return datetime.fromtimestamp(self.tick() / 1000, UTC).isoformat(timespec="milliseconds")

    def write(self, session, *rows):
        self.rows.setdefault(session, []).extend(rows)
        append(self.path(session), lines(*rows))


class Pi(Writer):
    name = "pi"
    unknown = {"type": "hologram"}

    def path(self, session):
        return self.home / f".pi/agent/sessions/--api--/2026-11-02T12-00-00-000Z_{session}.jsonl"

    def start(self, session, version=3):
        self.write(session, self._entry("session", version=version, id=session, cwd=self.cwd))

    def turn(self, session, prompt, tokens):
        usage = {"input": tokens.input, "output": tokens.output + tokens.reasoning, "cacheRead": tokens.cached}
        content = [
            {"type": "text", "text": f"Answer to {prompt}"},
            {"type": "toolCall", "id": "call", "name": "bash", "arguments": {"command": "make lint"}},
        ]
        answer = {"role": "assistant", "content": content, "model": MODEL, "usage": usage}
        result = {"role": "toolResult", "toolCallId": "call", "content": [{"type": "text", "text": "All clean"}]}
        for message in ({"role": "user", "content": prompt}, answer, result):
            self.write(session, self._entry("message", message=message))

    def fork(self, session, new):
        self.start(new)
        self.write(new, *self.rows[session][1:])

    def undo(self, session):
        self.write(session, self._entry("branch_summary", summary="It went nowhere."))

    def _entry(self, kind, **fields):
        return {"type": kind, "id": f"{self.tick():x}", "timestamp": self.now()} | fields


class Copilot(Writer):
    name = "copilot"
    unknown = {"type": "hologram.shown"}

    def path(self, session):
        return self.home / f".copilot/session-state/{session}/events.jsonl"

    def start(self, session, version=1):
        self.write(session, self.event("session.start", version=version, context={"cwd": self.cwd}))

    def turn(self, session, prompt, tokens):
        counts = (tokens.input + tokens.cached, tokens.output + tokens.reasoning, tokens.cached, 0)
        wait = self.tick() % 100_000 + 0.125
        names = ("model", "inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens", "timeToFirstTokenMs")
        record = self.event("session.usage_record", usage=dict(zip(names, (MODEL, *counts, wait), strict=True)))
        with contextlib.closing(sqlite3.connect(self.home / ".copilot/session-store.db")) as store, store:
            store.execute(
                """CREATE TABLE IF NOT EXISTS assistant_usage_events (session_id, model, input_tokens, output_tokens,
                cache_read_tokens, cache_write_tokens, time_to_first_token_ms, initiator, created_at)"""
            )
            values = (session, MODEL, *counts, wait, record["timestamp"])
            store.execute("INSERT INTO assistant_usage_events VALUES (?, ?, ?, ?, ?, ?, ?, 'user', ?)", values)
        self.write(
            session,
            self.event("user.message", content=prompt),
            record,
            self.event("assistant.message", content=f"Answer to {prompt}"),
            self.event("tool.execution_start", toolCallId="call", toolName="bash", arguments={"command": "make lint"}),
            self.event("tool.execution_complete", toolCallId="call", success=True, result={"content": "All clean"}),
        )

    def fork(self, session, new):
        first, *others = self.rows[session]
        self.write(new, first | {"timestamp": self.now()}, *others)

    def undo(self, session):
        rows = self.rows[session]
        while rows.pop()["type"] != "user.message":
            pass
        self.path(session).write_bytes(lines(*rows))

    def event(self, kind, **data):
        return {"type": kind, "data": data, "id": f"{self.tick():x}", "timestamp": self.now()}


class Gemini(Writer):
    name = "gemini"
    unknown = {"$hologram": {}}

    def path(self, session):
        return self.home / f".gemini/tmp/api/chats/session-2026-11-02T12-00-{session}.jsonl"

    def start(self, session):
        self.write(session, {"sessionId": session, "kind": "main"})
        (self.home / ".gemini/tmp/api/.project_root").write_text(self.cwd)

    def turn(self, session, prompt, tokens):
        asked = self.message("user", [{"text": prompt}])
        counts = {"input": tokens.input + tokens.cached, "cached": tokens.cached, "output": tokens.output}
        answer = self.message("gemini", f"Answer to {prompt}") | {"model": MODEL}
        counted = answer | {"tokens": counts | {"thoughts": tokens.reasoning}}
        result = [{"functionResponse": {"response": {"output": "All clean"}}}]
        call = {"id": "call", "name": "run_shell_command", "args": {"command": "make lint"}, "status": "success"}
        self.write(session, asked, answer, counted, counted | {"toolCalls": [call | {"result": result}]})

    def fork(self, session, new):
        self.start(new)
        self.write(new, *self.rows[session][1:])

    def undo(self, session):
        self.write(session, {"$patch": {"removeIds": [self.rows[session][-1]["id"]]}})

    def message(self, kind, content):
        return {"id": f"{self.tick():x}", "timestamp": self.now(), "type": kind, "content": content}


class OpenCode(Writer):
    name = "opencode"
    unknown = ({"role": "hologram", "time": {}}, [])
    _SCHEMA = """
    PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;
    CREATE TABLE IF NOT EXISTS session (id, parent_id, directory, title, version, time_created, time_updated);
    CREATE TABLE IF NOT EXISTS message (id PRIMARY KEY, session_id, time_created, time_updated, data);
    CREATE TABLE IF NOT EXISTS part (id PRIMARY KEY, message_id, time_updated, data);
    CREATE TABLE IF NOT EXISTS event (seq INTEGER PRIMARY KEY, aggregate_id, type, data);
    CREATE INDEX IF NOT EXISTS message_session ON message (session_id, time_created, id);
    CREATE INDEX IF NOT EXISTS part_message ON part (message_id, id);
    CREATE INDEX IF NOT EXISTS event_aggregate ON event (aggregate_id, seq);
    CREATE TABLE IF NOT EXISTS credential (value)"""

    def path(self, session=None):
        return self.home / ".local/share/opencode/opencode.db"

    @contextlib.contextmanager
    def database(self):
        self.path().parent.mkdir(parents=True, exist_ok=True)
        with contextlib.closing(sqlite3.connect(self.path())) as database, database:
            database.executescript(self._SCHEMA)
            yield database

    def start(self, session, parent=None, version="1.19.5"):
        self.rows[session] = []
        with self.database() as database:
            values = (session, parent, self.cwd, "New session - 2026-11-02", version, self.tick(), self.tick())
            database.execute("INSERT INTO session VALUES (?, ?, ?, ?, ?, ?, ?)", values)

    def turn(self, session, prompt, tokens):
        counts = {"input": tokens.input, "output": tokens.output, "reasoning": tokens.reasoning}
        counts |= {"total": sum(tokens), "cache": {"read": tokens.cached, "write": 0}}
        state = {"status": "completed", "input": {"command": "make lint"}, "output": "All clean"}
        asked = {"role": "user", "time": {"created": self.tick()}}
        answer = {"role": "assistant", "time": {"created": self.tick(), "completed": self.tick()}, "modelID": MODEL}
        parts = [
            {"type": "text", "text": f"Answer to {prompt}"},
            {"type": "tool", "tool": "bash", "callID": "call", "state": state},
            {"type": "step-finish", "tokens": counts},
        ]
        self.write(session, (asked, [{"type": "text", "text": prompt}]), (answer | {"tokens": counts}, parts))

    def write(self, session, *rows):
        with self.database() as database:
            for info, parts in rows:
                name = f"msg_{self.tick()}"
                self.rows[session].append((name, info, parts))
                values = (name, session, info["time"].get("created", 0), self.tick(), json.dumps(info))
                database.execute("INSERT INTO message VALUES (?, ?, ?, ?, ?)", values)
                self._log(database, session, "updated", info=info | {"id": name})
                for part in parts:
                    key = f"prt_{self.tick()}"
                    database.execute("INSERT INTO part VALUES (?, ?, ?, ?)", (key, name, self.tick(), json.dumps(part)))
                    self._log(database, session, "part.updated", part=part | {"id": key, "messageID": name})

    def fork(self, session, new):
        self.start(new)
        self.write(new, *((info, parts) for _, info, parts in self.rows[session]))

    def undo(self, session):
        with self.database() as database:
            for _ in range(2):
                name, *_ = self.rows[session].pop()
                database.execute("DELETE FROM message WHERE id = ?", (name,))
                database.execute("DELETE FROM part WHERE message_id = ?", (name,))
                self._log(database, session, "removed", messageID=name)

    def _log(self, database, session, kind, **data):
        database.execute("INSERT INTO event VALUES (NULL, ?, ?, ?)", (session, f"message.{kind}.1", json.dumps(data)))


WRITERS = (OpenCode, Pi, Copilot, Gemini)
each_writer = {"argnames": "kind", "argvalues": WRITERS, "ids": [writer.name for writer in WRITERS]}
