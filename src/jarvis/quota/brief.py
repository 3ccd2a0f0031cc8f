"""A brief that lets another harness take over a session. It is made from records alone, with no model call."""

import re
from collections.abc import Iterator

from jarvis.core.changes import Changes
from jarvis.core.printable import CONTROL_CHARACTER
from jarvis.harness import title as title_of
from jarvis.harness.model import Message, Session

# A brief is passed as one argument, and Linux allows 128 KiB for that.
_REQUEST_BYTES, _RECENT_BYTES, _DIFF_BYTES, _LIST_BYTES = 24_000, 20_000, 40_000, 6_000


def write_brief(session: Session, opening: list[Message], latest: list[Message], changes: Changes | None) -> str:
    """`opening` is the start of the conversation and `latest` its end. They may overlap."""
    asked = list(dict.fromkeys(message.text for message in (*opening, *latest) if message.role == "user"))
    title = title_of(session.harness)
    sections = {
        "What I asked for, oldest first": _first_and_last([_quoted(text, 8000) for text in asked], _REQUEST_BYTES),
        "Its task list": _cut("\n".join(f"- [{task.status}] {task.text}" for task in session.tasks), _LIST_BYTES),
        "What it did last": _first_and_last(["", *_steps(latest)], _RECENT_BYTES),
        "Uncommitted changes": _changes(changes),
    }
    where = f"{session.cwd} on the branch {session.branch}" if session.branch else session.cwd
    parts = [
        f"Take over this work from a {title} session in {where}. Jarvis made this brief from its records, so it may "
        "leave things out. Check the state of the files, do not redo what is done, and finish what I asked for.",
        *(f"## {heading}\n\n{body}" for heading, body in sections.items() if body),
        f"The whole conversation is in {session.transcript}." if session.transcript else "",
    ]
    return re.sub(CONTROL_CHARACTER, "", "\n\n".join(parts)).strip()


def _steps(messages: list[Message]) -> Iterator[str]:
    failed = {message.call for message in messages if message.failed}
    for message in messages:
        if message.role == "assistant":
            yield f"It said:\n{_quoted(message.text, 3000)}"
        elif message.role == "tool":
            subject = _cut(" ".join(message.text.split()), 300)
            yield f"It ran {message.tool}{' (failed)' * (message.call in failed)}: {subject}"


def _changes(changes: Changes | None) -> str:
    if not changes or not changes.files:
        return "There are none." if changes else ""
    listed = _cut("\n".join(f"- {file.status}: {file.path}" for file in changes.files), _LIST_BYTES)
    diff = _cut(changes.diff, _DIFF_BYTES)
    fence = "`" * max(3, *(len(run) + 1 for run in re.findall("`*", diff)))
    return f"{listed}\n\n{fence}diff\n{diff}\n{fence}" if diff else listed


def _first_and_last(parts: list[str], size: int) -> str:
    """The first part, and as many of the last as fit."""
    kept: list[str] = []
    for part in reversed(parts[1:]):
        if (size := size - len(part.encode())) < len(parts[0].encode()):
            kept.append("[… earlier ones left out]")
            break
        kept.append(part)
    return "\n\n".join([*parts[:1], *reversed(kept)]).strip()


def _quoted(text: str, size: int) -> str:
    return _cut("> " + text.replace("\n", "\n> "), size)


def _cut(text: str, size: int) -> str:
    data = text.encode()
    return text if len(data) <= size else data[:size].decode(errors="ignore") + " [… cut]"
