"""A brief that lets another harness take over a session. It is made from records alone, with no model call."""

import re
from collections.abc import Iterator

from jarvis.core.changes import Changes
from jarvis.core.printable import CONTROL_CHARACTER
from jarvis.core.reading import exists
from jarvis.harness import title as title_of
from jarvis.harness.model import Message, Session

# A brief is passed as one argument, and Linux allows 128 KiB for that.
_REQUEST_BYTES = 24_000
_RECENT_BYTES = 20_000
_DIFF_BYTES = 40_000
_LIST_BYTES = 6_000


def write_brief(session: Session, opening: list[Message], latest: list[Message], changes: Changes | None) -> str:
    """Return the brief. `opening` is the start of the conversation and `latest` its end, and they may overlap."""
    asked = list(dict.fromkeys(message.text for message in (*opening, *latest) if message.role == "user"))
    title = title_of(session.harness)
    sections = {
        "What I asked for, oldest first": _first_and_last([_quoted(text, 8000) for text in asked], _REQUEST_BYTES),
        "Its task list": _cut("\n".join(f"- [{task.status}] {task.text}" for task in session.tasks), _LIST_BYTES),
        "What it did last": _first_and_last(["", *_steps(latest)], _RECENT_BYTES),
        "Uncommitted changes": _changes(changes),
    }
    where = str(session.cwd)
    if session.branch:
        where += f" on the branch {session.branch}"
    parts = [
        f"Take over this work from a {title} session in {where}. Jarvis made this brief from its records, so it may "
        "leave things out. Check the state of the files, do not redo what is done, and finish what I asked for.",
        *(f"## {heading}\n\n{body}" for heading, body in sections.items() if body),
    ]
    if session.transcript and exists(session.transcript):
        parts.append(f"The whole conversation is in {session.transcript}.")
    elif session.transcript:  # it has no file of its own
        parts.append(f"`jarvis export {session.id}` prints the whole conversation.")
    return re.sub(CONTROL_CHARACTER, "", "\n\n".join(parts)).strip()


def _steps(messages: list[Message]) -> Iterator[str]:
    failed = {message.call for message in messages if message.failed}
    for message in messages:
        if message.role == "assistant":
            yield f"It said:\n{_quoted(message.text, 3000)}"
        elif message.role == "tool":
            subject = _cut(" ".join(message.text.split()), 300)
            outcome = " (failed)" if message.call in failed else ""
            yield f"It ran {message.tool}{outcome}: {subject}"


def _changes(changes: Changes | None) -> str:
    if not changes:
        return ""
    if not changes.files:
        return "There are none."
    listed = _cut("\n".join(f"- {file.status}: {file.path}" for file in changes.files), _LIST_BYTES)
    diff = _cut(changes.diff, _DIFF_BYTES)
    if not diff:
        return listed
    fence = "`" * max(3, *(len(run) + 1 for run in re.findall("`*", diff)))
    return f"{listed}\n\n{fence}diff\n{diff}\n{fence}"


def _first_and_last(parts: list[str], size: int) -> str:
    """Join the first part and as many of the last ones as fit in `size` bytes."""
    kept: list[str] = []
    for part in reversed(parts[1:]):
        size -= len(part.encode())
        if size < len(parts[0].encode()):
            kept.append("[… earlier ones left out]")
            break
        kept.append(part)
    return "\n\n".join([*parts[:1], *reversed(kept)]).strip()


def _quoted(text: str, size: int) -> str:
    return _cut("> " + text.replace("\n", "\n> "), size)


def _cut(text: str, size: int) -> str:
    data = text.encode()
    if len(data) <= size:
        return text
    return data[:size].decode(errors="ignore") + " [… cut]"
