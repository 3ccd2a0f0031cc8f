import os
import time
from datetime import datetime

import pytest

from jarvis.core.errors import InvalidError
from jarvis.core.moments import moment_of
from jarvis.fleet.admission import reserve
from jarvis.fleet.admission.shift import ShiftTerms
from jarvis.harness.quota import Reading
from tests.shift.nights import Night

TERMS = ShiftTerms(30, 10, stop_at=10_000, budget_usd=5, blind_runs=2)


@pytest.mark.parametrize("count", [50, pytest.param(1000, marks=pytest.mark.system)])
def test_seeded_nights_keep_the_reserve_and_use_the_rest(count):
    nights = [Night(seed).play() for seed in range(count)]
    allowed = [Night(seed, knowing=True).play().useful for seed in range(count)]
    assert sum(night.bad_starts for night in nights) == 0
    assert sum(night.starts for night in nights) > 10 * count
    assert sum(night.useful for night in nights) >= 0.9 * sum(allowed)
    assert sum(night.useful >= 0.9 * most for night, most in zip(nights, allowed, strict=True)) >= 0.995 * count


@pytest.mark.parametrize(
    ("used", "running", "starts"),
    [(89, 0, True), (89, 1, False), (89.5, 3, True), (89.95, 0, False), (88.99999999999999, 1, False), (90, 0, False)],
)
def test_the_last_point_before_the_reserve_is_used_as_far_as_the_reading_shows(used, running, starts):
    lane = reserve.LaneView("a", True, [Reading("h", "a", "seven_day", used, 9000, 5000, "stream")], running, 0)
    assert (reserve.why_not_start(TERMS, lane, 5000) is None) == starts


@pytest.mark.parametrize(
    ("used", "running", "hands_over", "stops"),
    [(68, 1, False, False), (69, 1, True, False), (70, 1, True, True), (68, 2, True, False), (69, 2, True, True)],
)
def test_workers_are_asked_for_their_handovers_a_reading_before_they_are_stopped(used, running, hands_over, stops):
    lane = reserve.LaneView("a", True, [Reading("h", "a", "five_hour", used, 9000, 5000, "stream")], running, 0)
    assert reserve.must_hand_over(TERMS, lane, 5000) == hands_over
    assert reserve.must_stop(TERMS, lane, 0, 5000) == stops


def test_an_old_reading_bars_a_start_but_allows_only_a_few():
    def why_not(used, blind_starts, running=0, window="five_hour"):
        old = Reading("h", "a", window, used, 9000, 0, "stream")
        return reserve.why_not_start(TERMS, reserve.LaneView("a", True, [old], running, blind_starts), 5000) or ""

    assert "five-hour reserve" in why_not(70, 0)
    assert (why_not(70, 0, window="seven_day"), why_not(10, 1)) == ("", "")
    assert "weekly reserve" in why_not(90, 0, window="seven_day")
    assert "its 2 runs" in why_not(10, 2)
    assert "one run at a time" in why_not(10, 1, running=1)
    assert "budget" in reserve.why_closed(TERMS, 5, 0)


@pytest.fixture
def berlin():
    before = os.environ.get("TZ")
    os.environ["TZ"] = "Europe/Berlin"
    time.tzset()
    yield datetime(2027, 3, 27, 23).timestamp()  # the clocks go forward that night
    os.environ.pop("TZ")
    os.environ |= {"TZ": before} if before else {}
    time.tzset()


@pytest.mark.parametrize(
    ("typed", "hours"),
    [("07:00", 7), ("7 AM", 7), ("7.30", 7.5), ("12am", 1), ("23:00", 23), ("in 2h 30m", 2.5), ("2027-03-28t07:00", 7)],
)
def test_a_time_follows_the_wall_clock(berlin, typed, hours):
    assert moment_of(typed, berlin) - berlin == hours * 3600


@pytest.mark.parametrize("typed", ["7", "25:00", "13pm", "soon", "", "2020-01-01", "9999h"])
def test_an_unclear_time_is_refused(berlin, typed):
    with pytest.raises(InvalidError):
        moment_of(typed, berlin)


@pytest.mark.parametrize(
    ("five_hour", "seven_day", "apart"),
    [(5000, 90_000, False), (5100, 50_000, False), (9000, 90_000, False), (9000, 50_000, True), (900, None, False)],
)
def test_machines_share_an_account_unless_each_open_window_resets_at_another_time(five_hour, seven_day, apart):
    def readings(*resets):
        windows = zip(("five_hour", "seven_day"), resets, strict=True)
        return [Reading("h", "a", window, 10, resets_at, 800, "stream") for window, resets_at in windows]

    assert reserve.are_apart(readings(5000, 90_000), readings(five_hour, seven_day), 1000) == apart


def test_another_machines_reading_bars_a_start_but_allows_none():
    def why_not(used, running, elsewhere):
        shared = [Reading("h", "a", "five_hour", used, 5000, 1000, "stream")]
        view = reserve.LaneView("lane", True, (), running, 0, shared_readings=shared, running_elsewhere=elsewhere)
        return reserve.why_not_start(TERMS, view, 1000)

    assert why_not(68, 0, 0) is None
    assert "reserve" in why_not(68, 0, 1)
    assert "one run at a time" in why_not(10, 1, 0)
