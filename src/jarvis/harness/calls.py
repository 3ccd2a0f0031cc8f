"""Tool calls and their results as messages, going by the names that most harnesses give to the arguments."""

import json
import os
import re
from typing import Any

from jarvis.core.reading import real_path
from jarvis.harness.conversation import IMAGE, clipped, first_text, topic_of
from jarvis.harness.model import TEXT_GUARD, Format, Message
from jarvis.harness.textdiff import diff_of

_PATHS = ("filePath", "file_path", "absolute_path", "path")
_SUBJECTS = ("command", "pattern", *_PATHS, "url", "query", "description")
_OLD_TEXTS = ("oldString", "old_string", "oldText", "old_str")
_NEW_TEXTS = ("newString", "new_string", "newText", "new_str", "content", "file_text")
_PATCHES = ("patchText", "patch", "input")
_EDITING_TOOLS = ("edit", "write", "create", "replace", "write_file", "apply_patch")
_PATCHED_FILE = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+?)\r?$", re.MULTILINE)


def prompt_of(text: str, at: float | None) -> list[Message]:
    """Return what the user typed as a message, unless it is blank."""
    text = text.removeprefix(TEXT_GUARD)
    if not text.strip():
        return []
    return [Message(role="user", text=text, at=at)]


def answer_of(text: str, at: float | None) -> list[Message]:
    """Return what the model said as a message, unless it is blank."""
    if not text.strip():
        return []
    return [Message(role="assistant", text=text, at=at, format="markdown")]


def call_of(tool: str, call: str | None, arguments: Any, at: float | None, *, details: bool) -> Message:
    """Return the message for a tool call. Without `details` it has none, which saves working out diffs."""
    if isinstance(arguments, str):  # the tool takes free text
        arguments = {"input": arguments}
    elif not isinstance(arguments, dict):
        arguments = {}
    patched = patched_paths(first_text(arguments, _PATCHES))
    text = ", ".join(patched) or first_text(arguments, _SUBJECTS) or topic_of(arguments)
    detail = ""
    shape: Format = "text"
    if details and patched:
        detail = first_text(arguments, _PATCHES)
        shape = "diff"
    elif details:
        detail, shape = _detail(arguments)
    return Message(role="tool", text=clipped(text), at=at, tool=tool, call=call, detail=clipped(detail), format=shape)


def result_of(call: str | None, text: str, at: float | None, *, failed: bool) -> Message:
    return Message(role="result", text=clipped(text), at=at, call=call, failed=failed)


def text_of(content: Any) -> str:
    """Return the text of a string or of a list of blocks. Content that holds only images says so."""
    if isinstance(content, str):
        return content
    if not isinstance(content, list):
        return ""
    blocks = [block for block in content if isinstance(block, dict)]
    texts = [block["text"] for block in blocks if isinstance(block.get("text"), str) and not block.get("thought")]
    if not texts and any(block.get("type") == "image" or "inlineData" in block for block in blocks):
        return IMAGE
    return "\n".join(texts)


def patched_paths(patch: str) -> list[str]:
    """Return the files that a patch names, in the format that OpenAI's models write."""
    return _PATCHED_FILE.findall(patch)


def activity_of(tool: str, arguments: Any) -> str:
    """Return a tool's name with what the call is about."""
    about = call_of(tool, None, arguments, None, details=False).text
    if not about:
        return tool
    return f"{tool}: {about}"


def edited_files(tool: str, arguments: Any, cwd: str | None) -> tuple[str, ...]:
    """Return the real path of each file that a call changes."""
    if tool not in _EDITING_TOOLS:
        return ()
    if not isinstance(arguments, dict):
        arguments = {"input": arguments}
    paths = patched_paths(first_text(arguments, _PATCHES)) or [first_text(arguments, _PATHS)]
    return tuple(real_path(os.path.join(cwd or "/", os.path.expanduser(path))) for path in paths if path)


def _detail(arguments: dict[str, Any]) -> tuple[str, Format]:
    path = first_text(arguments, _PATHS)
    edits = arguments.get("edits")
    if not isinstance(edits, list):
        edits = [arguments]
    changes = [(first_text(edit, _OLD_TEXTS), first_text(edit, _NEW_TEXTS)) for edit in edits if isinstance(edit, dict)]
    if path and any(old or new for old, new in changes):
        return re.sub(r"(?m)^@@.*", "@@", diff_of(path, changes)), "diff"  # their numbers are not those of the file
    if isinstance(arguments.get("command"), str) and not path:
        return arguments["command"], "command"
    return json.dumps(arguments, indent=2, ensure_ascii=False), "text"
