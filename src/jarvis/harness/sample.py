"""Writing a made-up conversation as a harness's transcript, for the demo."""

import json
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from jarvis.harness import find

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


class SampleWriter(Protocol):
    """What a harness's `sample` module holds."""

    def transcript(self, sample: Sample) -> tuple[Path, list[Row]]:
        """Return the path and the rows of the transcript that the harness would have written."""


def write_sample(harness: str, sample: Sample) -> None:
    """Write the sample where, and as, that harness would have written it."""
    record = find(harness)
    path, rows = record.load(record.sample, "make up a conversation of").transcript(sample)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
