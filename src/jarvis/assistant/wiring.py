"""The features of this package, put together."""

from typing import Any

from jarvis.assistant.brain import Brain
from jarvis.assistant.camera import Camera
from jarvis.assistant.conversation import Conversation
from jarvis.assistant.feature import Assistant
from jarvis.assistant.memory import Memory
from jarvis.assistant.screen import Screen
from jarvis.core.feature import Context, Feature
from jarvis.core.gate import Caller, Gate
from jarvis.core.signals import Signal
from jarvis.history.traces import Erased
from jarvis.runs.launcher import Launcher
from jarvis.voice.signals import CommandSignals

_CALLER = Caller("user", "assistant")


def assistant_features(
    context: Context, launcher: Launcher, gate: Gate, erased: Signal[[Erased]], commands: CommandSignals
) -> list[Feature]:
    async def call(name: str, /, **params: Any) -> Any:
        return await gate.run(name, {key: value for key, value in params.items() if value is not None}, _CALLER)

    memory = Memory(context.home)
    screen = Screen(context)
    camera = Camera(context)
    brain = Brain(context, launcher, call, memory, gate.actions)
    conversation = Conversation(context, call, memory, camera, brain, commands)
    assistant = Assistant(conversation, memory, screen, camera)
    erased.connect(assistant.erase)
    gate.listen(brain.on_result)
    return [conversation, assistant, screen, camera]
