"""What Claude Code's tool calls mean to a person."""

import json
import os
import re
from typing import Any

import msgspec

from jarvis.core.reading import real_path
from jarvis.harness.conversation import topic_of
from jarvis.harness.model import Format, Task, TaskStatus
from jarvis.harness.textdiff import diff_in_file, diff_of
from jarvis.harness.toolnames import EDITING_TOOLS

Input = dict[str, Any]

PLAN_TOOLS = ("ExitPlanMode", "exit_plan_mode")

_SUBJECTS = ("command", "file_path", "notebook_path", "url", "query", "pattern", "description", "subject", "skill")


class _Todo(msgspec.Struct):
    content: str
    status: TaskStatus = "pending"


def subject(tool_input: Input) -> str:
    """Return what a call is about: its command, file or address."""
    for name in _SUBJECTS:
        value = tool_input.get(name)
        if isinstance(value, str):
            return value
    return ""


def summary(tool: str, tool_input: Input) -> str:
    """Return the text that stands beside a call's name in a conversation."""
    if tool in PLAN_TOOLS:
        plan = str(tool_input.get("plan", ""))
        return plan.strip().partition("\n")[0].lstrip("# ")
    return subject(tool_input) or topic_of(tool_input)


def headline(tool: str, tool_input: Input) -> str:
    """Return a tool's name with what the call is about."""
    about = subject(tool_input)
    if not about:
        return tool
    return f"{tool}: {about}"


def edited_files(tool: str, tool_input: Input, cwd: str | None) -> tuple[str, ...]:
    path = subject(tool_input)
    if tool not in EDITING_TOOLS or not path:
        return ()
    return (real_path(os.path.join(cwd or "/", path)),)


def todos(tool_input: Input) -> tuple[Task, ...] | None:
    try:
        listed = msgspec.convert(tool_input.get("todos"), list[_Todo])
    except msgspec.ValidationError:
        return None
    return tuple(Task(str(number), todo.content, todo.status) for number, todo in enumerate(listed, 1))


def detail(tool: str, tool_input: Input, *, overwritten: str = "") -> tuple[str, Format]:
    """Return all that a call would do, and its format. `overwritten` is the text of the file that it changes."""
    path = subject(tool_input)
    if tool == "Bash":
        return path, "command"
    if tool in PLAN_TOOLS:
        return str(tool_input.get("plan", "")), "markdown"
    if tool == "Write":
        return diff_of(path, [(overwritten, tool_input.get("content"))]), "diff"
    edits = tool_input.get("edits", [tool_input])
    if tool in ("Edit", "MultiEdit") and isinstance(edits, list):
        edits = [edit for edit in edits if isinstance(edit, dict)]
        if any(edit.get("replace_all") for edit in edits):
            path += " (every occurrence)"
        replacements = []
        for edit in edits:
            replacements.append((edit.get("old_string"), edit.get("new_string"), bool(edit.get("replace_all"))))
        in_place = diff_in_file(path, overwritten, replacements)
        if in_place:
            return in_place, "diff"
        fragments = diff_of(path, [(old, new) for old, new, _ in replacements])
        return re.sub(r"(?m)^@@.*", "@@", fragments), "diff"  # their numbers are not those of the file
    return json.dumps(tool_input, indent=2, ensure_ascii=False), "text"
