"""The real Gemini CLI as an ACP agent, and a scripted Gemini API for it."""

import json

from tests.rig.agents import PACKAGES
from tests.rig.model_server import ModelServer, Reply

_SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
}


def say(text):
    return Reply({"text": text})


def call(name, **arguments):
    return Reply({"functionCall": {"name": name, "args": arguments}})


class GeminiApi(ModelServer):
    def results(self):
        """What its tools gave in the latest conversation, in order."""
        parts = (part for content in self.requests[-1]["contents"] for part in content["parts"])
        return [part["functionResponse"]["response"] for part in parts if "functionResponse" in part]

    def respond(self, path, request):
        self.requests.append(request | {"path": path})
        texts = [part.get("text", "") for content in request["contents"] for part in content["parts"]]
        script = self._script_for("\n".join(texts)) if request.get("tools") else None
        reply = script.pop(0) if script else say("ok")
        body = {
            "candidates": [{"content": {"role": "model", "parts": [reply.body]}, "finishReason": "STOP"}],
            "usageMetadata": {"promptTokenCount": 100, "candidatesTokenCount": 10, "totalTokenCount": 110},
        }
        return reply, [body] if "stream" in path else body


class Gemini:
    def __init__(self, machine):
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
