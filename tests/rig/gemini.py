"""The real Gemini CLI, in a terminal or as an ACP agent, and a scripted Gemini API for it."""

import json
import sys

from tests.rig.model_server import ModelServer, Reply
from tests.rig.releases import PACKAGES
from tests.rig.terminal import Terminal

MODEL = "gemini-2.5-pro"
_SETTINGS = {
    "model": {"name": MODEL},
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
}


def say(text, gate=None):
    return Reply({"text": text}, gate=gate)


def call(name, **arguments):
    return Reply({"functionCall": {"name": name, "args": arguments}})


def together(*calls):
    return Reply([each.body for each in calls])


def fail(status, kind, message):
    return Reply({"error": {"code": status, "status": kind, "message": message}}, status)


class GeminiApi(ModelServer):
    usage = {"promptTokenCount": 100, "candidatesTokenCount": 10, "totalTokenCount": 110}

    def user_texts(self):
        """Every block of text that has reached the model in the user's role."""
        contents = (each for request in self.requests for each in request["contents"] if each["role"] == "user")
        return [part["text"] for content in contents for part in content["parts"] if "text" in part]

    def results(self):
        """What its tools gave in the latest conversation, in order."""
        parts = (part for content in self.requests[-1]["contents"] for part in content["parts"])
        return [part["functionResponse"]["response"] for part in parts if "functionResponse" in part]

    def respond(self, path, request):
        self.requests.append(request | {"path": path})
        texts = [part.get("text", "") for content in request["contents"] for part in content["parts"]]
        script = self._script_for("\n".join(texts)) if request.get("tools") else None
        reply = script.pop(0) if script else say("ok")
        if callable(reply):
            reply = reply(request)
        if reply.status != 200:
            return reply, reply.body
        parts = reply.body
        if not isinstance(parts, list):
            parts = [parts]
        body = {
            "candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}],
            "usageMetadata": self.usage,
        }
        return reply, [body] if "stream" in path else body


class Gemini:
    name = "gemini"
    api = sys.modules[__name__]
    dialog = "Allow once"

    def __init__(self, machine):
        self.machine = machine
        self.model = GeminiApi()
        machine.on_close.callback(self.model.close)
        (machine.bin / "gemini").symlink_to((PACKAGES / ".bin" / "gemini").resolve())
        self.home = machine.home / ".gemini"
        self.home.mkdir()
        self.configure()
        machine.env |= {"GEMINI_API_KEY": "dummy", "GOOGLE_GEMINI_BASE_URL": self.model.url}
        self.lane = {
            "harness": "acp",
            "command": ["gemini", "--acp", "--model", "gemini-2.5-pro"],
            "billing": "api",
            "env": ["GEMINI_*", "GOOGLE_GEMINI_BASE_URL"],
        }

    def configure(self, **settings):
        (self.home / "settings.json").write_text(json.dumps(_SETTINGS | settings))

    def trust(self, *folders):
        """As its user does when it first opens in one. It trusts none until then."""
        (self.home / "trustedFolders.json").write_text(json.dumps({str(each): "TRUST_FOLDER" for each in folders}))

    def shell(self, command):
        return call("run_shell_command", command=command)

    def open(self, *arguments, ready="Type your message", **options):
        self.trust(self.machine.project)
        terminal = Terminal(self.machine, "gemini", *arguments, **options)
        terminal.shows(ready, timeout=90)
        return terminal
