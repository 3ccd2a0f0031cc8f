"""A past session goes by what the user asked for."""

import contextlib
import sqlite3

from tests.rig.conversations import later, said, used
from tests.rig.transcripts import codex_row, codex_start, write_codex


def command(name, arguments=""):
    return f"<command-name>{name}</command-name>\n<command-args>{arguments}</command-args>"


def titles(machine):
    return {each["session"]: each["title"] for each in machine.json("history")}


def test_the_title_is_the_first_request(machine, write, found):
    write("cleared", command("/clear"), command("/model", "opus"), "<bash-input>git pull</bash-input>", "add tax")
    write("editor", "<ide_opened_file>The user opened cart.py.</ide_opened_file>\nfix the total")
    write("review", said(command("/clear")), said(command("/review", "12")), said("Done.", "assistant"), "thanks")
    write("path", "/srv/api/cart.py is slow")
    write("shell", "<bash-input>make</bash-input>")
    assert titles(machine) == {
        "cleared": "add tax",
        "editor": "fix the total",
        "review": "/review 12",
        "path": "/srv/api/cart.py is slow",
        "shell": "!make",
    }
    assert found("git pull") == ["cleared"]
    assert found("opened") == []


def test_a_session_with_no_conversation_is_not_listed(machine, write):
    write("real", "add tax")
    write("empty", command("/model", "opus"), command("/exit"))
    write("agent-a1", said("Warmup", sessionId="unused"), said("Ready.", "assistant", sessionId="unused"))
    assert titles(machine) == {"real": "add tax"}


def test_a_name_in_a_rollout_is_its_title(machine):
    prompt = codex_row("event_msg", later(), type="user_message", message="add tax")
    name = codex_row("event_msg", later(), type="thread_name_updated", thread_name="Taxes")
    write_codex(machine.home, "one", *codex_start("one"), prompt, name)
    assert titles(machine) == {"one": "Taxes"}


def test_a_plan_is_found_by_more_than_its_heading(write, found):
    write("one", "add tax", used("ExitPlanMode", plan="# Taxes\n\nLook up the rates."))
    assert found("rates") == ["one"]


def test_what_an_earlier_release_indexed_is_read_again_where_its_transcript_exists(machine, write, found):
    write("present", "add tax")
    deleted = write("deleted", "add fees")
    titles(machine)
    deleted.unlink()
    with contextlib.closing(sqlite3.connect(machine.state.root / "search.db")) as database, database:
        database.execute("UPDATE sessions SET title = 'misread'")
        database.execute("UPDATE messages SET text = 'tax, misread' WHERE text = 'add tax'")
        database.execute("PRAGMA user_version = 2")
    assert titles(machine) == {"present": "add tax", "deleted": "misread"}
    assert [hit["excerpt"] for hit in machine.json("search", "tax")] == ["add tax"]
    assert found("fees") == ["deleted"]
