"""Copilot CLI's permission requests and questions, and the results that answer them through the extension."""

import json
from typing import Any

import msgspec
from msgspec import Struct, field
from msgspec.structs import replace

from jarvis.harness.link import VIA
from jarvis.harness.model import Answer, Option, Question, Request

DENIED = "The user denied this."
_KNOWN_ON_SCREEN = ("commands", "write", "path")


class Memo(Struct):
    kind: str
    """The kind of Copilot's dialog."""
    subject: str = ""
    """What that dialog shows: the command, or the paths."""
    approval: dict[str, Any] | None = None
    """What approving for the session sends."""
    fields: dict[str, dict[str, Any]] = {}
    """Of a question's form."""


class _Segment(Struct, rename="camel"):
    working_directory: str | None = None


class _File(Struct):
    path: str


class _FileEdit(Struct):
    before: _File | None = None
    after: _File | None = None


class _Permission(Struct, rename="camel"):
    """What a tool needs, or what the dialog asks for."""

    kind: str = ""
    tool_call_id: str | None = None
    intention: str | None = None
    full_command_text: str = ""
    command_identifiers: tuple[str, ...] = ()
    command_segments: tuple[_Segment, ...] = ()
    resolved_working_directory: str | None = None
    can_offer_session_approval: bool = False
    request_sandbox_bypass: bool | None = None
    file_name: str = ""
    file_edits: tuple[_FileEdit, ...] = ()
    diff: str = ""
    path: str = ""
    paths: tuple[str, ...] = ()
    url: str = ""
    tool_name: str = ""


class _Requested(Struct, rename="camel"):
    request_id: str
    permission_request: _Permission
    prompt_request: _Permission = field(default_factory=_Permission)


class _Form(Struct):
    properties: dict[str, dict[str, Any]] = {}


class _Asking(Struct, rename="camel"):
    message: str = ""
    question: str = ""
    requested_schema: _Form = field(default_factory=_Form)


def memo_of(request: Request) -> Memo:
    return msgspec.json.decode(request.memo or '{"kind": ""}', type=Memo)


def permission_request(data: dict[str, Any], agent: str | None) -> Request:
    """Return the request for a `permission.requested` event."""
    requested = msgspec.convert(data, _Requested)
    needed = requested.permission_request
    shown = requested.prompt_request
    memo = Memo(shown.kind or needed.kind)
    request = Request(
        key=requested.request_id,
        kind="permission",
        summary=f"{memo.kind}: {needed.url or needed.path or needed.tool_name or needed.intention or ''}".strip(": "),
        detail=json.dumps(data["permissionRequest"], indent=2, ensure_ascii=False),
        reason=needed.intention,
        call=needed.tool_call_id,
        agent=agent,
    )
    if memo.kind == "commands":
        request = _command(request, needed)
        memo.subject = needed.full_command_text
        if shown.can_offer_session_approval and shown.command_identifiers:
            memo.approval = {"kind": "commands", "commandIdentifiers": shown.command_identifiers}
            request = replace(request, session_scope=f"every use of {', '.join(shown.command_identifiers)}")
    elif memo.kind == "write":
        request = _edit(request, needed)
        memo.subject = needed.file_name
        if shown.can_offer_session_approval:
            memo.approval = {"kind": "write"}
            request = replace(request, session_scope="every file edit")
    elif memo.kind == "path":
        memo.subject = " ".join(shown.paths)
        request = replace(request, summary=f"Access to {', '.join(shown.paths)}")
    elif memo.kind == "url":
        request = replace(request, tool="WebFetch")
    if needed.full_command_text and memo.kind != "commands":  # it may run with no further question
        request = replace(request, summary=f"{request.summary}, for {needed.full_command_text}")
    if needed.request_sandbox_bypass:  # no rule decides this, and its dialog is not known
        memo = Memo("sandbox")
        request = replace(request, summary=f"{request.summary} (outside the sandbox)", paths=(), session_scope=None)
    return _with(request, memo)


