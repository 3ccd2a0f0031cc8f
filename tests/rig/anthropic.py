"""A scripted Messages API, for Claude Code.

The newest user message with a marker picks the script, and the number of assistant messages after it picks the step.
There is no cursor, so retries, subagents and parallel sessions cannot put it out of step. A step may be a function
of the request.
"""

import json
import uuid
from dataclasses import replace

from tests.rig.model_server import ModelServer, Reply

USAGE = {
    "input_tokens": 100,
    "cache_creation_input_tokens": 300,
    "cache_read_input_tokens": 4000,
    "cache_creation": {"ephemeral_5m_input_tokens": 100, "ephemeral_1h_input_tokens": 200},
    "output_tokens": 50,
}


def say(text, gate=None):
    return Reply([{"type": "text", "text": text}], gate=gate)


def tool(name, /, **arguments):
    return Reply([{"type": "tool_use", "name": name, "input": arguments}])


def shell(command):
    return tool("Bash", command=command)


def after_thinking(reply, seconds, *, aloud):
    """The reply, after thinking that is streamed if it is `aloud`, and of which only pings are sent otherwise."""
    thought = {"type": "thinking", "thinking": "Let me think. " if aloud else "", "signature": "c2lnbmVk"}
    return replace(reply, body=[thought, *reply.body], seconds=seconds)


def fail(status, kind, message, headers=None):
    return Reply({"type": "error", "error": {"type": kind, "message": message}}, status, headers or {})


def limit_headers(resets_at, five_hour, seven_day=0.1):
    """A subscription's usage, from 0 to 1."""
    values = {
        "status": "rejected" if five_hour >= 1 else "allowed",
        "representative-claim": "five_hour",
        "reset": resets_at,
        "5h-reset": resets_at,
        "5h-utilization": five_hour,
        "7d-reset": resets_at + 3 * 86400,
        "7d-utilization": seven_day,
    }
    return {f"anthropic-ratelimit-unified-{name}": value for name, value in values.items()}


def credit_headers(resets_at):
    """A full window, on an account with usage credits on."""
    overage = {"overage-status": "allowed", "overage-in-use": "true"}
    return limit_headers(resets_at, 1.0) | {f"anthropic-ratelimit-unified-{name}": on for name, on in overage.items()}


def usage_limit(resets_at):
    return fail(429, "rate_limit_error", "Usage limit reached.", limit_headers(resets_at, 1.0))


class Anthropic(ModelServer):
    def user_texts(self):
        """Every block of text that has reached the model in the user's role."""
        return [text for r in self.requests for m in r["messages"] if m["role"] == "user" for text in _texts(m)]

    def respond(self, path, request):
        if path != "/v1/messages":
            return Reply(None, 404), {}
        reply = self._pick(request)
        if reply.status != 200:
            return reply, reply.body
        if reply.body is None:  # the stream drops
            if not request.get("stream"):  # and so does the plain request that follows it
                raise ConnectionError
            return reply, []
        blocks = [{**b, "id": f"toolu_{uuid.uuid4().hex}"} if b["type"] == "tool_use" else b for b in reply.body]
        message = {
            "id": f"msg_{uuid.uuid4().hex}",
            "type": "message",
            "role": "assistant",
            "model": reply.model or request["model"],
            "content": blocks,
            "stop_reason": "tool_use" if any("id" in block for block in blocks) else "end_turn",
            "usage": USAGE,
        }
        return reply, list(_stream(message, reply.seconds)) if request.get("stream") else message

    def _pick(self, request):
        if not request.get("tools"):  # a side request, such as for the title
            return say("ok")
        self.requests.append(request)
        step = 0
        for message in reversed(request["messages"]):
            if message["role"] == "assistant":
                step += 1
            elif (script := self._script_for("\n".join(_texts(message)))) is not None:
                reply = script[step] if step < len(script) else say("ok")
                return reply(request) if callable(reply) else reply
        return say("ok")


def _texts(message):
    content = message["content"]
    return [content] if isinstance(content, str) else [block["text"] for block in content if "text" in block]


def _stream(message, seconds):
    opening = {**message, "content": [], "stop_reason": None, "usage": {**USAGE, "output_tokens": 1}}
    yield {"type": "message_start", "message": opening}
    for index, block in enumerate(message["content"]):
        if block["type"] == "thinking":
            yield from _thinking(index, block, seconds)
            continue
        if block["type"] == "tool_use":
            empty, delta = {"input": {}}, {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        else:
            empty, delta = {"text": ""}, {"type": "text_delta", "text": block["text"]}
        yield {"type": "content_block_start", "index": index, "content_block": block | empty}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    usage = {"output_tokens": USAGE["output_tokens"]}
    yield {"type": "message_delta", "delta": {"stop_reason": message["stop_reason"]}, "usage": usage}
    yield {"type": "message_stop"}


def _thinking(index, block, seconds):
    """Yield a block of thinking, with an event for each second that it takes."""
    yield {"type": "content_block_start", "index": index, "content_block": block | {"thinking": "", "signature": ""}}
    words = {"type": "thinking_delta", "thinking": block["thinking"]}
    for _ in range(int(seconds)):
        yield {"type": "content_block_delta", "index": index, "delta": words} if block["thinking"] else {"type": "ping"}
    signature = {"type": "signature_delta", "signature": block["signature"]}
    yield {"type": "content_block_delta", "index": index, "delta": signature}
    yield {"type": "content_block_stop", "index": index}
