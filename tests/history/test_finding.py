"""What a search finds, and how it is shown."""

import unicodedata

from hypothesis import given, settings
from hypothesis import strategies as st

from jarvis.core.errors import InvalidError
from jarvis.core.home import Home
from jarvis.history.index import open_index
from jarvis.history.search import Search, search
from jarvis.history.text import fold
from tests.rig.conversations import claude_session, printed, said, used
from tests.rig.terminal import Terminal
from tests.rig.transcripts import NOON, codex_row, codex_start, write_codex

TEXTS = {
    "russian": "Почини ЁЛКУ и мой сервер",
    "chinese": "请修复数据库连接的问题",
    "japanese": "ﾃﾞｰﾀを保存するAPIです",
    "korean": unicodedata.normalize("NFD", "데이터베이스를 고쳐줘"),
    "thai": "ช่วยแก้ไขฐานข้อมูลให้หน่อย",
    "hindi": "डेटाबेस ठीक करो",
    "french": unicodedata.normalize("NFD", "Le Café n’est pas à la Straße"),
    "emoji": "shipped🚀today ❤️",
    "code": "call foo_bar.baz() in src/app/main.py with --dry-run if a != b, in C++",
    "prose": "foo bar baz and the cat, NOT near main py",
}
MATCHES = {
    "елку": {"russian": "ЁЛКУ"},
    "ПОЧИН": {"russian": "Почин"},
    "мои": {},
    "数据库": {"chinese": "数据库"},
    "连接": {"chinese": "连接"},
    "库": {"chinese": "库"},
    "库数": {},
    "データ": {"japanese": "ﾃﾞｰﾀ"},
    "api": {"japanese": "API"},
    "베이스": {"korean": unicodedata.normalize("NFD", "베이스")},
    "ข้อมูล": {"thai": "ข้อมูล"},
    "ठीक": {"hindi": "ठीक"},
    "café": {"french": "Cafe\u0301"},
    "strasse": {"french": "Straße"},
    "n'est": {"french": "n’est"},
    "🚀": {"emoji": "🚀"},
    "❤": {"emoji": "❤️"},
    "foo_bar.baz()": {"code": "foo_bar.baz()"},
    "app/main.py": {"code": "app/main.py"},
    "--dry-run": {"code": "--dry-run"},
    "!=": {"code": "!="},
    "c++": {"code": "C++"},
    "NOT": {"prose": "NOT"},
    "foo OR rocket": {},
    "cat*": {},
    '"cat not"': {"prose": "cat, NOT"},
    '"not cat"': {},
    '"the ca"': {},
}


def test_any_script_is_found_and_the_match_is_marked(machine, write):
    for name, text in TEXTS.items():
        write(name, text)
    for query, expected in MATCHES.items():
        hits = machine.json("search", query)
        assert {hit["session"]: hit["excerpt"][slice(*hit["matches"][0])] for hit in hits} == expected, query


def test_no_text_is_syntax_and_a_message_is_found_by_its_own_words(tmp_path, monkeypatch):
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))
    letters = st.characters(exclude_categories=("Cs", "Cn", "Cc")) | st.sampled_from("\"'*^:()-+{} aё库\u0301")
    with open_index(Home(tmp_path / "state")) as index:

        @settings(max_examples=200)
        @given(st.text(letters, min_size=1, max_size=12))
        def check(text):
            path = claude_session(tmp_path, "one", f"before {text} after")
            index.refresh()
            path.unlink()
            try:
                (hit,) = search(index.database, Search(text))
            except InvalidError:
                assert not fold(text).strip(' "')
            else:
                assert hit["matches"]

        check()


def test_what_was_said_run_and_edited_is_searched_and_output_on_request(machine, write, found):
    rows = (used("Bash", command="make alpha"), printed("bravo"), used("Edit", file_path="/x/charlie.py"))
    write("one", *rows, used("ExitPlanMode", plan="delta"), "<system-reminder>echo</system-reminder>")
    assert [bool(found(word)) for word in ("alpha", "bravo", "charlie", "delta", "echo")] == [1, 0, 1, 1, 0]
    machine.state.settings.write_text('{"search_tool_output": true}')
    assert found("bravo", "--role", "result") == found("alpha", "--every") == ["one"]
    machine.state.settings.unlink()
    assert found("bravo") == []


def test_filters(machine, write, found):
    write("old", said("needle", at="2025-01-05T12:00:00Z"), said("needle too", "assistant", at="2025-01-06T12:00:00Z"))
    write_codex(
        machine.home, "new", *codex_start("new"), codex_row("event_msg", NOON, type="user_message", message="needle")
    )
    assert (
        machine.json("search", "needle")[0].items()
        >= {"harness": "codex", "project": "cli", "excerpt": "needle"}.items()
    )
    assert found("needle") == ["new", "old"]
    assert found("needle", "--every") == ["new", "old", "old"]
    assert found("needle", "--session", "ol") == ["old", "old"]
    for only_new in (("--limit", "1"), ("--harness", "codex"), ("--project", "CLI"), ("--since", "2025-01-07")):
        assert found("needle", *only_new) == ["new"]
    for only_old in (("--role", "assistant"), ("--project", "/home/dev/api"), ("--until", "2025-01-05")):
        assert found("needle", *only_old) == ["old"]


def test_bad_input_is_named(machine):
    assert machine.json("search", "nothing yet") == []
    assert "Give some text" in machine.refused("search", " ")
    assert "limit is 1,000" in machine.refused("search", "x" * 1001)
    assert "not valid UTF-8" in machine.refused("search", b"\xff")
    assert "not a date" in machine.refused("search", "x", "--since", "soon")
    assert "No past session" in machine.refused("search", "x", "--session", "none")


def test_an_excerpt_is_short_highlighted_and_cannot_drive_the_terminal(machine, write):
    write("one", "filler " * 500 + "\x1b]0;title\x07 the needle\nis here " + "filler " * 500)
    shown = machine.jarvis("search", "needle").stdout
    assert "\\x1b]0;title\\x07 the needle is here" in shown
    assert len(shown) < 300
    terminal = Terminal(machine, "sh", "-c", "jarvis search needle; exec cat")
    terminal.shows("needle")
    assert "\x1b[33mneedle" in terminal.tmux("capture-pane", "-pe", "-t", terminal.pane)
