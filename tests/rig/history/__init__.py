"""A made-up history of Claude Code and Codex sessions, of any size. The same arguments give the same bytes.

Each request is counted when it is invented, so the true totals depend on no parser. The files hold what misleads
readers: partial and copied responses, replayed counters, tool output that quotes usage, and torn last lines.
"""

import random
from datetime import UTC, date, datetime, time
from pathlib import Path

from tests.rig.history.claude import CLAUDE_MODELS, ClaudeSession
from tests.rig.history.codex import CODEX_MODELS, CodexSession
from tests.rig.history.world import History, Row

CODEX_SHARE = 0.25


def generate(root: Path, megabytes: float, seed: int, end: date = date(2026, 12, 1), days: int = 90) -> Row:
    """Write a history with `root` as the home folder, and return its totals by agent, model and UTC day."""
    h = History(root, random.Random(seed), datetime.combine(end, time(), UTC), days)
    target = megabytes * 1_000_000
    first = True  # the first session of each agent always has a copy and a torn line
    while first or h.size["bytes"] < target * CODEX_SHARE:
        codex = CodexSession(h, h.clock(), h.cwd(), h.rng.choice(CODEX_MODELS), h.chance(0.5))
        codex.run(tear=first or h.chance(0.02))
        while first or h.chance(0.1):
            codex.run(tear=False)
            first = False
    first = True
    while first or h.size["bytes"] < target:
        claude = ClaudeSession(h, h.clock(), h.cwd(), h.uuid(), h.rng.choice(CLAUDE_MODELS))
        claude.run(tear=first or h.chance(0.02))
        while first or h.chance(0.1):
            claude = claude.resumed()
            claude.run(tear=False)
            first = False
    return h.truth()
