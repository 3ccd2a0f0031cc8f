"""What is forgotten reaches the model no more."""

import contextlib
import json

from jarvis.assistant.memory import MIGRATIONS
from jarvis.core.store import open_store
from tests.assistant.test_brain import Workshop, ask, files_holding, say, tool


def test_a_forgotten_note_does_not_reach_the_model_through_later_exchanges(machine):
    model = Workshop(machine).claude.model
    machine.state.claim()
    (machine.state.root / "private").mkdir(exist_ok=True)
    with contextlib.closing(open_store(machine.state.root / "private" / "assistant.db", MIGRATIONS[:2])) as released:
        released.execute("INSERT INTO exchanges VALUES ('old', 1, NULL, 'who wrote Emma', 'Austen.', 'ask', 0)")
    machine.start_daemon()
    note = machine.client.call("assistant.remember", memory="The locker code is zq4711.")
    model.script("my locker code", say("It is zq4711."))
    model.script("spell that", say("Zed queue four seven one one."))
    ask(machine, "what was my locker code again")
    ask(machine, "could you spell that for my grandmother")

    machine.jarvis("assistant", "forget", note["id"])
    assert not files_holding(machine, "zq4711")
    model.script("earlier talks", tool("mcp__jarvis__assistant_history"), say("Little."))
    assert ask(machine, "what do you recall of our earlier talks")["answer"] == "Little."
    sent = json.dumps(model.requests[-1])
    assert ("zq4711" in sent, "Zed queue" in sent, "Austen" in sent) == (False, False, True)
    assert "Zed queue" in machine.jarvis("assistant", "history").stdout
