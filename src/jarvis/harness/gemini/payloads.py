"""The payloads of Gemini CLI's hooks, and the requests in them."""

import os
from typing import Any

import msgspec
from msgspec import Struct, field
from msgspec.structs import replace

from jarvis.harness.hooks import SessionId, signature
from jarvis.harness.model import Option, Question, Request

SHELL = "run_shell_command"
_EDITS = ("replace", "write_file")
_MATCHED_KINDS = ("exec", "edit", "mcp", "ask_user", "exit_plan_mode")
_SUBJECTS = ("command", "file_path", "pattern", "dir_path", "query", "prompt")


class Confirmation(Struct, rename="camel"):
    """What a dialog asks about."""

    type: str = ""
    title: str = ""
    command: str = ""
    root_command: str = ""
    file_path: str = ""
    file_diff: str = ""
    server_name: str = ""
    tool_name: str = ""
    prompt: str = ""


class _Response(Struct):
    error: Any = None


class Payload(Struct):
    session_id: SessionId
    cwd: str | None = None
    transcript_path: str | None = None
    source: str = ""
    reason: str = ""
    prompt: str = ""
    prompt_response: str = ""
    tool_name: str = ""
    tool_input: dict[str, Any] = {}
    tool_response: _Response = field(default_factory=_Response)
    notification_type: str = ""
    details: Confirmation = field(default_factory=Confirmation)

    def call(self) -> str:
        """Return a name for the tool call, which has no id."""
        return signature(self.tool_name, self.tool_input)

    def activity(self) -> str:
        subjects = (self.tool_input.get(name) for name in _SUBJECTS)
        subject = next((each for each in subjects if isinstance(each, str)), "")
        if self.tool_name == SHELL:
            return f"Shell: {subject}"
        return f"{self.tool_name}: {subject}".removesuffix(": ")

    def path(self, argument: str) -> str:
        """Return the full path that an argument of the tool call names."""
        return os.path.normpath(os.path.join(self.cwd or "", str(self.tool_input.get(argument) or "")))

    def edited(self) -> tuple[str, ...]:
        if self.tool_name in _EDITS and not self.tool_response.error:
            return (self.path("file_path"),)
        return ()


class _Question(Struct, rename="camel"):
    question: str
    header: str = ""
    type: str = "choice"
    options: tuple[Option, ...] = ()
    multi_select: bool = False


def is_for(asked: Confirmation, call: Payload) -> bool:
    """Return whether a dialog can be about this tool call."""
    match asked.type:
        case "exec":
            return call.tool_name == SHELL and call.tool_input.get("command") == asked.command
        case "edit":
            return os.path.basename(call.path("file_path")) == os.path.basename(asked.file_path)
        case "mcp":
            return call.tool_name.endswith(asked.tool_name)
        case "ask_user" | "exit_plan_mode":
            return call.tool_name == asked.type
        case "info":
            return asked.prompt in call.tool_input.values()
        case "sandbox_expansion":
            return call.tool_name == SHELL
    return False


def call_for(asked: Confirmation, calls: list[Payload]) -> Payload | None:
    """Return the latest of these tool calls that a dialog can be about. A vague one fits only a call that is alone."""
    for call in reversed(calls):
        if is_for(asked, call):
            return call
    if len(calls) == 1 and asked.type not in _MATCHED_KINDS:
        return calls[0]
    return None


def request_for(key: str, notice: Payload, call: Payload | None) -> Request:
    """Return the request that a notification puts to the user. `call` is the tool call that waits, if that is known."""
    asked = notice.details
    request = Request(key=key, kind="permission", summary=asked.title or "A dialog is open.", cwd=notice.cwd)
    if call:
        request = replace(request, call=call.call(), tool=call.tool_name, summary=call.activity())
    request = replace(request, memo=asked.type)
    if asked.type == "exec" and call:  # only the call says which folder it would run in
        scope = f"Shell({asked.root_command})"
        request = replace(request, tool="Bash", cwd=call.path("dir_path"), session_scope=scope)
        return replace(request, summary=asked.command, detail=asked.command, format="command")
    if asked.type == "edit":
        hunks = asked.file_diff[max(asked.file_diff.find("\n@@"), 0) :]
        detail = f"--- {asked.file_path}\n+++ {asked.file_path}{hunks.rstrip()}"
        request = replace(request, tool="Edit", paths=(asked.file_path,), session_scope="every file edit")
        return replace(request, summary=f"Edit {asked.file_path}", detail=detail, format="diff")
    if asked.type == "mcp" and call:
        detail = msgspec.json.format(msgspec.json.encode(call.tool_input)).decode()
        return replace(
            request, summary=f'MCP tool "{asked.tool_name}" from server "{asked.server_name}"', detail=detail
        )
    if asked.type == "info" and asked.prompt:
        return replace(request, detail=asked.prompt)
    if asked.type == "ask_user" and call:
        return _with_questions(request, msgspec.convert(call.tool_input.get("questions"), list[_Question]))
    return replace(request, detail=asked.command, remote=False)


def _with_questions(request: Request, listed: list[_Question]) -> Request:
    """Return a request that asks these questions. A key can answer only a single choice."""
    questions = []
    for each in listed:
        options = each.options
        if each.type == "yesno":
            options = (Option("Yes"), Option("No"))
        questions.append(Question(each.question, each.header, options, each.multi_select))
    summary = " ".join(question.text for question in questions)
    is_one_choice = len(questions) == 1 and bool(questions[0].options) and not questions[0].multiple
    return replace(request, kind="question", summary=summary, questions=tuple(questions), remote=is_one_choice)
