"""OpenCode's permission requests and questions, and the calls of its API that answer them."""

import json
import os
from typing import Any
from urllib.parse import quote

import msgspec
from msgspec.structs import replace

from jarvis.harness.model import Answer, Option, Question, Request
from jarvis.harness.relay.events import Payload

_FETCHES = {"webfetch": "WebFetch", "websearch": "WebSearch"}


class _Question(msgspec.Struct):
    question: str
    header: str = ""
    options: tuple[Option, ...] = ()
    multiple: bool = False


class _Asked(msgspec.Struct):
    id: str
    permission: str = ""
    patterns: tuple[str, ...] = ()
    always: tuple[str, ...] = ()
    metadata: dict[str, Any] = {}
    questions: tuple[_Question, ...] = ()


class _File(msgspec.Struct, rename="camel"):
    file_path: str
    type: str = "update"
    move_path: str | None = None


class _Edit(msgspec.Struct):
    filepath: str
    diff: str = ""
    files: tuple[_File, ...] = ()


class _Input(msgspec.Struct, rename="camel"):
    """What rules need to know of the call that asks."""

    workdir: str = ""
    file_path: str = ""
    description: str | None = None


def request_for(payload: Payload) -> Request:
    """Return the request that puts a permission or a question to the user."""
    asked = msgspec.convert(payload.request, _Asked)
    request = Request(
        key=asked.id,
        kind="permission",
        summary=f"{asked.permission}: {', '.join(asked.patterns)}",
        cwd=payload.cwd,
        remote=not payload.headless,
        call=payload.tool_use_id or None,
        agent=payload.agent_id,
    )
    if asked.questions:
        questions = tuple(Question(q.question, q.header, q.options, q.multiple) for q in asked.questions)
        summary = " ".join(question.text for question in questions)
        return replace(request, kind="question", summary=summary, questions=questions)
    request = replace(request, tool=_FETCHES.get(asked.permission, asked.permission), session_scope=_scope(asked))
    command = asked.metadata.get("command")
    if asked.permission == "edit":
        return _edit(request, msgspec.convert(asked.metadata, _Edit))
    if asked.permission == "bash" and payload.tool_name == "bash" and isinstance(command, str):
        given = msgspec.convert(payload.tool_input, _Input)
        cwd = os.path.normpath(os.path.join(payload.cwd or "/", given.workdir))
        return replace(
            request, tool="Bash", summary=command, detail=command, format="command", cwd=cwd, reason=given.description
        )
    if asked.permission == "read" and payload.tool_name == "read":
        path = os.path.join(payload.cwd or "/", msgspec.convert(payload.tool_input, _Input).file_path)
        return replace(request, tool="Read", summary=f"Read: {path}", paths=(path,))
    if isinstance(command, str):  # it is the folder that is asked for, so no rule about the command may decide
        request = replace(request, summary=f"{request.summary}, for {command}")
    return replace(request, detail=json.dumps(payload.tool_input or asked.metadata, indent=2, ensure_ascii=False))


def call_for(request: Request, answer: Answer) -> tuple[str, dict[str, Any]]:
    """Return the path and the body of the call that gives OpenCode an answer."""
    key = quote(request.key, safe="")
    if answer.choice == "answer":
        return f"/question/{key}/reply", {"answers": answer.picks}
    if request.kind == "question":
        return f"/question/{key}/reject", {}
    body = {"reply": "once"}
    if answer.choice == "approve_session":
        body = {"reply": "always"}
    elif answer.choice == "deny":  # without a message, the turn would end
        body = {"reply": "reject", "message": answer.reason or "The user denied this."}
    return f"/permission/{key}/reply", body


def _edit(request: Request, edit: _Edit) -> Request:
    files = edit.files or (_File(edit.filepath),)
    paths = tuple(path for file in files for path in (file.file_path, file.move_path) if path)
    request = replace(request, tool="Edit", summary=f"Edit: {', '.join(paths)}", detail=edit.diff, format="diff")
    deleted = [f"--- {file.file_path}\n+++ /dev/null\n" for file in files if file.type == "delete"]
    if deleted:  # a rule that allows edits does not allow this
        return replace(request, detail="".join((*deleted, edit.diff)))
    return replace(request, paths=paths)


def _scope(asked: _Asked) -> str | None:
    if not asked.always:
        return None
    allowed = f"{asked.permission}({', '.join(asked.always)})"
    if "*" in asked.always:
        allowed = f"every use of {asked.permission}"
    return f"{allowed}, until OpenCode exits"
