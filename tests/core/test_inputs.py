from pathlib import Path

import pytest

from jarvis.core.errors import FieldError
from jarvis.core.inputs import understood
from jarvis.core.periods import find_bounds
from jarvis.core.preferences import change_setting, flatten
from jarvis.core.settings import read_settings
from jarvis.runs.project import InProject


@pytest.mark.parametrize(
    ("key", "typed", "stored"),
    [
        ("alerts.quiet_from", "10pm", "22:00"),
        ("alerts.quiet_from", "12:30 AM", "00:30"),
        ("budgets.day", "$70", 70),
        ("keep_ended_hours", "1h30m", 1.5),
        ("alerts.batch_seconds", "1 min", 60),
        ("phone.origin", "mac.example.ts.net", "https://mac.example.ts.net"),
        ("language", "RU", "ru"),
    ],
)
def test_a_setting_takes_what_people_type(tmp_path, key, typed, stored):
    path = tmp_path / "settings.json"
    change_setting(path, key, typed)
    assert dict(flatten(read_settings(path)))[key] == stored


@pytest.mark.parametrize(
    ("key", "typed", "advice"),
    [
        ("budgets.day", 0, "must be above 0"),
        ("budgets.day", "$0", "must be above 0"),
        ("budgets.day", "1,000", "must be a number, such as 20 or 2.5"),
        ("port", "80.5", "must be a whole number, such as 20"),
        ("alerts.quiet_from", "25pm", "must be a time of day, such as 22:00 or 10pm"),
        ("phone.origin", "http://plain", "must be an address, such as https://example.com"),
        ("language", "xx", "must be one of: auto, en, ru"),
        ("alerts.muted", "perhaps", "must be true or false"),
    ],
)
def test_a_refusal_names_its_field_and_what_would_work(tmp_path, key, typed, advice):
    path = tmp_path / "settings.json"
    with pytest.raises(FieldError) as refused:
        change_setting(path, key, typed)
    assert (refused.value.field, str(refused.value)) == (key, f"{key} {advice}.")
    assert not path.exists()


def test_a_folder_may_start_at_home_and_a_day_with_a_capital():
    params, _ = understood({"project": "~/shop"}, InProject, strict=False)
    assert params.project == str(Path.home() / "shop")
    with pytest.raises(FieldError, match="project must be a full path"):
        understood({"project": "shop"}, InProject, strict=False)
    assert find_bounds("Today", None, None) == find_bounds("today", None, None)
