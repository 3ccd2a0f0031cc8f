"""A made-up conversation, for the demo. A harness's `sample` module holds `transcript(sample) -> (path, rows)`."""

import json
from datetime import UTC, datetime
from typing import Any, NamedTuple

from jarvis.harness import part

Row = dict[str, Any]

_STEP_SECONDS = 40


class Sample(NamedTuple):
    id: str
    cwd: str
    branch: str
    model: str
    prompt: str
    command: str
    answer: str
    began: float
    requests: list[tuple[int, int, int]]
    """The new, cached and output tokens of each."""

    def time_of(self, step: int) -> str:
        return datetime.fromtimestamp(self.began + step * _STEP_SECONDS, UTC).isoformat()


def write_sample(harness: str, sample: Sample) -> None:
    """Where, and as, that harness would have written it."""
    path, rows = part(harness, "sample").transcript(sample)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
