"""What the conformance suite leaves out of Gemini CLI: its other dialogs, its settings file and its screen."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jarvis.core.jsontext import JsonText
from jarvis.harness.gemini import screen
from jarvis.harness.keystrokes import dialog_in, last_box
from jarvis.harness.model import Request
from tests.rig.gemini import Gemini, call, say, together
from tests.rig.terminal import Terminal
from tests.rig.waiting import until

COMMENTED = """\ufeff// mine
{
  /* the "look" */
  "ui": {"theme": "https://example.com//dark"}, // not a comment inside
  "hooks": { // none yet
  }
}
""".replace("\n", "\r\n")


def ask(*labels, **more):
    options = [{"label": label, "description": label.lower()} for label in labels]
    question = {"question": "Which colour?", "header": "Colour", "type": "choice", "options": options}
    return call("ask_user", questions=[question | more])


@pytest.mark.system
def test_edits_questions_and_long_commands_are_answered_in_tmux(machine):
    agent = Gemini(machine)
    (machine.project / "a.txt").write_text("one\ntwo\n")
    (machine.project / "inner").mkdir()
    long = "cat > long.txt <<'END'\n" + "".join(f"{number}. line {'word ' * 40}\n" for number in range(1, 80)) + "END"
    agent.model.script(
        "WORK",
        call("replace", file_path="a.txt", old_string="two", new_string="three", instruction="Count on"),
        ask("Red", "Blue"),
        ask("Red", "Green"),
        call("run_shell_command", command=long, dir_path="inner"),
        agent.shell("touch one"),
        agent.shell("touch two"),
        ask("Red", "Blue", multiSelect=True),
        say("Done."),
    )
    machine.watch()
    terminal = agent.open()
    terminal.submit("WORK")

    edit = machine.item(format="diff")
    assert edit["detail"].endswith("a.txt\n@@ -1,2 +1,2 @@\n one\n-two\n+three")
    machine.jarvis("approve", edit["id"])
    first = machine.item(kind="question")
    machine.jarvis("answer", first["id"], "Blue")
    until(lambda: [item["id"] != first["id"] for item in machine.inbox()] == [True], machine.inbox)
    machine.jarvis("answer", machine.item(kind="question")["id"], "Teal, 2 shades darker")
    machine.jarvis("approve", machine.item(detail=long, cwd=str(machine.project / "inner"))["id"])
    machine.jarvis("approve", machine.item(summary="touch one")["id"], "--session")
    machine.item(kind="question", choices=[])
    assert (machine.project / "a.txt").read_text() == "one\nthree\n"
    assert (machine.project / "inner" / "long.txt").exists()
    assert (machine.project / "two").exists()
    assert "Blue" in str(agent.model.results()[1])
    assert "Teal, 2 shades darker" in str(agent.model.results()[2])


@pytest.mark.system
def test_no_key_is_typed_while_the_pane_is_in_copy_mode(machine):
    agent = Gemini(machine)
    agent.model.script("WORK", agent.shell("touch real"), say("Done."))
    machine.watch()
    terminal = agent.open()
    terminal.submit("WORK")
    real = machine.item(summary="touch real")
    terminal.shows(agent.dialog)
    terminal.tmux("copy-mode", "-t", terminal.pane)
    assert "copy mode" in machine.refused("approve", real["id"])
    terminal.keys("q")
    assert not (machine.project / "real").exists()
    machine.jarvis("approve", real["id"])
    machine.item(kind="result", summary="Done.")


@pytest.mark.system
def test_calls_that_ask_side_by_side_and_replies_that_gemini_rewrites(machine):
    agent = Gemini(machine)
    (machine.project / "inner").mkdir()
    (machine.project / "notes.txt").write_text("hello\n")
    twins = [call("run_shell_command", command="touch made", dir_path=folder) for folder in (".", "inner")]
    fetch = call("web_fetch", prompt=f"Read {agent.model.url}/page")
    ruled = together(*(agent.shell(f"mkdir {name}") for name in "abc"))
    agent.model.script("WORK", ruled, together(*twins), together(fetch, agent.shell("touch other")))
    machine.watch()
    machine.jarvis("rules", "allow", "mkdir *", "--yes")
    terminal = agent.open()
    terminal.submit("WORK")
    terminal.shows("1 of 2", timeout=90)
    until(lambda: [item["choices"] for item in machine.inbox()] == [[], []], machine.inbox)
    terminal.press_until("1", lambda: "1 of 2" not in terminal.screen())
    terminal.press_until("3", (machine.project / "made").exists)

    assert machine.item(summary="touch other")["choices"]
    item = machine.item(tool="web_fetch")
    assert "/page" in item["summary"]
    assert len(machine.inbox()) == 2
    terminal.shows("Do you want to proceed")
    assert "asks about this first" in machine.refused("approve", machine.item(summary="touch other")["id"])
    machine.jarvis("interrupt", item["session"])

    for text in ("Read @notes.txt first", "Write to me@example.com"):
        agent.model.script(text[:5], say(f"Got {text[:5]}"))
        machine.reply(item["session"], text)
        machine.item(kind="result", summary=f"Got {text[:5]}".strip())
        machine.session(item["session"], status="done", queued=[])


def test_settings_with_comments_are_set_up_and_restored(machine):
    settings = machine.home / ".gemini" / "settings.json"
    settings.parent.mkdir()
    settings.write_bytes(COMMENTED.encode())
    machine.jarvis("setup", "--yes")
    text = settings.read_bytes().decode()
    assert all(comment in text for comment in ("// mine", '/* the "look" */', "// not a comment inside", "// none yet"))
    assert JsonText(text, comments=True).get("hooks", "AfterAgent", 0, "hooks", 0, "name") == "jarvis"
    machine.jarvis("teardown", "--yes")
    assert settings.read_bytes() == COMMENTED.encode()

    machine.jarvis("setup", "--yes")
    settings.write_bytes(settings.read_bytes().replace(b'"AfterAgent"', b'/* later */ "AfterAgent"'))
    machine.jarvis("teardown", "--yes")
    text = settings.read_bytes().decode()
    assert "/* later */" in text
    assert JsonText(text, comments=True).get() == {"ui": {"theme": "https://example.com//dark"}, "hooks": {}}


def test_doctor_says_when_its_hooks_are_turned_off(machine):
    settings = machine.home / ".gemini" / "settings.json"
    settings.parent.mkdir()
    settings.write_text(json.dumps({"hooksConfig": {"disabled": ["jarvis"]}}))
    machine.jarvis("setup", "--yes")
    assert "/hooks enable jarvis" in machine.jarvis("doctor", check=False).stdout


def shown(*command_lines):
    inside = ["? Shell", "╭──╮", *(f"│ {line} │" for line in command_lines), "╰──╯", "Allow execution of [Shell]?"]
    inside += ["● 1. Allow once", "  2. No, suggest changes (esc)"]
    return dialog_in(last_box(["╭──╮", *(f"│ {line} │" for line in inside), "╰──╯", ""]))


def asking(command):
    return Request(key="k", kind="permission", summary=command, detail=command, memo="exec")


@pytest.mark.parametrize(
    ("lines", "command", "fits"),
    [
        (["rm -rf /tmp/a"], "rm  -rf /tmp/a\n", True),
        (["rm -rf /tm", "p/a"], "rm -rf /tmp/a", True),
        (["rm -rf / tmp/a"], "rm -rf /tmp/a", False),
        (["git status; rm -rf ."], "git status", False),
        (["git status"], "git status; rm -rf .", False),
        (["1. Allow once", "... last 9 lines hidden (Ctrl+O to show) ..."], "1. Allow once\nmore", True),
        (["... first 9 lines hidden (Ctrl+O to show) ...", "end"], "start\nend", True),
        (["... first 9 lines hidden (Ctrl+O to show) ..."], "anything", False),
    ],
)
def test_a_dialog_fits_only_its_own_command(lines, command, fits):
    dialog = shown(*lines)
    assert dialog.options == {"Allow once": "1", "No, suggest changes (esc)": "2"}
    assert screen.is_about(dialog, asking(command)) == fits


def test_a_dialog_that_the_model_drew_is_none():
    drawn = ["╭──╮", "│ ● 1. Allow once │", "╰──╯"]
    assert dialog_in(last_box(drawn))
    assert not dialog_in(last_box([*drawn, " >   Type your message or @path/to/file"]))


@given(st.text("ab ;\n", min_size=1).filter(str.strip), st.integers(1, 20))
def test_a_command_fits_its_dialog_however_it_wraps(command, width):
    lines = [line[start : start + width] for line in command.splitlines() for start in range(0, len(line), width)]
    assert screen.is_about(shown(*lines), asking(command))
    assert not screen.is_about(shown(*lines), asking(f"{command}x"))


@pytest.mark.system
def test_the_question_about_trust_reaches_the_inbox(machine):
    agent = Gemini(machine)
    terminal = Terminal(machine, "bash")
    machine.env["TMUX"] = f"{terminal.socket},0,0"
    machine.watch()
    machine.jarvis("start", "--harness", "gemini", "--prompt", "WORK", "--detach")
    item = machine.item(kind="question", timeout=90)
    assert "Do you trust the files in this folder?" in item["summary"]
    machine.jarvis("answer", item["id"], "Trust parent folder (home)")
    machine.item(kind="result", title="WORK", timeout=90)
    assert "TRUST_PARENT" in (agent.home / "trustedFolders.json").read_text()
