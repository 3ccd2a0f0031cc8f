"""Claude Code's transcripts: a line for each block, subagents, and resumed sessions that copy their history."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tests.rig.history.world import Clock, History, Row

CLAUDE_MODELS = ("claude-opus-4-8", "claude-opus-4-8", "claude-sonnet-4-5-20250929")
CLAUDE_SMALL_MODEL = "claude-haiku-4-5-20251001"


@dataclass
class ClaudeSession:
    history: History
    clock: Clock
    cwd: str
    session_id: str
    model: str
    agent_id: str | None = None
    rows: list[Row] = field(default_factory=list)
    context: int = 0
    parent: str | None = None

    @property
    def folder(self) -> Path:
        slug = "".join(c if c.isalnum() else "-" for c in self.cwd)
        return Path(".claude", "projects", slug)

    def row(self, body: Row, **extra: Any) -> Row:
        row: Row = {"parentUuid": self.parent, "isSidechain": self.agent_id is not None}
        if self.agent_id:
            row["agentId"] = self.agent_id
        self.parent = self.history.uuid()
        return row | body | {
            "uuid": self.parent,
            "timestamp": self.clock.tick(4),
            **extra,
            "userType": "external",
            "entrypoint": "cli",
            "cwd": self.cwd,
            "sessionId": self.session_id,
            "version": "2.1.358",
            "gitBranch": "main",
        }  # fmt: skip

    def user(self, content: str | list[Row], **extra: Any) -> None:
        message = {"role": "user", "content": content}
        body = {"promptId": self.history.uuid(), "type": "user", "message": message}
        self.rows.append(self.row(body, **extra))

    def note(self, kind: str, **fields: Any) -> None:
        """A bookkeeping row, which carries no usage."""
        self.rows.append({"type": kind, **fields, "sessionId": self.session_id})

    def assistant(self, ids: tuple[str, str], model: str, block: Row, usage: Row) -> Row:
        message = {
            "id": ids[0],
            "type": "message",
            "role": "assistant",
            "model": model,
            "content": [block],
            "stop_reason": "tool_use" if block["type"] == "tool_use" else None,
            "stop_sequence": None,
            "usage": usage,
            "stop_details": None,
        }
        body = {"message": message, "requestId": ids[1], "requestedModel": self.model}
        return self.row(body | {"type": "assistant"}, effort="medium", madeBy="model")

    @staticmethod
    def usage(fresh: int, output: int, read: int = 0, short: int = 0, long: int = 0) -> Row:
        return {
            "input_tokens": fresh,
            "cache_creation_input_tokens": short + long,
            "cache_read_input_tokens": read,
            "output_tokens": output,
            "output_tokens_details": {"thinking_tokens": 0},
            "server_tool_use": {"web_search_requests": 0, "web_fetch_requests": 0},
            "service_tier": "standard",
            "cache_creation": {
                "ephemeral_1h_input_tokens": long,
                "ephemeral_5m_input_tokens": short,
            },
            "inference_geo": "",
            "iterations": [],
            "speed": "standard",
            "fallback_credit": None,
        }

    def request(self, last_block: Row) -> None:
        """One API response, logged as one line per content block."""
        h = self.history
        blocks = [last_block]
        if last_block["type"] != "text" and h.chance(0.45):
            blocks.insert(0, {"type": "text", "text": h.text(150)})
        if h.chance(0.5):
            thinking = {"type": "thinking", "thinking": h.text(300), "signature": h.blob(900)}
            blocks.insert(0, thinking)
        if self.context > 260_000:  # compaction
            self.context = 0
        fresh, output = h.rng.randint(1, 12), 10 + h.skewed(250, 1.1, 30_000)
        written = h.skewed(1200, 1.1, 40_000) if self.context else h.rng.randint(12_000, 30_000)
        short, long = (written, 0) if self.agent_id or h.chance(0.2) else (0, written)
        ids = h.token("msg_01"), h.token("req_01")
        if h.chance(0.5):
            self.note("api-request-blob", message={"role": "system", "content": h.text(400)})
        self.note("api-request", id=h.uuid(), shapeHash=h.token(""), timestamp=self.clock.tick())
        for number, block in enumerate(blocks, 1):
            usage = self.usage(fresh, output * number // len(blocks), self.context, short, long)
            self.rows.append(self.assistant(ids, self.model, block, usage))
        h.traps["partial_line"] += len(blocks) - 1
        h.bill(
            "claude",
            self.model,
            self.rows[-1]["timestamp"],
            input=fresh,
            output=output,
            cache_read=self.context,
            cache_write_5m=short,
            cache_write_1h=long,
        )
        self.context += written

    def tool_call(self) -> None:
        h = self.history
        call_id = h.token("toolu_01")
        content: str | list[Row]
        result: Row
        if self.agent_id is None and h.chance(0.015):
            name, arguments = "Agent", {"description": h.text(30), "prompt": h.text(900)}
        elif h.chance(0.25):
            name, arguments = "Edit", {"old_string": h.text(250), "new_string": h.text(450)}
        else:
            name, arguments = "Bash", {"command": h.text(90), "description": h.text(30, 0.3)}
        self.request({"type": "tool_use", "id": call_id, "name": name, "input": arguments})
        if name == "Agent":
            content = h.text(2000)
            result = {"status": "completed", "agentId": self.subagent(), "content": content}
            result["usage"] = self.usage(5, 700, 40_000, 900)
            h.traps["subagent_summary"] += 1
        elif name == "Edit":
            content = "The file has been updated successfully."
            result = {"originalFile": h.text(6000), "userModified": False}
        elif h.chance(0.002):
            image = {"type": "base64", "media_type": "image/png", "data": h.blob(200_000)}
            content, result = [{"type": "image", "source": image}], {"file": image}
        else:
            content = h.tool_output()
            result = {"stdout": content, "stderr": "", "interrupted": False, "isImage": False}
        block = {"tool_use_id": call_id, "type": "tool_result", "content": content}
        self.user([block], toolUseResult=result)

    def turn(self) -> None:
        h = self.history
        self.user(h.text(150, 1.2))
        for _ in range(h.rng.randrange(6)):
            attachment = {"type": "hook_additional_context", "content": [h.text(400)]}
            self.rows.append({"type": "attachment"} | self.row({"attachment": attachment}))
        if h.chance(0.03):
            h.traps["synthetic_row"] += 1
            block = {"type": "text", "text": "API Error: 529 Overloaded"}
            row = self.assistant((h.uuid(), ""), "<synthetic>", block, self.usage(0, 0))
            row["message"]["usage"] |= {"service_tier": None, "iterations": None, "speed": None}
            del row["requestId"]
            self.rows.append(row | {"isApiErrorMessage": True})
        for _ in range(h.skewed(12 if self.agent_id else 5, 0.9, 60)):
            self.tool_call()
        self.request({"type": "text", "text": h.text(700)})
        self.note("last-prompt", lastPrompt=h.text(80, 0.4), leafUuid=self.parent)
        self.note("mode", mode="normal")
        self.note("permission-mode", permissionMode="default")
        self.clock.tick(1 if self.agent_id else 600)

    def subagent(self) -> str:
        h = self.history
        agent_id = h.token("a")[:17]
        model = h.rng.choice((CLAUDE_SMALL_MODEL, self.model))
        child = ClaudeSession(h, self.clock, self.cwd, self.session_id, model, agent_id)
        child.turn()
        h.write(self.folder / self.session_id / "subagents" / f"agent-{agent_id}.jsonl", child.rows)
        return agent_id

    def run(self, *, tear: bool) -> None:
        h = self.history
        for _ in range(h.skewed(4, 1.0, 80)):
            self.turn()
        torn = None
        if tear:
            ids, block = (h.token("msg_01"), h.token("req_01")), {"type": "text", "text": "lost"}
            torn = self.assistant(ids, self.model, block, self.usage(7777, 7777))
        h.write(self.folder / f"{self.session_id}.jsonl", self.rows, torn)

    def resumed(self) -> "ClaudeSession":
        """A new session that starts with a copy of this one, ids and timestamps kept."""
        h = self.history
        h.traps["claude_resume"] += 1
        new_id = h.uuid()
        rows = [row | {"sessionId": new_id} for row in self.rows]
        self.clock.tick(3600)
        return ClaudeSession(h, self.clock, self.cwd, new_id, self.model, None, rows, self.context, self.parent)
