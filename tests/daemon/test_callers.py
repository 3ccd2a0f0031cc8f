"""Every action against every kind of caller, from the registry, so that a new one cannot be left open."""

import asyncio
from contextlib import closing

from jarvis.app import App
from jarvis.core.errors import ForbiddenError, InvalidError
from jarvis.core.gate import Caller, CallingRun
from jarvis.demo.watcher import WATCHERS

# All that changes anything and that a run may call. Adding to this is a decision about safety.
MAY_CHANGE = {
    "worker": {"fleet.ask", "fleet.give_up", "fleet.report_in", "fleet.request_grant", "fleet.use_grant"},
    "chief": {
        "chief.note",
        *(f"fleet.{name}" for name in ("add", "answer", "cancel", "continue", "grant", "message", "pause", "refuse")),
        *("fleet.retask", "fleet.retry"),
    },
    "assistant": {
        "camera.look",
        *(f"assistant.{name}" for name in ("build", "forget_one", "history", "propose", "remember")),
        *(f"screen.{name}" for name in ("clear", "effect", "orbit", "parts", "recolour", "reset", "resize")),
    },
}


def test_no_agent_gets_past_its_role(machine):
    machine.state.claim()
    app = App(machine.state, WATCHERS)

    async def passed(caller):
        """No action takes a list, so one that is let through fails on its input, and does nothing."""
        found = set()
        for name in app.gate.actions:
            try:
                await app.gate.run(name, [], caller)
            except InvalidError:
                found.add(name)
            except ForbiddenError:
                pass
        return found

    with closing(app.context.journal):
        reading = {name for name, action in app.gate.actions.items() if action.risk == "read"}
        assert asyncio.run(passed(Caller("user", "test"))) == app.gate.actions.keys()
        assert asyncio.run(passed(Caller("agent", "test"))) == reading
        for kind in ("agent", "todo", "build", "prompt", "worker", "judge", "chief", "assistant"):
            allowed = asyncio.run(passed(Caller("agent", "test", CallingRun("run", kind, "subject"))))
            assert allowed - reading == MAY_CHANGE.get(kind, set()), kind
        private = {name for name, action in app.gate.actions.items() if action.risk == "private"}
        assert {role for name in private for role in app.gate.actions[name].roles} == {"assistant"}
