"""Commands that need no agent, model or microphone."""

import json
import time
from contextlib import closing
from pathlib import Path

from jarvis.core.store import open_store
from jarvis.voice.dictation_store import MIGRATIONS


def _dictated(machine, *texts):
    with closing(open_store(machine.state.root / "voice.db", MIGRATIONS)) as database:
        for text in texts:
            database.execute(
                "INSERT INTO dictations (at, text, original, seconds, model, outcome) VALUES (?, ?, ?, ?, ?, ?)",
                (time.time(), text, text, 30, "whisper", "typed"),
            )


def test_dictations_are_listed_counted_tidied_and_exported(running):
    _dictated(running, "Um, fix the login page.", "Run *all* tests.")

    assert "fix the login page" in running.jarvis("dictations").stdout
    assert running.jarvis("dictations", "stats").stdout == "Dictations: 2. Words: 8. Minutes: 1.0. Words a minute: 8.\n"
    assert running.jarvis("dictations", "tidy", "1").stdout == "Fix the login page.\n"
    assert r"Run \*all\* tests." in running.jarvis("dictations", "export").stdout
    first, _ = json.loads(running.jarvis("dictations", "export", "--format", "json").stdout)
    assert first["original"] == "Um, fix the login page."


def test_a_deleted_dictation_is_in_no_file(running):
    _dictated(running, "The password is swordfish.", "Run the tests.")
    assert "either IDs or --all" in running.jarvis("dictations", "delete", check=False).stderr

    assert running.jarvis("dictations", "delete", "1").stdout == "Deleted 1.\n"

    assert [entry["text"] for entry in running.json("dictations")] == ["Run the tests."]
    for file in running.state.root.glob("voice.db*"):
        assert b"swordfish" not in file.read_bytes()
    assert running.jarvis("dictations", "delete", "--all").stdout == "Deleted 1.\n"


def test_speech_is_muted_unmuted_and_hushed(running):
    running.jarvis("voice", "mute")
    assert "true" in running.jarvis("settings", "voice.speech.muted").stdout
    running.jarvis("voice", "unmute")
    assert "false" in running.jarvis("settings", "voice.speech.muted").stdout
    running.jarvis("voice", "hush")


def test_a_new_agent_is_made_from_the_template(machine):
    path = Path(machine.jarvis("agent", "new", "reviewer").stdout.strip())
    assert path.name == "reviewer.md"
    assert path.read_text()


def test_unpairing_telegram_says_how_to_pair(running):
    assert "Nobody is paired" in running.jarvis("telegram", "unpair").stdout
