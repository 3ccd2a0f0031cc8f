"""The events that a script reports through the relay, and what each says of its session."""

from collections.abc import Iterator
from typing import Any

import msgspec

from jarvis.harness import observations as seen
from jarvis.harness.calls import activity_of, edited_files
from jarvis.harness.hooks import Hook, SessionId
from jarvis.harness.model import Task


class Payload(msgspec.Struct):
    session_id: SessionId
    cwd: str | None = None
    transcript_path: str | None = None
    title: str | None = None
    model: str | None = None
    effort: str | None = None
    context_tokens: int | None = None
    context_window: int | None = None
    tasks: tuple[Task, ...] | None = None
    headless: bool | None = None

    prompt: str | None = None
    message: str = ""
    """The last answer of a turn, its error, the title of a dialog, or what a subagent is for."""
    limit: bool = False
    by_user: bool = False
    agent_id: str | None = None
    agent_type: str | None = None
    agent_transcript_path: str | None = None
    tool_use_id: str = ""
    tool_name: str = ""
    tool_input: Any = None
    failed: bool = False
    request_id: str = ""
    request: dict[str, Any] = {}
    """In the harness's own format."""


def describe(payload: Payload, at: float) -> seen.Described:
    return seen.Described(
        payload.session_id,
        at,
        cwd=payload.cwd,
        model=payload.model,
        effort=payload.effort,
        title=payload.title,
        context_tokens=payload.context_tokens,
        context_window=payload.context_window,
        headless=payload.headless,
        transcript=payload.transcript_path,
        tasks=payload.tasks,
    )


def observe(hook: Hook, payload: Payload) -> Iterator[seen.Observation]:
    """Yield what an event says of the turn. One that is not named here only describes its session."""
    name = payload.session_id
    at = hook.at
    match hook.event:
        case "SessionStart":
            yield seen.Started(name, at)
        case "SessionEnd":
            yield seen.Ended(name, at, pid=hook.agent_pid, by_user=payload.by_user)
        case "UserPromptSubmit":
            yield seen.Prompted(name, at, payload.prompt)
        case "Activity":
            yield seen.Working(name, at, payload.message)
        case "PreToolUse":
            activity = activity_of(payload.tool_name, payload.tool_input)
            yield seen.ToolStarted(name, at, payload.tool_use_id, "", activity, payload.agent_id)
        case "PostToolUse":
            edited: tuple[str, ...] = ()
            if not payload.failed:
                edited = edited_files(payload.tool_name, payload.tool_input, payload.cwd)
            yield seen.ToolFinished(name, at, payload.tool_use_id, edited=edited)
        case "Resolved":
            yield seen.Resolved(name, at, payload.request_id)
        case "DialogOpen":
            yield seen.Reported(name, at, "dialog", payload.message)
        case "DialogClose":
            yield seen.Reported(name, at, "still_busy")
        case "Idle":
            yield seen.Reported(name, at, "idle")
        case "Stop":
            yield seen.Stopped(name, at, payload.message)
        case "Interrupt":
            yield seen.Interrupted(name, at)
        case "StopFailure":
            yield seen.Failed(name, at, payload.message or "The turn failed.", payload.limit)
        case "SubagentStart" if payload.agent_id:
            yield seen.SubagentSeen(
                name,
                at,
                payload.agent_id,
                payload.agent_type,
                payload.message,
                transcript=payload.agent_transcript_path,
            )
        case "SubagentStop" if payload.agent_id:
            yield seen.SubagentStopped(name, at, payload.agent_id)
