"""Claude Code's permission requests, questions and plans, and the hook output that answers them."""

from typing import Any

import msgspec

from jarvis.core.reading import read_bytes
from jarvis.harness.claude import tools
from jarvis.harness.hooks import signature
from jarvis.harness.model import Answer, Option, Question, Request
from jarvis.harness.toolnames import EDITING_TOOLS

_OVERWRITTEN_BYTES = 1 << 20
_ACCEPT_EDITS = {"type": "setMode", "mode": "acceptEdits", "destination": "session"}


class _Question(msgspec.Struct, rename="camel"):
    question: str
    header: str = ""
    options: tuple[Option, ...] = ()
    multi_select: bool = False


class _Memo(msgspec.Struct):
    tool_input: tools.Input | None
    session_updates: list[dict[str, Any]]


def request_for(
    key: str, tool: str, tool_input: tools.Input, suggestions: list[dict[str, Any]], cwd: str | None, agent: str | None
) -> Request:
    """Return the request that puts a tool call to the user."""
    summary = tools.headline(tool, tool_input)
    if tool == "Bash":
        summary = tools.subject(tool_input)
    asked = Request(
        key=key,
        kind="permission",
        summary=summary,
        tool=tool,
        cwd=cwd,
        call=signature(tool, tool_input),
        agent=agent,
    )
    path = tool_input.get("notebook_path" if tool == "NotebookEdit" else "file_path")
    if tool in (*EDITING_TOOLS, "Read") and isinstance(path, str):
        asked = msgspec.structs.replace(asked, paths=(path,))
    if tool == "AskUserQuestion":
        listed = msgspec.convert(tool_input.get("questions"), list[_Question])
        questions = tuple(Question(q.question, q.header, q.options, q.multi_select) for q in listed)
        summary = " ".join(question.text for question in questions)
        return _with(asked, _Memo(tool_input, []), kind="question", summary=summary, questions=questions)
    overwritten = ""
    if tool in ("Write", "Edit", "MultiEdit"):
        overwritten = _current_text(tools.subject(tool_input))
    detail, shape = tools.detail(tool, tool_input, overwritten=overwritten)
    if tool == "ExitPlanMode":
        summary = detail.strip().partition("\n")[0].lstrip("# ") or "A plan"
        memo = _Memo(tool_input, [_ACCEPT_EDITS])
        scope = "every file edit"
        return _with(asked, memo, kind="plan", summary=summary, detail=detail, format=shape, session_scope=scope)
    updates = _session_updates(tool, tool_input, suggestions)
    reason = None
    if tool == "Bash" and isinstance(tool_input.get("description"), str):
        reason = tool_input["description"]
    return _with(
        asked,
        _Memo(None, updates),
        detail=detail,
        format=shape,
        reason=reason,
        session_scope=", ".join(map(_describe, updates)) or None,
    )


def hook_output(request: Request, answer: Answer) -> bytes:
    output = {"hookEventName": "PermissionRequest", "decision": decision_for(request, answer)}
    return msgspec.json.encode({"hookSpecificOutput": output})


def decision_for(request: Request, answer: Answer) -> dict[str, Any]:
    memo = msgspec.json.decode(request.memo, type=_Memo)
    decision: dict[str, Any] = {"behavior": "allow"}
    if answer.choice == "deny":
        decision = {"behavior": "deny", "message": answer.reason or "The user denied this."}
    elif memo.tool_input is not None:  # a bare allow is ignored for a question or a plan
        answers = {q.text: ", ".join(picks) for q, picks in zip(request.questions, answer.picks, strict=True)}
        decision["updatedInput"] = dict(memo.tool_input)
        if answers:
            decision["updatedInput"]["answers"] = answers
    if answer.choice == "approve_session":
        decision["updatedPermissions"] = memo.session_updates
    return decision


def _with(request: Request, memo: _Memo, **fields: Any) -> Request:
    return msgspec.structs.replace(request, memo=msgspec.json.encode(memo).decode(), **fields)


def _session_updates(tool: str, tool_input: tools.Input, suggestions: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Return the permissions that the terminal would offer, kept to this session."""
    wanted = ["addRules"]
    if tool != "Bash":  # approving a command never also approves all edits
        wanted += ["addDirectories", "setMode"]
    updates = [
        suggestion | {"destination": "session"}
        for suggestion in suggestions
        if suggestion.get("type") in wanted and suggestion.get("mode") in (None, "acceptEdits")
    ]
    command = tools.subject(tool_input)
    if not updates and tool == "Bash" and command and "*" not in command:  # in a rule, * would match anything
        rules = [{"toolName": tool, "ruleContent": command}]
        return [{"type": "addRules", "behavior": "allow", "destination": "session", "rules": rules}]
    return updates


def _describe(update: dict[str, Any]) -> str:
    if update["type"] == "setMode":
        return "every file edit"
    if update["type"] == "addDirectories":
        return f"access to {', '.join(update['directories'])}"
    described = []
    for rule in update["rules"]:
        if rule.get("ruleContent"):
            described.append(f"{rule['toolName']}({rule['ruleContent']})")
        else:
            described.append(f"every use of {rule['toolName']}")
    return ", ".join(described)


def _current_text(path: str) -> str:
    try:
        data = read_bytes(path, _OVERWRITTEN_BYTES)
    except (OSError, ValueError):
        return ""
    return data.decode(errors="replace").replace("\r\n", "\n")
