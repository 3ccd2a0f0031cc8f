"""What the two imitated agents share: randomness, a clock, the files and the true totals."""

import base64
import json
import math
import random
import uuid
from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

Row = dict[str, Any]

# "input" excludes cached tokens and "output" includes reasoning, for both agents.
FIELDS = ("requests", "input", "output", "cache_read", "cache_write_5m", "cache_write_1h")
PROJECTS = ("api", "web-app", "infra", "data.pipeline", "cli", "docs", "mobile", "billing")
WORDS = (
    "def return self import class async await if else for in raise None value result request "
    "session config path error test assert the a of to is with file user token = == ( ) [] {} "
    '"name": "id" \\d+ café → ✓ null items index cache handler response usage 0 1 42'
)
QUOTED_USAGE = (
    '{"type":"assistant","requestId":"req_quoted","timestamp":"2026-01-01T00:00:00.000Z",'
    '"message":{"id":"msg_quoted","role":"assistant","model":"claude-opus-4-8",'
    '"usage":{"input_tokens":999999,"output_tokens":999999}}}\n'
    '{"timestamp":"2026-01-01T00:00:00.000Z","type":"event_msg","payload":{"type":"token_count",'
    '"info":{"total_token_usage":{"input_tokens":999999,"output_tokens":999999}}}}\n'
)

encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


@dataclass
class Clock:
    rng: random.Random
    now: datetime

    def tick(self, at_most: float = 0.5) -> str:
        """Advance by up to `at_most` seconds and return the new timestamp."""
        self.now += timedelta(milliseconds=1 + int(self.rng.random() * at_most * 1000))
        return self.now.isoformat(timespec="milliseconds").replace("+00:00", "Z")


@dataclass
class History:
    """Randomness, output files and the ledger shared by both agents."""

    root: Path
    rng: random.Random
    end: datetime
    days: int
    ledger: dict[tuple[str, str, str], Counter[str]] = field(default_factory=dict)
    traps: Counter[str] = field(default_factory=Counter)
    size: Counter[str] = field(default_factory=Counter)

    def __post_init__(self) -> None:
        rng, words = self.rng, WORDS.split()
        self._text = "\n".join(
            "    " * rng.randrange(3) + " ".join(rng.choices(words, k=rng.randrange(2, 16))) for _ in range(20_000)
        )
        self._blob = base64.b64encode(rng.randbytes(750_000)).decode()

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def skewed(self, median: float, sigma: float, most: int) -> int:
        return max(1, min(most, int(self.rng.lognormvariate(math.log(median), sigma))))

    def text(self, median: int, sigma: float = 1.0) -> str:
        return self._slice(self._text, self.skewed(median, sigma, 100_000))

    def blob(self, median: int) -> str:
        return self._slice(self._blob, self.skewed(median, 0.7, 900_000))

    def _slice(self, pool: str, length: int) -> str:
        start = self.rng.randrange(len(pool) - length)
        return pool[start : start + length]

    def tool_output(self) -> str:
        output = self.text(800, 1.6)
        if self.chance(0.02):
            self.traps["quoted_usage"] += 1
            return QUOTED_USAGE + output
        return output

    def uuid(self) -> str:
        return str(uuid.UUID(int=self.rng.getrandbits(128), version=4))

    def token(self, prefix: str) -> str:
        return f"{prefix}{self.rng.getrandbits(96):024x}"

    def clock(self) -> Clock:
        return Clock(self.rng, self.end - timedelta(days=self.rng.uniform(0.5, self.days)))

    def cwd(self) -> str:
        return f"/home/dev/code/{self.rng.choice(PROJECTS)}"

    def bill(self, agent: str, model: str, timestamp: str, **tokens: int) -> None:
        self.ledger.setdefault((agent, model, timestamp[:10]), Counter()).update(tokens, requests=1)

    def write(self, path: Path, rows: list[Row], torn: Row | None = None) -> None:
        """Write `rows`, then `torn` cut short and without a newline, as a crash leaves it."""
        data = "".join([encode(row) + "\n" for row in rows]).encode()
        if torn is not None:
            self.traps["torn_line"] += 1
            data += encode(torn).encode()[:-7]
        target = self.root / path
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(data)
        self.size.update(bytes=len(data), lines=len(rows), files=1)

    def truth(self) -> Row:
        def node() -> Row:
            return dict.fromkeys(FIELDS, 0)

        total = node()
        agents: Row = {}
        for (agent, model, day), tokens in sorted(self.ledger.items()):
            entry = agents.setdefault(agent, {"total": node(), "models": {}, "days": {}})
            by_model = entry["models"].setdefault(model, node())
            by_day = entry["days"].setdefault(day, node())
            for target in (total, entry["total"], by_model, by_day):
                for name in FIELDS:
                    target[name] += tokens[name]
        return {"size": self.size, "traps": self.traps, "total": total, "agents": agents}
