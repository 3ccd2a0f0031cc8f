"""The alert policy on a made-up clock, and redaction."""

from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jarvis.alerts.policy import Need, after_sleep, decide
from jarvis.core.redact import redact
from jarvis.core.settings.alerts import AlertSettings

USUAL = AlertSettings()


def play(lives, settings=USUAL, times=range(200), told=()):
    """`lives` pairs each need with the time that it closes. Returns (time, place, needs), with "-" for a withdrawal."""
    log = []
    for now in times:
        needs = [need for need, closes_at in lives if need.opened_at <= now < closes_at]
        told, raised, withdrawn, _ = decide(told, needs, settings, now)
        log += [(now, "-" + t.place, *t.needs) for t in withdrawn] + [(now, t.place, *t.needs) for t in raised]
    return log


def need(name, kind, at, until=1e12, project="api"):
    return Need(name, kind, project, at), until


def test_the_desk_comes_first_and_the_phone_only_if_nobody_answers():
    assert play([need("a", "permission", 5, until=15)]) == [(5, "desk", "a"), (15, "-desk", "a")]
    assert play([need("a", "permission", 5)]) == [(5, "desk", "a"), (65, "phone", "a")]


def test_results_are_batched_and_give_way_to_a_request():
    results = [need("a", "result", 1), need("b", "result", 3), need("read", "result", 2, until=4)]
    assert play(results) == [(6, "desk", "a", "b")]
    assert play([*results, need("ask", "question", 4, until=30)])[:2] == [(4, "desk", "ask"), (9, "desk", "a", "b")]


def test_quiet_hours_over_midnight_end_in_one_digest():
    def at(day, hour):
        return datetime(2026, 6, day, hour).timestamp()

    night = [need("a", "result", at(1, 23)), need("b", "plan", at(2, 2)), need("c", "plan", at(2, 3), until=at(2, 4))]
    times = [at(1, 23), *(at(2, hour) for hour in range(8))]
    assert play(night, AlertSettings(quiet_from="22:00", quiet_until="7:00"), times) == [(at(2, 7), "desk", "b", "a")]


def test_a_muted_project_is_silent_and_others_are_not():
    lives = [need("a", "permission", 1), need("b", "permission", 1, project="web")]
    assert play(lives, AlertSettings(muted_projects=("API",)), range(10)) == [(1, "desk", "b")]


def test_waking_brings_one_digest_with_what_still_waits():
    needs = [need("a", "permission", 1)[0], need("b", "failure", 8000)[0], need("c", "result", 7000)[0]]
    told = decide([], needs[:1], USUAL, 1).told
    assert after_sleep(told, needs) == told
    assert [(sent.place, *sent.needs) for sent in decide([], needs, USUAL, 8002).raised] == [("desk", "a", "b", "c")]


@given(st.lists(st.tuples(st.sampled_from(USUAL.kinds), st.integers(0, 60), st.integers(1, 90)), max_size=8))
def test_each_need_is_told_once_at_each_place_and_every_alert_is_withdrawn(drawn):
    lives = [need(str(n), kind, at, until=at + length) for n, (kind, at, length) in enumerate(drawn)]
    log = play(lives)
    raised = [entry[1:] for entry in log if not entry[1].startswith("-")]
    assert sorted(raised) == sorted((entry[1][1:], *entry[2:]) for entry in log if entry[1].startswith("-"))
    told = [(place, name) for place, *names in raised for name in names]
    assert len(told) == len(set(told))
    for each, until in lives:
        assert ("desk", each.id) in told or (each.kind == "result" and until - each.opened_at <= 20)


@pytest.mark.parametrize(
    "text",
    [
        "export OPENAI_API_KEY=hunter2x",
        "PGPASSWORD='two hunter2x' psql",
        '{"client_secret": "hunter2x"}',
        "curl -H 'Authorization: Bearer hunter2x' localhost",
        "curl -u me:hunter2x localhost",
        "git clone https://me:hunter2x@example.invalid/a",
        "deploy --api-key hunter2x --yes",
        "mysql -uroot -phunter2x shop",
        "use ghp_hunter2xhunter2xhunter2x now",
        "use AbcdefGhijklMnopq123hunter2xZyxwvuTsrq now",
        "-----BEGIN RSA PRIVATE KEY-----\nhunter2x",
    ],
)
def test_secrets_are_redacted(text):
    assert "hunter2x" not in redact(text)


@pytest.mark.parametrize(
    "text", ["mkdir -p src/tokens", "git show " + "a1" * 20, "pytest -k test_password_reset", "All 12 tests pass."]
)
def test_ordinary_text_is_not(text):
    assert redact(text) == text


def test_a_registry_token_of_any_length_in_an_address_is_hidden():
    token = "Zm9v" * 400
    assert "Zm9v" not in redact(f"pip install -i https://aws:{token}@registry.invalid/simple requests")
