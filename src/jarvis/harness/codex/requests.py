"""The requests that Codex's app-server sends to its clients, and the results that answer them."""

from collections.abc import Awaitable, Callable

import msgspec

from jarvis.harness.codex import releases
from jarvis.harness.codex.appserver import AppServer, Json, RefusedError, as_input
from jarvis.harness.codex.conversation import script_in
from jarvis.harness.codex.patches import unified_diff
from jarvis.harness.codex.payloads import question_request
from jarvis.harness.model import Answer, Request

COMMAND = "item/commandExecution/requestApproval"
FILE_CHANGE = "item/fileChange/requestApproval"
PERMISSIONS = "item/permissions/requestApproval"
QUESTION = "item/tool/requestUserInput"
ELICITATION = "mcpServer/elicitation/request"
METHODS = (COMMAND, FILE_CHANGE, PERMISSIONS, QUESTION, ELICITATION)

_DECISIONS = {"approve": "accept", "approve_session": "acceptForSession", "deny": "decline"}


def request_for(key: str, method: str, params: Json, changes: list[Json] | None) -> Request:
    """Return the request to show the user. `changes` are those that a file change request refers to, if known."""
    if method == QUESTION:
        secret = any(question.get("isSecret") for question in params["questions"])  # answers are kept in the audit log
        return question_request(key, params["questions"], remote=not secret)
    request = Request(key=key, kind="permission", summary="", reason=params.get("reason"), cwd=params.get("cwd"))
    return msgspec.structs.replace(request, **_fields_of(method, params, changes))


def _fields_of(method: str, params: Json, changes: list[Json] | None) -> Json:
    if method == COMMAND and params.get("networkApprovalContext"):
        summary = f"Network access to {params['networkApprovalContext']['host']}"
        return {"summary": summary, "detail": f"{summary}\n{params.get('command') or ''}", "session_scope": "this host"}
    if method == COMMAND and params.get("command"):
        script = script_in(params["command"])
        detail = script
        if params.get("additionalPermissions"):
            detail += f"\n\n# with these permissions: {_pretty(params['additionalPermissions'])}"
        return {
            "summary": script,
            "detail": detail,
            "format": "command",
            "tool": "Bash",
            "session_scope": "this command",
        }
    if method == FILE_CHANGE and changes:
        diff = unified_diff((c["path"], c["kind"]["type"], c["diff"], c["kind"].get("move_path")) for c in changes)
        summary = f"Edit: {', '.join(change['path'] for change in changes)}"
        scope = "edits to these files"
        if params.get("grantRoot"):
            scope = f"edits under {params['grantRoot']}"
        fields: Json = {"summary": summary, "detail": diff, "format": "diff", "tool": "Edit", "session_scope": scope}
        if not params.get("grantRoot") and all(change["kind"]["type"] != "delete" for change in changes):
            moved = [change["kind"].get("move_path") for change in changes]
            fields["paths"] = (*(change["path"] for change in changes), *filter(None, moved))
        return fields
    if method == PERMISSIONS:
        detail = _pretty(params["permissions"])
        return {"summary": "More sandbox permissions", "detail": detail, "session_scope": "these permissions"}
    if method == ELICITATION:  # with no fields to fill in, it is the approval of an MCP tool
        plain = params.get("mode") == "form" and not params["requestedSchema"].get("properties")
        summary = params.get("message") or params.get("title") or "An MCP server asks for input"
        detail = summary
        if params.get("_meta"):
            detail += f"\n{_pretty(params['_meta'])}"
        return {"summary": summary, "detail": detail, "tool": params["serverName"], "remote": plain}
    return {"summary": "An approval whose content Jarvis cannot show", "remote": False}


async def send_answer(
    server: AppServer, asked: Json, answer: Answer, pass_on: Callable[[str], Awaitable[None]] | None = None
) -> None:
    """Answer a request. `pass_on` gets a reason that the thread itself will not take, as a subagent's does not."""
    method = asked["method"]
    params = asked["params"]
    if answer.reason and method != QUESTION:  # a refusal has no field for its reason
        try:
            await _give_reason(server, params, answer.reason)
        except RefusedError:
            if pass_on:
                await pass_on(answer.reason)
    await server.send({"id": asked["id"], "result": result_for(method, params, answer)})


async def _give_reason(server: AppServer, params: Json, reason: str) -> None:
    """Put the reason in the thread, for the model to get with the refusal.

    Steering would wake a model that calls its tools from a script, before the script has been refused.
    """
    thread = params["threadId"]
    if server.version >= releases.FIRST_WITH_INJECTED_REASONS:
        message = {"type": "message", "role": "user", "content": [{"type": "input_text", "text": reason}]}
        await server.request("thread/inject_items", threadId=thread, items=[message])
    else:
        await server.request("turn/steer", threadId=thread, expectedTurnId=params["turnId"], input=as_input(reason))


def result_for(method: str, params: Json, answer: Answer) -> Json:
    """Return an answer in the form that this kind of request takes."""
    denied = answer.choice == "deny"
    if method == QUESTION:
        refusal = (f"The user declined to answer. {answer.reason}".strip(),)
        picks = answer.picks
        if denied:
            picks = (refusal,) * len(params["questions"])
        return {"answers": {q["id"]: {"answers": given} for q, given in zip(params["questions"], picks, strict=True)}}
    if method == PERMISSIONS:
        if denied:
            return {"permissions": {}, "scope": "turn"}
        granted = {name: value for name, value in params["permissions"].items() if value}
        scope = "session" if answer.choice == "approve_session" else "turn"
        return {"permissions": granted, "scope": scope}
    if method == ELICITATION:
        if denied:
            return {"action": "decline", "content": None, "_meta": None}
        return {"action": "accept", "content": {}, "_meta": None}
    return {"decision": _DECISIONS[answer.choice]}


def _pretty(value: object) -> str:
    return msgspec.json.format(msgspec.json.encode(value)).decode()
