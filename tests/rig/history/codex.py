"""Codex's rollouts. Old ones hold only counters, and a fork replays them. New ones also hold a record a response."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path

from tests.rig.history.world import Clock, History, Row, encode

CODEX_MODELS = ("gpt-5.5", "gpt-5.3-codex")


@dataclass
class CodexSession:
    history: History
    clock: Clock
    cwd: str
    model: str
    paginated: bool
    rows: list[Row] = field(default_factory=list)
    total: Counter[str] = field(default_factory=Counter)
    context: int = 0
    session_id: str = ""
    turn_id: str = ""
    ordinal: int = 0

    def add(self, kind: str, payload: Row, at_most: float = 0.5) -> None:
        row: Row = {"timestamp": self.clock.tick(at_most)}
        if self.paginated:
            row["ordinal"] = self.ordinal
            self.ordinal += 1
        self.rows.append(row | {"type": kind, "payload": payload})

    def message(self, role: str, text: str) -> None:
        content = [{"type": "input_text" if role == "user" else "output_text", "text": text}]
        self.add("response_item", {"type": "message", "role": role, "content": content})

    def count(self, info: Row | None) -> None:
        limits = {"primary": {"used_percent": 12.0, "window_minutes": 300, "resets_at": 1790000000}}
        self.add("event_msg", {"type": "token_count", "info": info, "rate_limits": limits})

    def request(self) -> None:
        h = self.history
        if self.context > 230_000:  # compaction
            self.context = 0
        cached = self.context // 128 * 128
        self.context += h.skewed(1500, 1.0, 30_000) if cached else h.rng.randint(8000, 14_000)
        output = 10 + h.skewed(250, 1.0, 20_000)
        last = {
            "input_tokens": self.context,
            "cached_input_tokens": cached,
            **({"cache_write_input_tokens": 0} if self.paginated else {}),
            "output_tokens": output,
            "reasoning_output_tokens": h.rng.randrange(output),
            "total_tokens": self.context + output,
        }
        self.total.update(last)
        info = {
            "total_token_usage": dict(self.total),
            "last_token_usage": last,
            "model_context_window": 258_400,
        }
        if self.paginated:
            record = {
                "thread_id": self.session_id,
                "turn_id": self.turn_id,
                "session_id": self.session_id,
                "response_id": h.token("resp_"),
                "model": self.model,
                "usage": last,
                "thread_token_usage": dict(self.total),
            }
            self.add("token_usage_record", record)
        self.count(info)
        if self.paginated:  # one timestamp, so both rows always fall on the same day
            self.rows[-2]["timestamp"] = self.rows[-1]["timestamp"]
        stamp, fresh = self.rows[-1]["timestamp"], self.context - cached
        h.bill("codex", self.model, stamp, input=fresh, output=output, cache_read=cached)
        if h.chance(0.3):
            h.traps["codex_repeat"] += 1
            self.count(info)

    def turn(self) -> None:
        h = self.history
        if h.chance(0.1):
            self.model = h.rng.choice(CODEX_MODELS)
        turn_id = self.turn_id = h.uuid()
        self.add("event_msg", {"type": "task_started", "turn_id": turn_id}, 600)
        context = {"turn_id": turn_id, "cwd": self.cwd, "approval_policy": "on-request"}
        self.add("turn_context", context | {"model": self.model})
        self.message("user", h.text(150, 1.2))
        if not self.total:
            self.count(None)
        for _ in range(h.skewed(6, 0.9, 60)):
            call = {"call_id": h.token("call_")}
            reasoning = {"type": "reasoning", "summary": [], "encrypted_content": h.blob(1400)}
            self.add("response_item", reasoning, 10)
            command = {"name": "exec_command", "arguments": encode({"cmd": h.text(120)})}
            self.add("response_item", {"type": "function_call", **command, **call})
            output = h.tool_output()
            if self.paginated:
                item = {"type": "CommandExecution", "aggregated_output": output, "exit_code": 0}
                self.add("event_msg", {"type": "item_completed", "turn_id": turn_id, "item": item})
            self.add("response_item", {"type": "function_call_output", **call, "output": output}, 3)
            self.request()
        answer = h.text(700)
        self.message("assistant", answer)
        self.request()
        done = {"type": "task_complete", "turn_id": turn_id, "last_agent_message": answer}
        self.add("event_msg", done)

    def run(self, *, tear: bool) -> None:
        """Start a rollout; on a second call, fork the previous one."""
        h = self.history
        inherited, self.rows = self.rows, []
        parent_id, self.session_id = self.session_id, h.uuid()
        started = self.clock.tick(3600)
        meta: Row = {"id": self.session_id}
        if parent_id:
            h.traps["codex_fork"] += 1
            meta["forked_from_id"] = parent_id
        if self.paginated:
            inherited = []
            meta |= {"session_id": self.session_id, "history_mode": "paginated"}
            if parent_id:
                meta["forked_from_ordinal_exclusive"] = self.ordinal
        meta |= {
            "timestamp": started,
            "cwd": self.cwd,
            "originator": "codex_cli_rs",
            "cli_version": "0.177.4" if self.paginated else "0.140.0",
            "source": "cli",
            "model_provider": "openai",
            "base_instructions": {"text": h.text(14_000, 0.1)},
        }
        self.add("session_meta", meta, 0)
        self.rows += [row | {"timestamp": self.rows[0]["timestamp"]} for row in inherited]
        self.clock.now += timedelta(seconds=2)
        for _ in range(h.skewed(4, 1.0, 80)):
            self.turn()
        torn = None
        if tear:
            lost = {"input_tokens": 7777, "output_tokens": 7777, "total_tokens": 15_554}
            self.count({"total_token_usage": self.total + Counter(lost), "last_token_usage": lost})
            torn = self.rows.pop()
        name = f"rollout-{started[:19].replace(':', '-')}-{self.session_id}.jsonl"
        h.write(Path(".codex", "sessions", *started[:10].split("-"), name), self.rows, torn)
