"""A scripted worker for either harness. It applies a patch, and may then run the checks that its brief names."""

import base64
import json
import re

from tests.rig import anthropic, openai

_MOST_STEPS = 200
_CHECKS = re.compile(r"## Checks that must pass\n\n(.+?)(?:\n\n|\Z)", re.DOTALL)
_EXIT = re.compile(r"CHECKS-ENDED-WITH-(\d+)")
_STILL_RUNNING = re.compile(r"session[_ ]id\W+(\d+)", re.IGNORECASE)


class Worker:
    def __init__(self, fleet, lane, text, patch, *, runs_checks):
        """Answer the ticket that has this text."""
        self.checks = None
        self.checks_passed = None
        self.output = ""
        self._lane = lane
        self._patch = patch
        self._runs_checks = runs_checks
        self._model = getattr(fleet, lane).model
        self._model.script(text, *[self._reply] * _MOST_STEPS)

    def _reply(self, request):
        results = _tool_results(request)
        if not results:
            return self._shell(f"echo {base64.b64encode(self._patch).decode()} | base64 -d | git apply")
        self.output = results[-1][-4000:]
        named = _CHECKS.findall("\n\n".join(self._model.user_texts()))
        if len(results) == 1 and self._runs_checks and named:
            self.checks = named[-1]
            self.checks_passed = False
            each = " && ".join(f"( {line} )" for line in self.checks.splitlines())
            return self._shell(f'{{ {each}; echo "CHECKS-ENDED-WITH-$?"; }} </dev/null 2>&1 | tail -n 40')
        ended = _EXIT.search(results[-1])
        running = _STILL_RUNNING.search(results[-1])
        if ended:
            self.checks_passed = ended[1] == "0"
        elif running and self._lane == "codex":
            return openai.code("write_stdin", {"session_id": int(running[1]), "chars": "", "yield_time_ms": 5000})
        if self._lane == "codex":
            return openai.say("I changed the file.")
        return anthropic.say("I changed the file.")

    def _shell(self, command):
        if self._lane == "codex":  # it answers before a long command has ended, and is then asked again
            return openai.code("exec_command", {"cmd": command, "yield_time_ms": 5000})
        return anthropic.tool("Bash", command=command, timeout=600_000)


def _tool_results(request):
    """Return the text of each tool result in a request to either model."""
    if "input" in request:
        outputs = [item["output"] for item in request["input"] if item.get("type", "").endswith("_call_output")]
    else:
        contents = [message["content"] for message in request["messages"] if isinstance(message["content"], list)]
        outputs = [block["content"] for content in contents for block in content if block["type"] == "tool_result"]
    return [_text_of(output) for output in outputs]


def _text_of(output):
    if isinstance(output, str):
        return output
    return "\n".join(part.get("text") or json.dumps(part) for part in output)
