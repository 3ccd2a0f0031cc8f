"""The router with no model: the grammar, the set phrases and the guard."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jarvis.assistant.router import mood, numbers
from jarvis.assistant.router.intent import GUARDED, Intent
from jarvis.assistant.router.names import mentioned
from jarvis.assistant.router.router import Router
from jarvis.assistant.router.words import sentence_of

NAMES = ("pixela", "recru", "ticketing", "billing-api")
TUNING = [json.loads(line) for line in Path(__file__).with_name("intents-tuning.jsonl").read_text().splitlines()]


@pytest.fixture(scope="module")
def route():
    router = Router(None, patient=True)
    return lambda text: router.route(text, NAMES)


def test_the_command_needs_no_daemon_or_model_and_answers_every_line(machine):
    lines = "\ufeffHey Jarvis, make it PURPLE!\r\n\nскажи пикселе: запусти тесты\nwhat did recruit do\n" + "a " * 9000
    done = machine.jarvis("intent", "--session", "pixela", "recru", stdin=lines)
    assert list(map(json.loads, done.stdout.splitlines())) == [
        {"intent": "screen.recolour", "slots": {"colour": "purple"}},
        {"intent": "ask", "slots": {}},
        {"intent": "session.reply", "slots": {"session": "pixela", "text": "запусти тесты"}},
        {"intent": "session.summary", "slots": {"session": "recru"}},
        {"intent": "ask", "slots": {}},
    ]
    assert not machine.state.root.exists()


def test_a_damaged_model_is_reported_and_the_grammar_carries_on(tmp_path):
    router = Router(str(tmp_path), patient=True)
    assert "cannot be used" in router.take_warning()
    assert router.route("deny recru", NAMES) == Intent("session.deny", {"session": "recru"})


def test_the_grammar_alone_never_acts_wrongly(route):
    wrong = [row for row in TUNING if route(row["text"]).intent not in ("ask", row["intent"])]
    assert not wrong


@pytest.mark.parametrize(
    ("said", "text"),
    [
        ("Tell Pixela to run `make test`.", "run `make test`."),
        ("tell pixel a: --force is fine, isn't it?", "--force is fine, isn't it?"),
        ("Could you ask pixela to approve recru's PR?", "approve recru's PR"),
        ('reply to pixela "Use Opus, please"', "Use Opus, please"),
        ("tell pixela to stop now", "stop now"),
        ("tell pixela to tell pixela to", "tell pixela to"),
    ],
)
def test_a_reply_keeps_the_users_own_words(route, said, text):
    assert route(said) == Intent("session.reply", {"session": "pixela", "text": text})


@given(
    st.sampled_from(["don't", "should I", "why did you", "I might", "what if I", "never", "did I", "не", "зачем"]),
    st.sampled_from([row["text"] for row in TUNING if row["intent"] in GUARDED]),
)
def test_a_command_that_is_negated_or_only_mentioned_is_not_one(route, opening, command):
    assert route(f"{opening} {command}").intent not in GUARDED


@given(st.lists(st.sampled_from(["tell", "to", "pixela", "zname", "zmodel", "opus", "?", "'s", "²", "İ"]) | st.text()))
def test_any_text_has_an_intent_and_a_reply_is_part_of_it(route, words):
    found = route(text := " ".join(words))
    assert found.slots.get("text", "") in text


@pytest.mark.parametrize(
    "said",
    [
        "tell pixela to merge it, actually no, don't",
        "tell recru to stop... no wait, forget I said that",
        "tell pixela to deploy, that's what they suggested",
        "скажи пикселе спасибо, сказал бы я раньше",
        "tell pixela to ship it? absolutely not",
        "ask pixela, it knows better",
        "create an instance",
        "I need an agent",
        "нужен агент",
    ],
)
def test_second_thoughts_and_loose_talk_neither_reply_nor_start(route, said):
    assert route(said) == Intent()


def test_a_guess_counts_only_if_it_is_put_as_a_command():
    asked = [
        "ratchet it up",
        "blue is boring, do orange",
        "I'd like it larger",
        "a size up",
        "it's too big",
        "ужми шар",
    ]
    remarks = [
        "I'd hate it larger",
        "normal is boring",
        "apparently you can grow",
        "bigger, right?",
        "он просил крупнее",
    ]
    assert [said for said in asked + remarks if mood.is_command("screen.resize up", sentence_of(said), 1, 0)] == asked


def test_names_are_matched_by_sound_but_never_guessed():
    heard = ("pixella", "пикселу", "re crew", "биллинг апи", "billing", "тикетинге", "picture", "record")
    assert [mentioned(each, NAMES) for each in heard] == [
        *("pixela", "pixela", "recru", "billing-api", "billing-api", "ticketing", None, None)
    ]
    assert mentioned("billing", ["billing-api", "billing-web"]) is None
    assert mentioned("worker 3", ["worker-1"]) is None
    assert mentioned("app", ["api"]) is None


def test_lengths_of_time():
    spans = ("an hour and a half", "two and a half hours", "forty five minutes", "полчаса", "два часа", "a while")
    assert [numbers.minutes(span.split()) for span in spans] == [90, 150, 45, 30, 120, None]
