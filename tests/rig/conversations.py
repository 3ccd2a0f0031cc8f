"""Hand-made conversations, in the shapes that the agents write."""

import itertools
import uuid
from datetime import UTC, datetime, timedelta

from tests.rig.transcripts import append, lines

_seconds = itertools.count()


def later():
    """Each call gives a later time."""
    return (datetime(2025, 11, 2, 12, tzinfo=UTC) + timedelta(seconds=next(_seconds))).isoformat()


def said(content, role="user", *, at=None, cwd="/home/dev/api", **fields):
    """A row of Claude Code's."""
    message = {"role": role, "content": content}
    return {
        "type": role,
        "message": message,
        "uuid": str(uuid.uuid4()),
        "timestamp": at or later(),
        "cwd": cwd,
    } | fields


def used(tool, /, **arguments):
    return said([{"type": "tool_use", "id": "call", "name": tool, "input": arguments}], "assistant")


def printed(output):
    return said([{"type": "tool_result", "tool_use_id": "call", "content": output}])


def claude_session(home, name, *rows, folder="project"):
    """A text stands for the user's saying it."""
    rows = [said(row) if isinstance(row, str) else row for row in rows]
    return append(home / ".claude" / "projects" / folder / f"{name}.jsonl", lines(*rows))
