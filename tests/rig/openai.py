"""A scripted Responses API, for Codex. The newest user message with a marker picks the script, played once."""

import json
import uuid

from tests.rig.model_server import ModelServer, Reply
from tests.rig.releases import has

_CURRENT_MODELS = has("codex", "0.177.0")
MODEL = "gpt-6.2-sol" if _CURRENT_MODELS else "gpt-5.5"
OTHER_MODEL = "gpt-6-luna" if _CURRENT_MODELS else "gpt-5.4"
READY = "GPT-" if _CURRENT_MODELS else f"{MODEL}   /model"  # the model's name shows once the session has started
USAGE = {
    "input_tokens": 1000,
    "input_tokens_details": {"cached_tokens": 400},
    "output_tokens": 50,
    "output_tokens_details": {"reasoning_tokens": 20},
    "total_tokens": 1050,
}


def say(text, gate=None):
    return Reply(
        {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}, gate=gate
    )


def call(name, namespace=None, /, **arguments):
    item = {"type": "function_call", "name": name, "arguments": json.dumps(arguments)}
    return Reply(item | ({"namespace": namespace} if namespace else {}))


def code(name, arguments, patience_ms=None):
    """Call a tool as current models do: from JavaScript, inside the `exec` tool. Earlier ones call it directly."""
    if not _CURRENT_MODELS:
        freeform = isinstance(arguments, str)
        return (
            Reply({"type": "custom_tool_call", "name": name, "input": arguments})
            if freeform
            else call(name, **arguments)
        )
    source = f"text(await tools.{name}({json.dumps(arguments)}));"
    if patience_ms:
        source = f"// @exec: {json.dumps({'yield_time_ms': patience_ms})}\n{source}"
    return Reply({"type": "custom_tool_call", "name": "exec", "input": source})


def shell(command):
    """A command that asks to leave the sandbox, and so needs approval."""
    escalation = {"sandbox_permissions": "require_escalated", "justification": "May I run this?"}
    return code("exec_command", {"cmd": command} | escalation)


def sandboxed(command):
    return code("exec_command", {"cmd": command})


def fail(status, kind, message):
    return Reply({"error": {"type": kind, "code": kind, "message": message}}, status)


def limit_headers(resets_at, used_percent):
    return {
        "x-codex-primary-used-percent": used_percent,
        "x-codex-primary-window-minutes": 300,
        "x-codex-primary-reset-at": resets_at,
        "x-codex-secondary-used-percent": 31.0,
        "x-codex-secondary-window-minutes": 10080,
        "x-codex-secondary-reset-at": resets_at + 3 * 86400,
    }


def credit_headers(resets_at):
    """A full window, on an account with credits."""
    balance = {"has-credits": "true", "unlimited": "false", "balance": "25"}
    return limit_headers(resets_at, 100.0) | {f"x-codex-credits-{name}": value for name, value in balance.items()}


def usage_limit(resets_at):
    error = {"type": "usage_limit_reached", "plan_type": "plus", "resets_at": resets_at}
    return Reply({"error": error}, 429, limit_headers(resets_at, 100.0))


class OpenAI(ModelServer):
    def user_texts(self):
        """Every block of text that has reached the model in the user's role."""
        return [text for request in self.requests for text in _user_texts(request)]

    def respond(self, path, request):
        reply = self._pick(request)
        if reply.status != 200:
            return reply, reply.body
        if reply.body is None:  # the stream drops
            return reply, [{"type": "response.created", "response": {"id": "resp_dropped"}}]
        unique = uuid.uuid4().hex
        ids = {"id": f"msg_{unique}"} if reply.body["type"] == "message" else {"call_id": f"call_{unique}"}
        return reply, [
            {"type": "response.created", "response": {"id": f"resp_{unique}"}},
            {"type": "response.output_item.done", "item": reply.body | ids},
            {"type": "response.completed", "response": {"id": f"resp_{unique}", "usage": USAGE}},
        ]

    def _pick(self, request):
        if "title" in request.get("text", {}).get("format", {}).get("schema", {}).get("properties", {}):
            return say('{"title": "Scripted work"}')
        self.requests.append(request)
        for text in reversed(_user_texts(request)):
            if (script := self._script_for(text)) is not None:
                reply = script.pop(0) if script else say("ok")
                return reply(request) if callable(reply) else reply
        return say("ok")


def _user_texts(request):
    """A subagent's task counts too, though it comes as a message from its parent."""
    items = [item for item in request["input"] if item.get("role") == "user" or item.get("type") == "agent_message"]
    return [part.get("text") or part.get("encrypted_content", "") for item in items for part in item["content"]]
