"""A made-up conversation as a transcript."""

from pathlib import Path

from jarvis.harness.claude import config_dir
from jarvis.harness.sample import Row, Sample


def transcript(sample: Sample) -> tuple[Path, list[Row]]:
    def row(role: str, step: int, content: object, **message: object) -> Row:
        place = {"sessionId": sample.id, "cwd": sample.cwd, "gitBranch": sample.branch}
        stamps = {"uuid": f"{sample.id}-{role}-{step}", "timestamp": sample.time_of(step)}
        return {"type": role, "message": {"role": role, "content": content, **message}, **place, **stamps}

    blocks = {
        1: [{"type": "tool_use", "id": "call", "name": "Bash", "input": {"command": sample.command}}],
        len(sample.requests): [{"type": "text", "text": sample.answer}],
    }
    rows = [row("user", 0, sample.prompt)]
    for step, (new, cached, output) in enumerate(sample.requests, 1):
        usage = {"cache_creation_input_tokens": new, "cache_read_input_tokens": cached, "output_tokens": output}
        usage["input_tokens"] = new // 40
        rows += [
            row("assistant", step, blocks.get(step, []), id=f"{sample.id}-{step}", model=sample.model, usage=usage)
        ]
    return config_dir() / "projects" / Path(sample.cwd).name / f"{sample.id}.jsonl", rows
