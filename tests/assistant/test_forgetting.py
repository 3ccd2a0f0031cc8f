"""What is forgotten reaches the model no more."""

import contextlib
import json

import pytest

from jarvis.assistant.memory import MIGRATIONS
from jarvis.core.settings import Settings
from jarvis.core.store import open_store
from jarvis.harness.model import Session
from jarvis.voice.dictation_store import DictationStore
from jarvis.voice.transcript import Transcript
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


@pytest.mark.system
@pytest.mark.parametrize("with_daemon", [True, False])
def test_erasing_a_session_erases_what_the_assistant_and_dictation_kept_of_it(machine, with_daemon):
    claude = Workshop(machine).claude
    claude.model.script("[go]", say("The vault code is zq4711."))
    machine.watch()
    claude.open("[go]")
    session = machine.session(status="done")["id"]
    assert "zq4711" in ask(machine, "what did project do")["answer"]
    read = tool("mcp__jarvis__sessions_conversation", session=session)
    claude.model.script("that vault", read, say("It said zq4711."))
    assert ask(machine, "explain the business with that vault")["answer"] == "It said zq4711."
    ask(machine, "make it purple")
    dictations = DictationStore(machine.state, Settings)
    target = Session(id=session, harness="claude", since=0, started_at=0)
    sent = dictations.add(Transcript("Use zq4711.", 1, "model"), b"sound", "project", "delivered", None, session=target)
    typed = dictations.add(Transcript("Dear Ann.", 1, "model"), b"sound", None, "typed", None)

    if not with_daemon:
        machine.stop_daemon()
    machine.jarvis("search-index", "erase", "--session", session, "--yes")
    stores = ("assistant.db", "voice.db")
    assert not [path for path in files_holding(machine, "zq4711") if path.name.startswith(stores)]
    assert not dictations.recording(sent.id).exists()
    assert list(dictations.entries()) == [typed]
    if not with_daemon:
        machine.start_daemon()
    assert [each["heard"] for each in machine.client.call("assistant.history")["exchanges"]] == ["make it purple"]
