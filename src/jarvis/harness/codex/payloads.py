"""Codex's hook payloads, as observations."""

import re
from collections.abc import Iterator
from typing import Any

import msgspec

from jarvis.harness import observations as seen
from jarvis.harness.codex.patches import patched_files
from jarvis.harness.codex.prompts import user_words
from jarvis.harness.hooks import Hook, SessionId, signature
from jarvis.harness.model import STAND_IN, Format, Option, Question, Request, Task, TaskStatus

_THREAD_IN_PATH = re.compile(r"/rollout-[\d-]{10}T[\d-]{8}-([\da-f-]{36})[^/]*$")
_SILENT_EVENTS = {"PermissionRequest", "PreModelRequest", "PostModelRequest"}
_FORMATS: dict[str, Format] = {"Bash": "command", "apply_patch": "diff"}


class Payload(msgspec.Struct):
    session_id: SessionId
    transcript_path: str | None = None
    cwd: str | None = None
    model: str | None = None
    agent_id: str | None = None
    agent_type: str | None = None
    source: str | None = None
    prompt: str = ""
    message: str = ""
    tool_name: str = ""
    tool_input: Any = None
    tool_use_id: str = ""
    last_assistant_message: str | None = None

    def given(self, name: str) -> Any:
        """Return one of the tool call's arguments."""
        if not isinstance(self.tool_input, dict):
            return None
        return self.tool_input.get(name)

    @property
    def command(self) -> str:
        command = self.given("command")
        if not isinstance(command, str):
            return ""
        return command

    @property
    def signature(self) -> str:
        return signature(self.tool_name, self.command or self.tool_input)

    @property
    def headline(self) -> str:
        if self.tool_name == "apply_patch":
            return f"Edit: {', '.join(patched_files(self.command, self.cwd))}"
        if self.command:
            return f"{self.tool_name}: {self.command}"
        return self.tool_name


class _Step(msgspec.Struct):
    step: str
    status: TaskStatus = "pending"


class _Question(msgspec.Struct):
    question: str = ""
    title: str = ""
    header: str = ""
    options: list[str | Option] | None = None


def questions_of(listed: Any) -> tuple[Question, ...]:
    return tuple(
        Question(each.question or each.title, each.header, tuple(map(_as_option, each.options or ())))
        for each in msgspec.convert(listed, list[_Question])
    )


def _as_option(option: str | Option) -> Option:
    if isinstance(option, str):
        return Option(option)
    return option


def question_request(key: str, listed: Any, **fields: Any) -> Request:
    questions = questions_of(listed)
    return Request(key=key, kind="question", summary=" ".join(q.text for q in questions), questions=questions, **fields)


def _is_from_a_review(payload: Payload) -> bool:
    """Return whether a hook is a review's. Such hooks name the session, but a rollout of the review's own."""
    found = _THREAD_IN_PATH.search(payload.transcript_path or "")
    return bool(found and found[1] != payload.session_id)


def describe(payload: Payload, at: float) -> seen.Described:
    if payload.agent_id or _is_from_a_review(payload):  # these are the subagent's own
        return seen.Described(payload.session_id, at)
    return seen.Described(payload.session_id, at, payload.cwd, payload.model, transcript=payload.transcript_path)


def terminal_request(hook: Hook, payload: Payload) -> Request | None:
    """Return the request in a hook call, if any. Only the terminal can answer, as a waiting hook hides the dialog."""
    common = {"remote": False, "call": payload.signature, "agent": payload.agent_id, "cwd": payload.cwd}
    key = STAND_IN + hook.key
    if (hook.event, payload.tool_name) == ("PreToolUse", "request_user_input"):
        return question_request(key, payload.given("questions"), **common)
    if hook.event != "PermissionRequest":
        return None
    reason = payload.given("description")
    if not isinstance(reason, str):
        reason = None
    summary = payload.headline
    if payload.tool_name == "Bash":
        summary = payload.command
    request = Request(
        key=key,
        kind="permission",
        summary=summary,
        detail=payload.command or msgspec.json.format(msgspec.json.encode(payload.tool_input)).decode(),
        format=_FORMATS.get(payload.tool_name, "text"),
        tool=payload.tool_name,
        reason=reason,
    )
    return msgspec.structs.replace(request, **common)


def observe(hook: Hook, payload: Payload) -> Iterator[seen.Observation]:
    """Yield what a hook's event says has happened."""
    session = payload.session_id
    at = hook.at
    agent = payload.agent_id
    match hook.event:
        case "SessionStart":
            if payload.source != "compact":
                yield seen.Started(session, at)
        case "SessionEnd":
            yield seen.Ended(session, at, pid=hook.agent_pid)
        case "UserPromptSubmit":
            if not agent:
                yield seen.Prompted(session, at, user_words(payload.prompt))
        case "PreToolUse":
            yield seen.ToolStarted(session, at, payload.tool_use_id, payload.signature, payload.headline, agent)
        case "PostToolUse":
            yield from _tool_done(payload, at)
        case "Notification":
            yield seen.Reported(session, at, "permission", payload.message)
        case "Stop":
            yield seen.Stopped(session, at, payload.last_assistant_message or "")
        case "Interrupt" | "SubagentStop":
            if agent:
                yield seen.SubagentStopped(session, at, agent)
            else:
                yield seen.Interrupted(session, at)
        case "SubagentStart":
            if agent:
                yield seen.SubagentSeen(
                    session, at, agent, payload.agent_type, None, payload.model, None, payload.transcript_path
                )
        case "PreCompact":
            if not agent:
                yield seen.Working(session, at, "Compacting the conversation")
        case "PostCompact":
            if not agent:
                yield seen.Working(session, at, "")
        case event if event not in _SILENT_EVENTS:
            raise ValueError("Jarvis does not know this event")


def _tool_done(payload: Payload, at: float) -> Iterator[seen.Observation]:
    session = payload.session_id
    tool = payload.tool_name
    edited: tuple[str, ...] = ()
    if tool == "apply_patch":
        edited = patched_files(payload.command, payload.cwd)
    yield seen.ToolFinished(session, at, payload.tool_use_id, payload.signature, edited)
    if tool == "update_plan" and not payload.agent_id:
        steps = msgspec.convert(payload.given("plan"), list[_Step])
        yield seen.Described(session, at, tasks=tuple(Task(str(n), s.step, s.status) for n, s in enumerate(steps, 1)))
    elif tool == "request_user_input_async":
        yield seen.Asked(session, at, question_request(payload.tool_use_id, payload.given("questions"), blocking=False))
