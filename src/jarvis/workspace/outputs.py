"""The ignored paths that a project's own commands are known to make, such as a compiler's output. It blocks."""

import json

from jarvis.core.files import write_text
from jarvis.core.home import Home
from jarvis.core.jsonfile import read_json
from jarvis.workspace.benches import Bench
from jarvis.workspace.folders import store_of


def note_outputs(home: Home, bench: Bench) -> None:
    """Remember what a check of the target has left on its bench."""
    entries = bench.paths("ls-files", "--others", "--ignored", "--exclude-standard", "--directory")
    outputs = {*known_outputs(home, bench.repository), *(entry.rstrip("/") for entry in entries)}
    write_text(store_of(home, bench.repository) / "outputs.json", json.dumps(sorted(outputs)[:10_000]))


def known_outputs(home: Home, repository: str) -> list[str]:
    return read_json(store_of(home, repository) / "outputs.json", list[str]) or []
