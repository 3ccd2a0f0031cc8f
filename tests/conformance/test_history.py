"""Usage, search, export, review and handoff."""

import pytest

from tests.conformance import steps
from tests.rig.terminal import Terminal
from tests.rig.waiting import until


def assert_used(machine, agent, responses):
    expected = {"requests": responses} | {name: count * responses for name, count in agent.tokens.items()}

    def counted():
        total = machine.json("usage")["total"]
        return {name: total[name] for name in expected}

    until(lambda: counted() == expected, lambda: f"{expected}, not {counted()}")


@pytest.mark.needs("transcripts")
def test_history_is_exact_through_a_resume_and_a_fork(machine, agent):
    machine.watch()
    terminal = agent.open()
    steps.start_command(agent, terminal, "marmalade", "touch made")
    steps.accept(machine, agent, terminal, "made")
    name = machine.item(kind="result", summary="Answer to marmalade")["session"]
    assert_used(machine, agent, 2)
    assert {(hit["session"], hit["harness"]) for hit in machine.json("search", "marmalade")} == {(name, agent.name)}
    exported = machine.jarvis("export", name, "--tools").stdout
    assert exported.count("Answer to marmalade") == 1
    assert "touch made" in exported
    assert "Answer to marmalade" in [message["text"] for message in machine.json("conversation", name)]
    assert "marmalade" in machine.jarvis("handoff", name, "--print").stdout

    steps.kill(machine, terminal)
    machine.session(name, status="ended")
    terminal = Terminal(machine, "jarvis", "resume", name)
    terminal.shows("Answer to marmalade", timeout=90)
    steps.settle(terminal)
    assert steps.finish_turn(machine, agent, terminal, "resumed")["id"] == name
    assert_used(machine, agent, 3)

    steps.kill(machine, terminal)
    machine.session(name, status="ended")
    terminal = agent.fork(name)
    if terminal:
        terminal.shows("Answer to resumed")
        fork = steps.finish_turn(machine, agent, terminal, "forked")["id"]
        assert [session["id"] for session in steps.live_sessions(machine)] == [fork]
        assert_used(machine, agent, 4)
        by_session = {row["key"]: row["requests"] for row in machine.json("usage", "--by", "session")["rows"]}
        assert by_session == {name: 3, fork: 1}


def test_a_turns_changes_can_be_reviewed(machine, agent):
    identity = ("-c", "user.name=Test", "-c", "user.email=test@example.com")
    machine.run("git", *identity, "commit", "--allow-empty", "-m", "Start")
    machine.watch()
    terminal = agent.open()
    name = steps.finish_turn(machine, agent, terminal, "first-turn")["id"]
    steps.start_command(agent, terminal, "editing", "sleep 1; echo changed > notes.txt")
    steps.accept(machine, agent, terminal, "notes.txt")
    machine.item(kind="result", summary="Answer to editing")
    until(lambda: "+changed" in machine.jarvis("diff", name, "--last-turn", check=False).stdout, "the turn's diff")


@pytest.mark.needs("transcripts")
def test_it_takes_over_with_the_whole_brief(machine, agent):
    notes = machine.project / "notes.txt"
    notes.write_text("first\n")
    machine.run("git", "add", ".")
    machine.run("git", "-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "-m", "Start")
    machine.watch()
    terminal = agent.open()
    name = steps.finish_turn(machine, agent, terminal, "marmalade")["id"]
    steps.kill(machine, terminal)
    notes.write_text("".join(f"@decorator costs `$PRICE` {number}\n" for number in range(500)))
    brief = machine.jarvis("handoff", name, "--print").stdout.strip()
    assert "+@decorator costs `$PRICE` 99\n" in brief
    Terminal(machine, "jarvis", "handoff", name, "--to", agent.name)
    texts = agent.model.user_texts
    until(lambda: any(brief in text for text in texts()), lambda: f"the brief in {texts()[-1][:2000]!r}", 60)
