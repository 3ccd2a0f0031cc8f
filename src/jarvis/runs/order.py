"""What a feature asks the launcher for."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from jarvis.harness.runner import Job
from jarvis.runs.model import Proof, RunKind, Trigger


class Order(NamedTuple):
    kind: RunKind
    name: str
    subject: str
    project: str
    job: Job
    logs: Path
    """A folder that holds only logs."""
    log: str
    """The log's path inside it."""
    trigger: Trigger = "hand"
    lane: str | None = None
    timeout_seconds: float | None = None
    proof: Proof = Proof()
    notes: tuple[str, ...] = ()
    """Shown at the top of the log."""
    variables: Mapping[str, str] = {}
    id: str | None = None
    """If a run has this id already, that run is returned and none is started."""
