"""A conversation as Markdown. Nothing that was said can pass for the document's own structure."""

import re
import sqlite3
from collections.abc import Iterator
from datetime import datetime

from jarvis.core.errors import NotFoundError
from jarvis.core.printable import CONTROL_CHARACTER
from jarvis.harness import title as title_of
from jarvis.harness.model import Message
from jarvis.history.catalog import describe, find_session
from jarvis.history.reading import conversation
from jarvis.history.shapes import Exported, PastSession

_LANGUAGES = {"command": "sh", "diff": "diff", "markdown": "markdown", "text": "text"}
_CONTROLS = re.compile(CONTROL_CHARACTER)
_MARKUP = re.compile(r"[\\`*_\[\]<>&#|~]")
_SUBAGENTS = "SELECT stem FROM files WHERE session = ? AND subagent GROUP BY stem ORDER BY min(stamp)"


def export(database: sqlite3.Connection, session: str, tools: bool) -> Exported:
    about = describe(database, find_session(database, session))
    session = about["session"]
    title = _inline(about["title"] or session)
    facts = [title_of(about["harness"]), session, about["cwd"], _when(about["active_at"])]
    blocks = [f"# {title}", " · ".join(_inline(fact) for fact in facts if fact)]
    if about["kept_only"]:
        blocks.append("The transcript has been deleted. This is what the search index kept of it.")
    subagents = [stem for (stem,) in database.execute(_SUBAGENTS, (session,))]
    try:
        blocks += _blocks(database, about, None, tools)
    except NotFoundError:
        if not subagents:
            raise
    if tools:
        for subagent in subagents:
            blocks += [f"# Subagent {_inline(subagent)}", *_blocks(database, about, subagent, tools)]
    name = re.sub(r"[^\w.-]+", "-", f"{about['project'] or about['harness']}-{session}")
    return {"filename": f"{name}.md", "markdown": "\n\n".join(blocks) + "\n"}


def fenced(text: str, language: str) -> str:
    """Return the text as a code block whose fence is longer than any run of backticks inside."""
    text = _CONTROLS.sub("\ufffd", text.replace("\r\n", "\n")).strip("\n")
    fence = "`" * max(3, max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence}{language}\n{text}\n{fence}"


def _blocks(database: sqlite3.Connection, about: PastSession, subagent: str | None, tools: bool) -> Iterator[str]:
    last_speaker = None
    for _, message in conversation(database, about, subagent):
        if not message.text.strip() and not message.tool:
            continue
        if message.role in ("tool", "result") and not tools:
            continue
        if message.role != "user":
            speaker = title_of(about["harness"])
        elif subagent:
            speaker = "Prompt"
        else:
            speaker = "You"
        if speaker != last_speaker:
            last_speaker = speaker
            heading = f"## {speaker}"
            when = _when(message.at)
            if when:
                heading += f" · {when}"
            yield heading
        yield _block(message)


def _block(message: Message) -> str:
    if message.role == "tool":
        label = f"**{_inline(message.tool or 'Tool')}**"
        body = message.detail or message.text
        if not body:
            return label
        return f"{label}\n\n{fenced(body, _LANGUAGES[message.format])}"
    if message.role == "result":
        label = "Failed" if message.failed else "Output"
        return f"{label}:\n\n{fenced(message.text, 'text')}"
    if message.role == "note":
        return f"*{_inline(message.text)}*"
    return fenced(message.text, _LANGUAGES[message.format])


def _inline(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", _CONTROLS.sub("\ufffd", " ".join(text.split())))


def _when(moment: float | None) -> str | None:
    if not moment:
        return None
    try:
        return datetime.fromtimestamp(moment).astimezone().strftime("%Y-%m-%d %H:%M %Z")
    except (ValueError, OverflowError):
        return None
