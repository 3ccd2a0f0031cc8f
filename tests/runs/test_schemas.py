"""Schemas on Codex, whose provider refuses any that is not in its strict form."""

import pytest

from jarvis.harness.codex.schemas import is_strict
from jarvis.harness.runner import record
from tests.rig import openai
from tests.rig.releases import needs_sandbox

NUMBER = {"type": "integer"}
OPEN = {"type": "object", "properties": {"n": NUMBER}, "required": ["n"]}
OPTIONAL = record({"n": NUMBER, "note": {"type": "string"}}) | {"required": ["n"]}


@needs_sandbox("codex")
def test_an_ordinary_schema_is_told_in_words_and_its_answer_is_checked(machine, shop):
    model = shop.codex.model
    model.script("FITS", openai.say('{"n": 1}'), openai.say('{"n": 1}'))
    model.script("WRONG", openai.say('{"note": "none"}'))
    machine.start_daemon()

    shop.run(shop.start("FITS", lane="codex", schema=OPTIONAL), outcome="success", structured={"n": 1})
    assert "format" not in model.requests[-1].get("text", {})
    assert '"required": ["n"]' in model.user_texts()[-1]
    shop.run(shop.start("WRONG", lane="codex", schema=OPTIONAL), outcome="malformed")
    shop.run(shop.start("FITS", lane="codex", schema=record({"n": NUMBER})), outcome="success")
    assert model.requests[-1]["text"]["format"]["schema"] == record({"n": NUMBER})


@pytest.mark.parametrize(
    "schema",
    [
        OPEN,
        OPTIONAL,
        {"type": "array", "items": NUMBER},
        record({"list": {"type": "array", "items": OPEN}}),
        record({"list": {"type": "array"}}),
        record({"any": {}}),
        record({"either": {"oneOf": [NUMBER, {"type": "string"}]}}),
        record({"either": {"anyOf": [NUMBER, OPEN]}}),
        record({"link": {"type": "string", "format": "uri"}}),
    ],
)
def test_a_schema_that_the_provider_would_refuse_is_not_strict(schema):
    assert not is_strict(schema)


def test_nested_closed_objects_are_strict():
    maybe = {"anyOf": [record({"n": NUMBER}), {"type": "null"}]}
    word = {"type": ["string", "null"], "enum": ["go", None], "description": "A word"}
    assert is_strict(record({"list": {"type": "array", "items": maybe}, "word": word}))
