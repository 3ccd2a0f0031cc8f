"""The period that the assistant answers for."""

from datetime import UTC, date, datetime, time, timedelta

import pytest

from jarvis.assistant.router.router import Router
from jarvis.assistant.router.slots import slots_of
from jarvis.assistant.router.words import sentence_of
from jarvis.core.periods import days_of
from tests.rig.transcripts import claude_row, write_claude

WEDNESDAY = date(2027, 1, 13)


@pytest.fixture(scope="module")
def router():
    return Router(None, patient=True)


@pytest.mark.parametrize(
    ("question", "first", "last"),
    [
        ("how much have I spent this month", "2027-01-01", "2027-01-13"),
        ("how much have I spent this week", "2027-01-11", "2027-01-13"),
        ("how much have I spent since Monday", "2027-01-11", "2027-01-13"),
        ("how much did I spend yesterday", "2027-01-12", "2027-01-12"),
        ("how much did I spend on Monday", "2027-01-11", "2027-01-11"),
        ("how much did I spend on Friday", "2027-01-08", "2027-01-08"),
        ("how much did I spend last Wednesday", "2027-01-06", "2027-01-06"),
        ("how much did I spend last week", "2027-01-04", "2027-01-10"),
        ("how much did I spend last month", "2026-12-01", "2026-12-31"),
        ("how much did I spend in the last month", "2026-12-15", "2027-01-13"),
        ("how much did I spend in the last three days", "2027-01-11", "2027-01-13"),
        ("сколько я потратил в этом месяце", "2027-01-01", "2027-01-13"),
        ("сколько я потратил на прошлой неделе", "2027-01-04", "2027-01-10"),
        ("сколько я потратил в понедельник", "2027-01-11", "2027-01-11"),
    ],
)
def test_a_period_has_the_days_that_were_asked_for(question, first, last):
    period = slots_of("usage", "", sentence_of(question, ()))["period"]
    assert [day.isoformat() for day in days_of(period, WEDNESDAY)] == [first, last]


@pytest.mark.parametrize("when", ["in March", "two days ago", "in the last hour", "from Monday to Friday", "on 12/30"])
def test_another_period_is_left_to_the_brain(router, when):
    assert slots_of("usage", "", sentence_of(f"how much did I spend {when}", ())) is None
    assert router.route(f"how much did I spend {when}", ()).intent == "ask"


def test_the_answer_names_its_period_and_counts_only_that(machine):
    def spend(name, day):
        at = datetime.combine(day, time(12), UTC).isoformat()
        write_claude(machine.home, name, claude_row(name, at=at, output=40_000))

    machine.env["TZ"] = "UTC"
    today = datetime.now(UTC).date()
    spend("now", today)
    spend("earlier", today.replace(day=1) - timedelta(1))
    machine.start_daemon()
    assert machine.jarvis("ask", "how much have I spent this month").stdout.startswith("This month: $1.00")
    assert machine.jarvis("ask", "how much have I spent since Monday").stdout.startswith("Since Monday, ")
