"""A scripted Chat Completions API, for OpenCode, pi and Copilot CLI.

The newest user message with a marker picks the script, and the number of assistant messages after it picks the step.
A step may be a function of the request.
"""

import json
import uuid

from tests.rig.model_server import ModelServer, Reply

MODEL = "gpt-5.5"
USAGE = {
    "prompt_tokens": 1000,
    "prompt_tokens_details": {"cached_tokens": 400},
    "completion_tokens": 50,
    "completion_tokens_details": {"reasoning_tokens": 20},
    "total_tokens": 1050,
}


def say(text, gate=None):
    return Reply({"content": text}, gate=gate)


def tool(name, /, **arguments):
    return Reply({"name": name, "arguments": json.dumps(arguments)})


def fail(status, kind, message, headers=None):
    return Reply({"error": {"type": kind, "code": kind, "message": message}}, status, headers or {})


class Chat(ModelServer):
    def user_texts(self):
        """Every block of text that has reached the model in the user's role."""
        return [text for r in self.requests for m in r["messages"] if m["role"] == "user" for text in _texts(m)]

    def results(self):
        """What its tools gave in the latest conversation, in order."""
        return ["\n".join(_texts(m)) for m in self.requests[-1]["messages"] if m["role"] == "tool"]

    def respond(self, path, request):
        if not path.endswith("/chat/completions"):
            return Reply(None, 404), {}
        reply = self._pick(request)
        if reply.status != 200:
            return reply, reply.body
        unique = uuid.uuid4().hex
        message = {"role": "assistant", **reply.body}
        reason = "stop"
        if "name" in reply.body:
            call = {"index": 0, "id": f"call_{unique}", "type": "function", "function": reply.body}
            message = {"role": "assistant", "content": None, "tool_calls": [call]}
            reason = "tool_calls"
        head = {"id": f"chatcmpl-{unique}", "created": 1, "model": reply.model or request["model"]}
        if not request.get("stream"):
            choice = {"index": 0, "message": message, "finish_reason": reason}
            return reply, head | {"object": "chat.completion", "choices": [choice], "usage": USAGE}
        head["object"] = "chat.completion.chunk"
        return reply, [
            head | {"choices": [{"index": 0, "delta": message, "finish_reason": None}]},
            head | {"choices": [{"index": 0, "delta": {}, "finish_reason": reason}]},
            head | {"choices": [], "usage": USAGE},
        ]

    def _pick(self, request):
        if not request.get("tools"):  # a side request, such as for the title
            return say("Scripted work")
        self.requests.append(request)
        step = 0
        for message in reversed(request["messages"]):
            if message["role"] == "assistant":
                step += 1
            elif message["role"] == "user":
                script = self._script_for("\n".join(_texts(message)))
                if script is not None:
                    reply = script[step] if step < len(script) else say("ok")
                    return reply(request) if callable(reply) else reply
        return say("ok")


def _texts(message):
    content = message.get("content") or ""
    return [content] if isinstance(content, str) else [block["text"] for block in content if "text" in block]
