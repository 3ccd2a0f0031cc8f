"""Finding the answer in the words of a harness that cannot be held to a schema."""

import json

import pytest

from jarvis.fleet.judging.judges import VERDICT_SCHEMA
from jarvis.runs.judging import answer_in

GO, NO = (json.dumps({"ruling": ruling, "findings": [], "evidence": 'Read {"a": 1}'}) for ruling in ("go", "no_go"))


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        (f"```json\n{GO}\n```", GO),
        (f"```json\r\n{GO}\r\n```", GO),
        (f"It is a go, as `f() {{}}` is harmless.\n\n```json\n{GO}\n```\nThat is all.", GO),
        (f"Verdict: `{GO}`.", GO),
        (f"A no-go.\n{NO}", NO),
        ("```\n[1]\n```", "[1]"),
    ],
)
def test_one_answer_is_found_in_a_fence_or_in_prose(text, meant):
    assert answer_in(text, VERDICT_SCHEMA) == json.loads(meant)


@pytest.mark.parametrize(
    "text",
    [
        "Go.",
        f"{NO}\n{GO}",
        f"```json\n{GO}\n```\nOr rather:\n```json\n{NO}\n```",
        f'{GO}\nOr rather {{"ruling": "no',
        f'{{"example":\n{GO}\n',
        f"I would say {GO} if it had a test.",
        f"{GO}\nOn second thought, NO-GO.",
        f"This needs a person.\n{GO}",
        NO.replace('"findings"', '"ruling": "go", "findings"'),
    ],
)
def test_what_could_be_read_two_ways_is_no_answer(text):
    with pytest.raises(ValueError, match=r"Expecting|object|twice"):
        answer_in(text, VERDICT_SCHEMA)
