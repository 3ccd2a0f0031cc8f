"""A made-up conversation as a rollout."""

import json
from collections.abc import Iterator
from pathlib import Path

from jarvis.harness.codex import config_dir
from jarvis.harness.sample import Row, Sample


def transcript(sample: Sample) -> tuple[Path, list[Row]]:
    return config_dir() / "sessions" / f"rollout-{sample.id}.jsonl", list(_rows(sample))


def _rows(sample: Sample) -> Iterator[Row]:
    def row(kind: str, step: int, /, **payload: object) -> Row:
        return {"timestamp": sample.time_of(step), "type": kind, "payload": payload}

    def said(role: str, step: int, kind: str, text: str) -> Row:
        return row("response_item", step, type="message", role=role, content=[{"type": kind, "text": text}])

    yield row("session_meta", 0, id=sample.id, cwd=sample.cwd, git={"branch": sample.branch})
    yield row("turn_context", 0, model=sample.model)
    yield said("user", 0, "input_text", sample.prompt)
    call = json.dumps({"command": ["bash", "-lc", sample.command]})
    yield row("response_item", 1, type="function_call", name="shell", call_id="call", arguments=call)
    for step, (new, cached, output) in enumerate(sample.requests, 1):
        usage = {"input_tokens": new + cached, "cached_input_tokens": cached, "output_tokens": output}
        yield row("token_usage_record", step, response_id=f"{sample.id}-{step}", usage=usage)
    yield said("assistant", len(sample.requests), "output_text", sample.answer)
