"""Carrying out an intent, whether the router found it or the brain proposes it."""

import asyncio
import functools

from jarvis.assistant import machine, reports
from jarvis.assistant.asking import Asking
from jarvis.assistant.router.intent import GUARDED, Intent
from jarvis.assistant.steering import SessionSkills, Slots, Trace
from jarvis.assistant.turn import Call, Turn


class Skills:
    def __init__(self, call: Call, asking: Asking) -> None:
        self._call = call
        self._asking = asking

    async def perform(self, turn: Turn, intent: Intent, trace: Trace | None = None) -> None:
        """Carry out an intent. With `trace` it is the brain's proposal, which waits to be confirmed."""
        name = intent.intent
        slots = intent.slots
        call = self._call
        sessions = SessionSkills(call, self._asking, slots, trace)
        if name in GUARDED:
            await getattr(sessions, name.removeprefix("session."))(turn)
        elif name == "session.summary":
            await sessions.with_session(turn, functools.partial(reports.summary, call), ended_too=True)
        elif name == "status":
            await reports.status(call, turn)
        elif name == "usage":
            await reports.usage(call, slots, turn)
        elif name == "screen.parts":
            await call(name, **{str(slots["state"]): [slots["part"]]})
            turn.tell("done", aloud=False)
        elif name.startswith("screen."):
            await call(name, **slots)
            turn.tell("done", aloud=False)
        else:
            title = turn.words(name, ", ".join(map(str, slots.values())))
            await sessions.directly(turn, title, functools.partial(self._on_machine, name, slots))

    async def _on_machine(self, name: str, slots: Slots, turn: Turn) -> None:
        is_on = slots.get("state") != "off"
        if name == "mute":
            await self._call("settings.set", key="voice.speech.muted", value=is_on)
            turn.tell("muted" if is_on else "unmuted", aloud=not is_on)
        elif name == "keep_awake" and is_on:
            await self._call("power.hold", seconds=int(slots.get("minutes", 0)) * 60 or None)
            turn.tell("awake")
        elif name == "keep_awake":
            power = await self._call("power.release")
            turn.tell("still awake" if power.awake else "may sleep")
        else:
            await asyncio.to_thread(_control_desktop, name, slots)
            turn.tell("done", aloud=False)


def _control_desktop(name: str, slots: Slots) -> None:
    if name == "media":
        machine.media(str(slots.get("action")))
    elif name == "volume":
        level = int(slots["level"]) if "level" in slots else None
        machine.volume(str(slots.get("direction")), level)
    else:
        machine.open_app(str(slots.get("app", "")))
