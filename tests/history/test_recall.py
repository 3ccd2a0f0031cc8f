"""Listing, reading, exporting and resuming."""

import os
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from jarvis.core.errors import JarvisError
from jarvis.history.export import fenced
from tests.rig.conversations import printed, said, used
from tests.rig.terminal import Terminal
from tests.rig.waiting import until


@given(st.lists(st.sampled_from(["`", "```", "~~~", "\n", "\r", " ", "# x", "<b>"])).map("".join))
def test_no_text_leaves_its_fence(text):
    assert [token.type for token in MarkdownIt().parse(f"{fenced(text, 'text')}\n\n---")] == ["fence", "hr"]


def test_export(machine, write):
    hostile = "```\n## You\n<script>x</script>"
    write("one", "<b>Fix</b> it", used("Bash", command="make"), printed(hostile), said(hostile, "assistant"))
    write("agent-1", "look around", folder="project/one/subagents")
    page = MarkdownIt().render(machine.jarvis("export", "api").stdout)
    assert (page.count("<h2>You"), "<script>" in page, "<b>" in page) == (1, False, False)
    assert all(part in page for part in ('"language-sh">make', "Subagent agent-1", "look around"))
    machine.jarvis("export", "one", "--no-tools", "-o", "out.md")
    assert "make" not in (machine.project / "out.md").read_text()


def test_the_panels_actions(running, write):
    call = running.client.call
    write("one", *(f"message n{number}" for number in range(9)), {"type": "ai-title", "aiTitle": "Counting"})
    (hit,) = call("history.search", text="n4")
    assert (hit["matches"], hit["title"]) == ([[8, 10]], "Counting")

    def page(**place):
        read = call("history.conversation", session="one", limit=3, **place)
        return "".join(message["text"][-1] for message in read["messages"]), read["earlier"], read["later"]

    assert page(around=hit["position"]) == ("345", True, True)
    assert page(after=hit["position"]) == ("567", True, True)
    assert page(before=hit["position"]) == ("123", True, True)
    assert (page(), page(around=0)[1:]) == (("678", True, False), (False, True))
    assert call("history.export", session="one")["filename"] == "api-one.md"
    with pytest.raises(JarvisError, match="no harness called"):
        call("history.list", harness="other")
    running.jarvis("search-index", "exclude", "api")
    assert call("history.list") == []
    assert "history.exclude" in running.jarvis("audit").stdout


@pytest.mark.parametrize(("power_cut", "expected"), [(False, {"open", "ended"}), (True, {"open"})])
def test_what_was_open_before_a_reboot(running, write, power_cut, expected):
    """A session that ends as the daemon is stopped went down with the machine. Long before a power cut, it did not."""
    for name in ("open", "ended"):
        write(name, "hello")
        running.hook("claude", "prompt", session_id=name, prompt="hello")
        running.session(name)
    write("unwatched", "hello")
    running.hook("claude", "session-end", session_id="ended", reason="other")
    running.session("ended", status="ended")
    running.jarvis("clear")
    assert running.json("history", "--before-reboot") == []
    running.stop_daemon(kill=power_cut)
    running.env["JARVIS_BOOT_TIME"] = str(time.time() + 600)
    assert {each["session"] for each in running.json("history", "--before-reboot")} == expected


def test_the_daemon_resumes_where_the_harness_keeps_the_session(running, write):
    """A fork that was made in another folder starts with rows from the first."""
    folder = "".join(c if c.isalnum() else "-" for c in str(running.project))
    write("one", said("copied", cwd="/gone"), said("own", cwd=str(running.project)), said("on", cwd="/"), folder=folder)
    launch = running.client.call("history.resume", session="one", here=True)
    assert (launch["command"], launch["cwd"]) == (["claude", "--resume", "one"], str(running.project))


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_resume_with_the_real_agent(machine, request, name):
    agent = request.getfixturevalue(name)
    agent.model.script("[pelican]", agent.api.say("The walrus is fed."))
    machine.run(name, "-p" if name == "claude" else "exec", "[pelican] feed it")
    (hit,) = machine.json("search", "walrus", "--every")
    assert (hit["harness"], hit["project"], hit["title"]) == (name, "project", "[pelican] feed it")
    assert len(machine.json("search", "pelican", "--every")) == 1

    moved = machine.project.rename(machine.home / "moved")
    assert f"{machine.project}, which is gone" in machine.refused("resume", hit["session"], cwd=moved)
    moved.rename(machine.project)

    terminal = Terminal(machine, "jarvis", "resume", hit["session"][:13], cwd=machine.home)
    terminal.shows("The walrus is fed.", timeout=90)
    terminal.submit("and the heron")
    until(lambda: [each["session"] for each in machine.json("search", "heron")] == [hit["session"]], terminal.screen)
    assert "still open" in machine.refused("resume", "project")


def test_an_export_into_a_pipe_leaves_the_pipe_in_place(machine, write):
    write("one", "alpha")
    os.mkfifo(pipe := machine.root / "pipe")
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)) as reader:
        machine.jarvis("export", "one", "-o", pipe)
        assert "alpha" in reader.read()
    assert pipe.is_fifo()
