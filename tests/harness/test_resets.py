"""A usage limit's reset time, where only its words give it."""

from datetime import datetime

import pytest

from jarvis.harness import observations as seen
from jarvis.harness.claude.transcript import Transcript
from tests.rig.transcripts import append, lines

NOW = "2026-06-05T18:43:00+09:00"  # a Friday
BANNER = "You've hit your limit · resets {}"


def failures(folder, row):
    path = append(folder / "s.jsonl", lines(row | {"timestamp": NOW}))
    return [each for each in Transcript("s", str(path)).read() if isinstance(each, seen.Failed)]


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("8pm (Asia/Tokyo)", "2026-06-05T20:00+09:00"),
        ("6:43pm (Asia/Tokyo)", NOW),
        ("3:30am (Asia/Tokyo)", "2026-06-06T03:30+09:00"),
        ("12pm (America/New_York)", "2026-06-05T12:00-04:00"),
        ("Mon 12:00am", "2026-06-08T00:00"),
        ("Jun 11, 2026, 12:27 AM", "2026-06-11T00:27"),
        ("Jun 11 at 9am (UTC)", "2026-06-11T09:00Z"),
        *((words, None) for words in ("soon", "8pm (Nowhere)", "13pm", "Jun 31, 8pm", "Jun 1, 8pm", "tomorrow 8pm")),
    ],
)
def test_it_is_read_in_its_own_zone_or_stays_unknown(tmp_path, words, expected):
    row = {"type": "assistant", "isApiErrorMessage": True, "message": {"content": BANNER.format(words)}}
    [failure] = failures(tmp_path, row)
    assert failure.resets_at == (expected and datetime.fromisoformat(expected).timestamp())


def test_a_limit_that_is_only_quoted_is_none(tmp_path):
    quote = BANNER.format("8pm (Asia/Tokyo)")
    assert not failures(tmp_path, {"type": "user", "message": {"content": [{"type": "tool_result", "content": quote}]}})
    assert not failures(tmp_path, {"type": "assistant", "message": {"content": [{"type": "text", "text": quote}]}})
