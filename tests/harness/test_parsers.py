"""Properties of the readers of transcripts and screens."""

import io
import json
from importlib import import_module

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jarvis.harness import conversation
from jarvis.harness.model import Message

KEYS = ["type", "message", "content", "payload", "item", "text", "input", "name", "command", "changes", "id", "edits"]
WORDS = ["user", "assistant", "tool_use", "tool_result", "text", "event_msg", "item_completed", "FileChange", "Edit"]
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.sampled_from(WORDS),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=4),
)
fields = st.dictionaries(st.sampled_from(KEYS), values, max_size=4)
rows = st.one_of(
    values,
    fields.map(
        lambda given: {
            "type": "assistant",
            "message": {"content": [{"type": "tool_use", "name": "Edit", "input": given}]},
        }
    ),
    fields.map(
        lambda item: {"type": "event_msg", "payload": {"type": "item_completed", "item": item | {"type": "FileChange"}}}
    ),
)


@pytest.mark.parametrize("name", ["claude", "codex"])
@given(line=rows.map(lambda row: json.dumps(row).encode()) | st.binary())
def test_any_line_gives_messages_or_nothing(name, line):
    assert all(
        isinstance(message.text, str) for message in import_module(f"jarvis.harness.{name}.conversation").messages(line)
    )


@given(st.lists(st.integers(0, 3) | st.just(300_000), max_size=12), st.integers(1, 5), st.sampled_from([b"", b"half"]))
def test_pages_cover_a_transcript_once_in_both_directions(lengths, limit, unfinished):
    lines = [b"%d%s\n" % (number, b" " * length) for number, length in enumerate(lengths)]
    transcript, expected = io.BytesIO(b"".join(lines) + unfinished), [str(n) for n in range(len(lines)) if n % 3]

    def parse(line):
        return [Message(role="user", text=str(int(line)))] if int(line) % 3 else []

    page = conversation.read_before(transcript, parse, len(transcript.getvalue()), limit)
    assert page.end == sum(map(len, lines))
    backwards = page.messages
    while page.start:
        page = conversation.read_before(transcript, parse, page.start, limit)
        backwards = page.messages + backwards
    forwards, position = [], 0
    while (page := conversation.read_after(transcript, parse, position, limit)).end != position:
        forwards, position = forwards + page.messages, page.end
    assert [message.text for message in backwards] == [message.text for message in forwards] == expected
