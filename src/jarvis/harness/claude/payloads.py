"""Claude Code's hook payloads, as observations."""

from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from jarvis.harness import observations as seen
from jarvis.harness.claude import tools
from jarvis.harness.claude.conversation import user_words
from jarvis.harness.hooks import Hook, SessionId, decode, signature
from jarvis.harness.model import Subagent

_TASK_STATES = ("pending", "in_progress", "completed", "deleted")
_SILENT_EVENTS = {
    *("PermissionDenied", "PostToolBatch", "MessageDisplay", "PreModelSwitch", "PostModelSwitch"),
    *("TaskCreated", "TaskCompleted", "ConfigChange", "CwdChanged", "FileChanged", "InstructionsLoaded"),
}


class _Effort(msgspec.Struct):
    level: str | int | None = None


class _Window(msgspec.Struct):
    context_window_size: int | None = None


class _Background(msgspec.Struct):
    id: str = ""
    type: str = ""
    status: str = "running"
    description: str | None = None
    agent_type: str | None = None


class Payload(msgspec.Struct):
    session_id: SessionId
    transcript_path: str | None = None
    cwd: str | None = None
    model: str | None = None
    to_model: str | None = None
    effort: _Effort | None = None
    context_window: _Window | None = None
    agent_id: str | None = None
    agent_type: str | None = None
    source: str | None = None
    reason: str | None = None
    trigger: str | None = None
    prompt: str = ""
    message: str = ""
    notification_type: str | None = None
    tool_name: str = ""
    tool_input: tools.Input = {}
    tool_use_id: str = ""
    tool_response: msgspec.Raw = msgspec.Raw(b"null")
    permission_suggestions: list[dict[str, Any]] | None = None
    last_assistant_message: str | None = None
    background_tasks: list[_Background] | None = None
    error: str | None = None


def describe(payload: Payload, at: float) -> seen.Described:
    """Return what a payload says of the session itself."""
    if payload.agent_id:  # these are the subagent's own model and folder
        return seen.Described(payload.session_id, at)
    effort = None
    if payload.effort and payload.effort.level:
        effort = str(payload.effort.level)
    context_window = None
    if payload.context_window:
        context_window = payload.context_window.context_window_size
    return seen.Described(
        payload.session_id,
        at,
        cwd=payload.cwd,
        model=payload.to_model or payload.model,
        effort=effort,
        context_window=context_window,
        transcript=payload.transcript_path,
    )


def observe(hook: Hook, payload: Payload, subagents: Sequence[Subagent] = ()) -> Iterator[seen.Observation]:
    """Yield what a hook's event says has happened, to a session that is known to have these subagents."""
    session = payload.session_id
    at = hook.at
    agent = payload.agent_id
    match hook.event:
        case "SessionStart":
            if payload.source != "compact":
                yield seen.Started(session, at)
        case "SessionEnd":
            yield seen.Ended(session, at, pid=hook.agent_pid, by_user=payload.reason not in (None, "other"))
        case "UserPromptSubmit":
            yield seen.Prompted(session, at, user_words(payload.prompt))
        case "PreToolUse":
            yield _tool_started(payload, at)
        case "PermissionRequest":
            if not agent:  # a call that asks may reach the transcript only when it has finished
                yield seen.Working(session, at, tools.headline(payload.tool_name, payload.tool_input))
        case "PostToolUse":
            yield from _tool_done(payload, at)
        case "PostToolUseFailure":
            yield seen.ToolFinished(session, at, payload.tool_use_id, signature(payload.tool_name, payload.tool_input))
        case "Notification":
            yield from _notification(payload, at)
        case "Stop":
            yield from _stop(payload, at, subagents)
        case "StopFailure" | "Interrupt" if agent:
            yield seen.SubagentStopped(session, at, agent)
        case "StopFailure":
            message = payload.last_assistant_message or payload.error or "The turn failed."
            # An API key's 429 is `rate_limit` too, but is no usage limit.
            limit = payload.error == "rate_limit" and not message.startswith("API Error")
            yield seen.Failed(session, at, message, limit)
        case "Interrupt":
            yield seen.Interrupted(session, at)
        case "SubagentStart" | "SubagentStop":
            if agent and payload.agent_type:  # compaction stops a subagent that has no type
                transcript = _transcript_of(agent, payload)
                starts = hook.event == "SubagentStart"
                yield seen.SubagentSeen(session, at, agent, payload.agent_type, transcript=transcript, at_work=starts)
                if not starts:
                    yield seen.SubagentStopped(session, at, agent)
        case "PreCompact":
            if not agent:
                yield seen.Working(session, at, "Compacting the conversation")
        case "PostCompact":
            if agent:
                return
            if payload.trigger == "auto":  # that is in the middle of a turn
                yield seen.Working(session, at, "")
            else:
                yield seen.Reported(session, at, "idle")
        case event if event not in _SILENT_EVENTS:
            raise ValueError("Jarvis does not know this event")


