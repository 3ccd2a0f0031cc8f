"""The features of this package, put together."""

from typing import Any

from jarvis.assistant.camera import Camera
from jarvis.assistant.conversation import Conversation
from jarvis.assistant.feature import Assistant
from jarvis.assistant.memory import Memory
from jarvis.assistant.screen import Screen
from jarvis.core.feature import Context, Feature
from jarvis.core.gate import Caller, Gate
from jarvis.runs.launcher import Launcher

_CALLER = Caller("user", "assistant")


def assistant_features(context: Context, launcher: Launcher, gate: Gate) -> list[Feature]:
    async def call(name: str, /, **params: Any) -> Any:
        return await gate.run(name, {key: value for key, value in params.items() if value is not None}, _CALLER)

    memory, screen, camera = Memory(context), Screen(context), Camera(context)
    conversation = Conversation(context, launcher, call, memory, camera)
    conversation.brain.own_actions = gate.actions
    gate.listen(conversation.brain.on_result)
    return [conversation, Assistant(conversation, memory, screen, camera), memory, screen, camera]