def question_request(call: str, arguments: Any, agent: str | None) -> Request:
    """Return the request for a call of `ask_user`, which has a question for each field of its form."""
    asking = msgspec.convert(arguments, _Asking)
    summary = asking.message or asking.question
    fields = asking.requested_schema.properties
    questions = []
    for name, schema in fields.items():
        header = str(schema.get("title") or name)
        text = summary
        if len(fields) > 1:
            text = str(schema.get("description") or header)
        options = tuple(map(Option, _values_of(schema)))
        questions.append(Question(text, header, options, multiple=schema.get("type") == "array"))
    request = Request(key=call, kind="question", summary=summary, questions=tuple(questions), call=call, agent=agent)
    return _with(request, Memo("form", fields=fields))


def by_route(request: Request, route: str | None) -> Request:
    """Return the request with only the answers that this route can give."""
    memo = memo_of(request)
    if route == VIA:
        # Consent to an extension is for the user to give in Copilot itself.
        is_consent = memo.kind.startswith("extension")
        return replace(request, remote=not is_consent and (request.kind == "permission" or bool(memo.fields)))
    # The dialog's own "don't ask again" lasts beyond the session.
    return replace(request, remote=route == "tmux" and memo.kind in _KNOWN_ON_SCREEN, session_scope=None)


def order_for(request: Request, answer: Answer) -> tuple[str, dict[str, Any]]:
    """Return the extension's order that gives an answer, and the result that it hands to Copilot."""
    memo = memo_of(request)
    if answer.choice == "answer":
        fields = zip(memo.fields.items(), answer.picks, strict=True)
        content = {name: _value(schema, picks) for (name, schema), picks in fields}
        return "fill", {"action": "accept", "content": content}
    if request.kind == "question":
        return "fill", {"action": "decline"}
    if answer.choice == "deny":
        return "permit", {"kind": "reject", "feedback": answer.reason or DENIED}
    if answer.choice == "approve_session":
        return "permit", {"kind": "approve-for-session", "approval": memo.approval}
    return "permit", {"kind": "approve-once"}


def _with(request: Request, memo: Memo) -> Request:
    return replace(request, memo=msgspec.json.encode(memo).decode())


def _command(request: Request, needed: _Permission) -> Request:
    command = needed.full_command_text
    cwd = needed.resolved_working_directory
    if needed.command_segments:
        cwd = needed.command_segments[0].working_directory or cwd
    return replace(request, tool="Bash", summary=command, detail=command, format="command", cwd=cwd)


def _edit(request: Request, needed: _Permission) -> Request:
    files = [file.path for edit in needed.file_edits for file in (edit.before, edit.after) if file]
    paths = tuple(dict.fromkeys((needed.file_name, *files)))
    diff = needed.diff.strip("\n").replace("\n+++ b/dev/null\n", "\n+++ /dev/null\n")
    request = replace(request, tool="Edit", summary=f"Edit: {', '.join(paths)}", detail=diff, format="diff")
    if "\n+++ /dev/null\n" in diff or any(not edit.after for edit in needed.file_edits):
        return request  # a rule that allows edits does not allow deleting
    return replace(request, paths=paths)


def _values_of(schema: dict[str, Any]) -> dict[str, Any]:
    """Return the values that a field of a form offers, by their labels."""
    match schema:
        case {"type": "boolean"}:
            return {"Yes": True, "No": False}
        case {"items": dict(items)}:
            return _values_of(items)
        case {"enum": list(values), "enumNames": list(labels)} if len(labels) == len(values):
            return dict(zip(map(str, labels), values, strict=True))
        case {"enum": list(values)}:
            return {str(value): value for value in values}
        case {"oneOf": list(choices)} | {"anyOf": list(choices)}:
            return {str(each.get("title")): each.get("const") for each in choices if isinstance(each, dict)}
    return {}


def _value(schema: dict[str, Any], picks: tuple[str, ...]) -> Any:
    offered = _values_of(schema)
    values = [offered.get(pick, pick) for pick in picks]
    if schema.get("type") == "array":
        return values
    return values[0]
