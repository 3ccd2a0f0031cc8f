"""What is said, and what is made of what was heard."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jarvis.harness.model import Session, Task
from jarvis.sessions.events import InboxItem
from jarvis.sessions.state import State
from jarvis.voice.alert_queue import AlertQueue
from jarvis.voice.audio.field import one_line
from jarvis.voice.lines import Facts, line
from jarvis.voice.speakable import sentences
from jarvis.voice.transcript import (
    is_call,
    tidied,
    with_vocabulary,
    without_call,
    without_halt,
    without_hesitations,
    without_inventions,
)


@pytest.mark.parametrize(
    ("facts", "russian", "said"),
    [
        (Facts("permission", "api", "WebFetch"), False, "api needs permission for Web Fetch."),
        (Facts("result", "api", files=1), False, "api is done, one file changed."),
        (Facts("limit", "api", lifts_in=7200), False, "api hit the limit, which lifts in two hours."),
        (Facts("question", "3f9a1c2e7b"), False, "A session has a question."),
        (Facts("result", "api", files=21), True, "api: готово, двадцать один файл изменён."),
        (Facts("result", "api", files=3), True, "api: готово, три файла изменено."),
        (Facts("result", "api", files=12), True, "api: готово, двенадцать файлов изменено."),
        (Facts("result", "api", tasks_done=2, tasks=21), True, "api: две из двадцати одной задачи."),
        (
            Facts("limit", "api", lifts_in=5 * 3600 + 60),
            True,
            "api: лимит исчерпан, сброс через пять часов одну минуту.",
        ),
    ],
)
def test_lines_are_built_from_facts(facts, russian, said):
    assert line([facts], "ru" if russian else "en") == said


def test_waiting_comes_first_piles_are_merged_and_stale_lines_are_dropped():
    kinds = dict.fromkeys(("a", "b", "c", "d", "e", "old"), "result") | {"api": "question", "web": "failure"}
    inbox = [
        InboxItem(
            id=name, session=name, kind=kind, summary="rm -rf", harness="h", project=name, opened_at=0, choices=()
        )
        for name, kind in kinds.items()
    ]
    alert_queue = AlertQueue()
    alert_queue.add_items(["old"], now=0)
    alert_queue.add_news("A budget is used up.", now=1000)
    alert_queue.add_items([*"abcde", "api", "web", "answered"], now=1000)
    said = []
    while alert_queue:
        said.append(alert_queue.take(inbox, {}, 1001, language="en").text)
    assert said == [
        "api has a question.",
        "web stopped with an error.",
        "a, b, c and two more are done.",
        "A budget is used up.",
    ]

    session = Session(id="a", harness="h", since=0, started_at=0, turn_started_at=50)
    state = State(session, edits=(("earlier.py", 10), ("one.py", 60), ("two.py", 70)))
    alert_queue.add_items(["a"], now=0)
    assert alert_queue.take(inbox, {"a": state}, 1, language="en").text == "a is done, two files changed."
    session.tasks = (Task("1", "Plan", "completed"), Task("2", "Docs"), Task("3", "Add docker-compose", "in_progress"))
    alert_queue.add_items(["a"], now=0)
    assert (
        alert_queue.take(inbox, {"a": state}, 1, language="en").text
        == "a: one of three tasks, next is Add docker-compose."
    )


def test_code_addresses_tables_hashes_and_secrets_are_never_said():
    answer = (
        "## Fixed **it** in 3f9a1c2e.\nSee [the notes](https://a.example/b), or https://a.example/c.\n"
        "```py\nprint('x')\n```\n| a | b |\n|---|---|\n- Run `make` and `x = f(y)` in /srv/app/src.\n"
        "It costs $1.50, with sk-ant-api03-abcdefghijklmnopqrstuvwx.\n```\nunclosed"
    )
    assert sentences(answer) == ["Fixed it in.", "See the notes, or.", "Run make and in.", "It costs $1.50, with"]


@given(st.text())
def test_any_text_can_be_said_and_typed_safely(text):
    assert all(0 < len(sentence) <= 301 and "\n" not in sentence for sentence in sentences(text))
    assert one_line(text).isprintable()
    assert with_vocabulary(text, ["=", "api"]) == text


def test_inventions_go_and_real_words_stay():
    invented = ("(water running)", "[BLANK_AUDIO]", "Thanks for watching!", "Субтитры сделал Кто-то", "...")
    assert not any(map(without_inventions, invented))
    for real in ("Thank you.", "Thanks for watching the logs.", "Set it to 10000000 (in bytes).", "Субтитры сломались"):
        assert without_inventions(real) == real
    assert without_inventions("Go. " * 200) == "Go."


def test_vocabulary_mends_spelling_and_leaves_other_words():
    vocabulary = ["pixela", "docker-compose", "cube cuddle=kubectl", "test"]
    assert with_vocabulary("Скажи Пиксела: тест docker compose.", vocabulary) == "Скажи pixela: тест docker-compose."
    assert with_vocabulary("Run cube cuddle on Pixela, a pixel.", vocabulary) == "Run kubectl on Pixela, a pixel."


def test_a_call_is_no_part_of_the_command_even_when_it_is_misheard():
    assert without_call("So. Hey, Jarvis! Approve it?") == "Approve it?"
    assert without_call("Эй, Джарвис, кто ждёт?") == "кто ждёт?"
    assert without_call("Page Jarvis. Who needs me?") == "Who needs me?"
    for whole in ("Who needs me?", "Tell api that Jarvis is down.", "Hey Travis."):
        assert without_call(whole) == whole


def test_a_mention_is_no_call():
    assert not any(map(is_call, ("I told Jarvis to go.", "Hey Travis.", "They Jarvis")))


def test_the_stop_before_a_command_is_dropped_but_no_other():
    assert without_halt("Stop, wait. Tell api to stop, please") == "Tell api to stop, please"
    assert without_halt("stop tell api to go") == "tell api to go"
    for whole in ("Stop.", "Wait, yes.", "Stop the build in api"):
        assert without_halt(whole) == whole


def test_tidying_takes_out_fillers_and_stutters():
    assert tidied("um, run the the tests, uh, in .venv on 8 8 cores") == "Run the tests in .venv on 8 8 cores."
    assert tidied("э-э, это это мм работает") == "Это мм работает."


@pytest.mark.parametrize(
    "unspoken",
    ["example.org/a?b=c", "localhost:3000", "\n    rm -rf x\n", "\na | b\n", "<code>x = 1</code>", "C:\\Users\\a"],
)
def test_addresses_and_code_in_other_spellings_are_not_spoken(unspoken):
    assert " ".join(sentences(f"See {unspoken} now")) == "See now"


def test_only_a_greeting_with_the_name_wakes_it():
    heard = ("Right. Hey, Jarvis, next", "Эй, Джарвис", " Jarvis can then type into", "A Jarvis.", "They, Jarvis")
    assert list(map(is_call, heard)) == [True, True, False, False, False]


@pytest.mark.parametrize(
    ("heard", "sent"),
    [
        ("Um, run the the tests, uh, in .venv", "Run the tests in .venv"),
        ("Uh. I, I think it is done. Um. Ship it.", "I think it is done. Ship it."),
        ("Э-э, запусти в в папке тесты", "Запусти в папке тесты"),
        ("It had had one one two errors, no no no", None),
        ("Rename um.py to UM and say uh-oh to the the-end", None),
        ("Wir treffen uns um fünf Uhr.", None),
        ("git status", None),
    ],
)
def test_a_dictation_loses_its_hesitations_and_nothing_that_means_something(heard, sent):
    assert without_hesitations(heard) == (sent or heard)


def test_a_closing_question_is_spoken_before_other_results_and_without_its_marks():
    def result(name, detail, *, asks):
        fields = {"kind": "result", "summary": "", "harness": "h", "opened_at": 0, "choices": ()}
        return InboxItem(id=name, session=name, project=name, detail=detail, asks=asks, **fields)

    inbox = [result("web", "Done.", asks=False), result("api", "It **works**.\n\nShall I `commit` it?", asks=True)]
    alert_queue = AlertQueue()
    alert_queue.add_items(["web", "api"], now=0)
    assert alert_queue.take(inbox, {}, 1, language="en").text == "api has a question: Shall I commit it?"
