"""Hand-made rows of transcripts, for cases that the real agents cannot be made to produce."""

import json

NOON = "2026-11-02T12:00:00.000Z"


def claude_row(response, *, at=NOON, model="claude-opus-4-8", fresh=0, output=0, read=0, usage=None, **fields):
    tokens = {"input_tokens": fresh, "output_tokens": output, "cache_read_input_tokens": read}
    return {
        "parentUuid": None,
        "isSidechain": False,
        "message": {"id": response, "role": "assistant", "model": model, "usage": tokens | (usage or {})},
        "requestId": f"req_{response}",
        "type": "assistant",
        "timestamp": at,
        "cwd": "/home/dev/api",
        "sessionId": "first",
        "gitBranch": "main",
    } | fields


def codex_row(kind, at, /, **payload):
    return {"timestamp": at, "type": kind, "payload": payload}


def codex_start(thread, at=NOON, model="gpt-5.5", **meta):
    return [
        codex_row("session_meta", at, id=thread, cwd="/home/dev/cli", **meta),
        codex_row("turn_context", at, model=model),
    ]


def codex_count(at, total, last, **payload):
    """The older format's running total, all of it output."""
    info = {"total_token_usage": {"output_tokens": total}, "last_token_usage": last and {"output_tokens": last}}
    return codex_row("event_msg", at, type="token_count", info=info, **payload)


def lines(*rows):
    return "".join(json.dumps(row, separators=(",", ":")) + "\n" for row in rows).encode()


def append(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as file:
        file.write(data)
    return path


def write_claude(home, name, *rows):
    return append(home / ".claude" / "projects" / "project" / f"{name}.jsonl", lines(*rows))


def write_codex(home, name, *rows):
    return append(home / ".codex" / "sessions" / "2026" / f"rollout-{name}.jsonl", lines(*rows))