def _transcript_of(agent: str, payload: Payload) -> str | None:
    path = payload.transcript_path
    if not path or "/" in agent:
        return None
    return f"{path.removesuffix('.jsonl')}/subagents/agent-{agent}.jsonl"


def _tool_started(payload: Payload, at: float) -> seen.Observation:
    """Return the start of a call. One with no id could not be told from the transcript's, which counts it instead."""
    activity = tools.headline(payload.tool_name, payload.tool_input)
    if payload.transcript_path and not payload.tool_use_id:
        return seen.Working(payload.session_id, at, activity)
    name = signature(payload.tool_name, payload.tool_input)
    return seen.ToolStarted(payload.session_id, at, payload.tool_use_id, name, activity, payload.agent_id)


def _tool_done(payload: Payload, at: float) -> Iterator[seen.Observation]:
    session = payload.session_id
    tool = payload.tool_name
    given = payload.tool_input
    edited = tools.edited_files(tool, given, payload.cwd)
    yield seen.ToolFinished(session, at, payload.tool_use_id, signature(tool, given), edited)
    if tool == "TodoWrite" and not payload.agent_id:
        yield seen.Described(session, at, tasks=tools.todos(given))
    elif tool in ("TaskCreate", "TaskUpdate", "Agent", "Task"):
        response = decode(bytes(payload.tool_response), object)
        match tool, response:
            case "TaskCreate", {"task": {"id": task}}:
                yield seen.TaskChanged(session, at, str(task), tools.subject({"subject": given.get("subject")}))
            case "TaskUpdate", {"success": False}:
                pass
            case "TaskUpdate", _:
                status = given.get("status")
                if status not in _TASK_STATES:
                    status = None
                text = tools.subject({"subject": given.get("subject")})
                yield seen.TaskChanged(session, at, str(given.get("taskId")), text, status)
            case _, {"agentId": str(agent), **launched}:
                model = str(launched.get("resolvedModel") or "") or None
                yield seen.SubagentSeen(session, at, agent, None, tools.subject(given), model, payload.agent_id)


def _notification(payload: Payload, at: float) -> Iterator[seen.Observation]:
    kind = payload.notification_type
    if not kind and "for your input" not in payload.message:  # older releases give no type
        kind = "permission_prompt"
    if kind == "permission_prompt":
        yield seen.Reported(payload.session_id, at, "permission", payload.message)
    elif kind == "elicitation_dialog":
        yield seen.Reported(payload.session_id, at, "question", payload.message)


def _stop(payload: Payload, at: float, subagents: Sequence[Subagent]) -> Iterator[seen.Observation]:
    session = payload.session_id
    awaiting = None
    if payload.background_tasks is not None:
        # A background shell, such as a dev server, may never finish, so only agents hold the turn open.
        agents = [task for task in payload.background_tasks if "agent" in task.type or task.type == "workflow"]
        awaiting = tuple(task.id for task in agents if task.status in ("running", "pending"))
        for task in agents:
            if task.id in awaiting:
                yield seen.SubagentSeen(session, at, task.id, task.agent_type, task.description, at_work=True)
        if any(task.type == "workflow" and task.id in awaiting for task in agents):  # its agents are not listed
            awaiting += tuple(each.id for each in subagents if each.type == "workflow-subagent" and not each.ended_at)
    yield seen.Stopped(session, at, payload.last_assistant_message or "", awaiting)
