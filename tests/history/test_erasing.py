"""Erasing from the daemon's own stores."""

import pytest

from jarvis.core.journal import Journal
from tests.history.test_privacy import SECRET, on_disk
from tests.rig import anthropic
from tests.rig.conversations import said
from tests.rig.runs import Workshop


def take_turn(machine, session, prompt, answer):
    machine.hook("claude", "UserPromptSubmit", session_id=session, prompt=prompt)
    machine.hook("claude", "Stop", session_id=session, last_assistant_message=answer)


@pytest.mark.parametrize("daemon", ["running", "stopped"])
@pytest.mark.parametrize("what", [("--session", "one"), ("--project", "project"), ("--all",)])
def test_erased_text_leaves_the_daemon_and_stays_away_when_the_session_goes_on(machine, write, daemon, what):
    path = write("one", said(SECRET, cwd=str(machine.project)), {"type": "ai-title", "aiTitle": SECRET})
    machine.start_daemon()
    machine.hook("claude", "SessionStart", session_id="one", transcript_path=str(path))
    take_turn(machine, "one", f"keep {SECRET}", f"Kept {SECRET}.")
    machine.hook("claude", "UserPromptSubmit", session_id="other", prompt="alpha", cwd="/home/dev/api")
    machine.item(session="one", summary=f"Kept {SECRET}.")
    machine.session("other", title="alpha")
    machine.jarvis("reply", "one", SECRET, check=False)
    if daemon == "stopped":
        machine.stop_daemon()
        take_turn(machine, "one", f"again {SECRET}", "Done.")
    assert on_disk(machine)

    machine.jarvis("search-index", "erase", *what, "--yes")
    assert not on_disk(machine)

    if daemon == "running":
        machine.stop_daemon()
    machine.start_daemon()
    write("one", {"type": "ai-title", "aiTitle": SECRET})
    take_turn(machine, "one", "bravo", "Charlie.")
    machine.item(session="one", summary="Charlie.")
    assert machine.session("one")["title"] == "bravo"
    assert (machine.session("other")["title"] is None) == (what == ("--all",))
    assert not on_disk(machine)


def test_a_stream_from_before_an_erasure_starts_again_from_a_snapshot(tmp_path):
    journal = Journal(tmp_path / "jarvis.db")
    journal.report("one")
    journal.report("two")
    journal.drop_events()
    journal.close()
    journal = Journal(tmp_path / "jarvis.db")
    assert (journal.seq, journal.can_resume(1), journal.can_resume(2)) == (2, False, True)
    journal.close()


@pytest.mark.parametrize(("daemon", "by"), [("running", "--session"), ("stopped", "--session"), ("running", "--all")])
def test_erasing_takes_a_runs_prompt_result_and_log(machine, daemon, by):
    shop = Workshop(machine)
    shop.claude.model.script("KEEP", anthropic.say(f"Kept {SECRET}."))
    shop.claude.model.script("OTHER", anthropic.say("Bravo."))
    machine.start_daemon()
    run = shop.run(shop.start(f"KEEP {SECRET}"), outcome="success")
    other = shop.run(shop.start("OTHER"), outcome="success")
    if daemon == "stopped":
        machine.stop_daemon()
    assert on_disk(machine)

    what = [by] if by == "--all" else [by, run["session"]]
    machine.jarvis("search-index", "erase", *what, "--yes")
    assert not on_disk(machine)

    if daemon == "stopped":
        machine.start_daemon()
    shop.run(run["id"], name="(erased)", result="", outcome="success", cost_usd=run["cost_usd"])
    assert shop.log(run["id"]) == ""
    spared = by != "--all"
    assert ("Bravo." in shop.log(other["id"])) == spared
    assert [item["run"] for item in machine.json("inbox")] == ([other["id"]] if spared else [])


@pytest.mark.parametrize("daemon", ["running", "stopped", "down throughout"])
def test_a_project_with_no_transcript_is_erased_and_a_mistyped_one_is_refused(machine, daemon):
    if daemon == "down throughout":
        machine.start_daemon()
        machine.stop_daemon()
    else:
        machine.start_daemon()
    take_turn(machine, "one", f"keep {SECRET}", f"Kept {SECRET}.")
    if daemon != "down throughout":
        machine.item(session="one", summary=f"Kept {SECRET}.")
    if daemon == "stopped":
        machine.stop_daemon()

    assert "No session belongs" in machine.refused("search-index", "erase", "--project", "porject", "--yes")
    assert on_disk(machine)
    machine.jarvis("search-index", "erase", "--project", "project", "--yes")
    assert not on_disk(machine)
