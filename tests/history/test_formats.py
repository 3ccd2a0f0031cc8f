"""The past conversations of OpenCode, pi, Copilot CLI and Gemini CLI. tests/conformance has the real programs."""

import pytest

from tests.rig.formats import Gemini, OpenCode, Tokens, each_writer
from tests.rig.terminal import Terminal
from tests.rig.waiting import until


@pytest.mark.parametrize(**each_writer)
def test_a_session_is_found_exported_resumed_and_erased(machine, found, kind):
    writer = kind(machine.home, machine.project)
    writer.start("first")
    writer.turn("first", "marmalade", Tokens())
    [hit] = machine.json("search", "make lint")
    assert (hit["session"], hit["harness"], hit["project"], hit["title"]) == (
        "first",
        kind.name,
        "project",
        "marmalade",
    )
    writer.turn("first", "quince", Tokens())
    assert found("quince") == ["first"]
    exported = machine.jarvis("export", "first").stdout
    assert [exported.count(text) for text in ("Answer to marmalade", "Answer to quince", "All clean")] == [1, 1, 2]

    program = machine.bin / kind.name
    program.write_text(f'#!/bin/sh\necho "$PWD $*" > {machine.root}/resumed\n')
    program.chmod(0o755)
    Terminal(machine, "jarvis", "resume", "first")
    resumed = until(lambda: (machine.root / "resumed").exists() and (machine.root / "resumed").read_text())
    assert resumed.startswith(f"{machine.project} --")
    assert resumed.endswith("first\n")

    machine.jarvis("search-index", "erase", "--session", "first", "--yes")
    if kind is not Gemini:  # which has no forks
        writer.fork("first", "copy")
    assert found("marmalade") == []
    assert b"marmalade" not in b"".join(path.read_bytes() for path in machine.state.root.glob("search.db*"))


def test_what_gemini_writes_again_after_a_compression_is_shown_once(machine):
    writer = Gemini(machine.home)
    writer.start("s")
    writer.turn("s", "marmalade", Tokens())
    retold = [("user", "<state_snapshot>"), ("gemini", "Got it."), ("user", "marmalade"), ("gemini", "Answer to it")]
    writer.write("s", *(writer.message(role, [{"text": text}]) for role, text in retold), {"$patch": {}})
    assert len(machine.json("search", "marmalade", "--role", "user", "--session", "s")) == 1
    writer.turn("s", "marmalade", Tokens())
    assert len(machine.json("search", "marmalade", "--role", "user", "--session", "s")) == 2


def test_a_session_deleted_from_opencodes_database_stays_searchable(machine):
    writer = OpenCode(machine.home)
    writer.start("s")
    writer.turn("s", "marmalade", Tokens())
    assert not machine.json("search", "marmalade")[0]["kept_only"]
    with writer.database() as database:
        database.execute("DELETE FROM session")
    assert machine.json("search", "marmalade")[0]["kept_only"]
    assert "has been deleted" in machine.refused("resume", "s")
