import json
import tomllib
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jarvis.core.errors import InvalidError
from jarvis.core.jsontext import JsonText
from jarvis.core.tomltext import TomlText
from jarvis.harness.patches import Hooks

HOOKS = Hooks(Path("settings.json"), "", Path("/it's a/home/bin/jarvis-hook"), "claude", {"Stop": 5, "PreToolUse": 5})

words = st.text('ab é😀"\\{}[],:\n', max_size=5)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | words,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=3),
    max_leaves=6,
)
groups = st.lists(st.builds(lambda command: {"hooks": [{"type": "command", "command": command}]}, words), max_size=2)
hooks = st.dictionaries(st.sampled_from(["Stop", "PreToolUse", "Other"]), groups)


@st.composite
def files(draw):
    data = draw(st.fixed_dictionaries({}, optional={"hooks": hooks})) | draw(st.dictionaries(words, values, max_size=3))
    text = json.dumps(
        data,
        indent=draw(st.sampled_from([None, 0, 2, 4, "\t"])),
        separators=draw(st.sampled_from([None, (",", ":"), (" , ", " : ")])),
        ensure_ascii=draw(st.booleans()),
        sort_keys=draw(st.booleans()),
    )
    text = draw(st.sampled_from(["", "\ufeff", "\n"])) + text + draw(st.sampled_from(["", "\n", "\n\n"]))
    return text.replace("\n", draw(st.sampled_from(["\n", "\r\n"])))


@settings(max_examples=200)
@given(files())
def test_hooks_are_added_once_and_removed_without_a_trace(text):
    expected = json.loads(text.removeprefix("\ufeff"))
    for event in HOOKS.timeouts:
        handler = {"type": "command", "command": HOOKS.command(event), "timeout": 5}
        expected.setdefault("hooks", {}).setdefault(event, []).append({"hooks": [handler]})

    added = HOOKS.apply(text)

    assert json.loads(added.removeprefix("\ufeff")) == expected
    assert "\r\n" not in text or "\n" not in added.replace("\r\n", "")
    assert HOOKS.apply(added) == added
    assert HOOKS.undo(added, text) == text


@given(files(), st.data())
def test_any_member_can_be_removed_or_replaced(text, data):
    document, expected = JsonText(text), json.loads(text.removeprefix("\ufeff"))
    for key in data.draw(st.permutations(list(expected))):
        if data.draw(st.booleans()):
            document.remove(key)
            del expected[key]
        else:
            expected[key] = data.draw(values)
            document.put(key, value=expected[key])
        assert json.loads(document.text.removeprefix("\ufeff")) == expected


@pytest.mark.parametrize("indent", [2, 4, "\t"])
def test_new_entries_look_like_the_rest_of_the_file(indent):
    added = HOOKS.apply(json.dumps({"hooks": {"Stop": []}, "model": "é"}, indent=indent, ensure_ascii=False))
    assert added == json.dumps(json.loads(added), indent=indent, ensure_ascii=False)


def test_a_repeated_key_is_edited_where_it_counts():
    assert list(json.loads(HOOKS.apply('{"hooks": 1, "hooks": {}}'))["hooks"]) == list(HOOKS.timeouts)


@pytest.mark.parametrize(
    "text",
    [
        "",
        'model = "x" # mine',
        "\ufeff# mine\r\n[tools]\r\nweb = true\r\n",
        "tools = { web = true }\n",
        'tools.web = true\nmodel = "x"\n[other]\na = 1\n',
        "[tools.a]\nx = 1\n[other]\n[tools.b]\ny = 1\n",
        "[tools.update_plan]\nenabled = false\n",
    ],
)
def test_a_toml_value_is_set_in_any_layout(text):
    expected = tomllib.loads(text.removeprefix("\ufeff"))
    expected.setdefault("tools", {})["update_plan"] = {"enabled": True}
    config = TomlText(text)

    config.put("tools", "update_plan", "enabled", value=True)

    assert tomllib.loads(config.text.removeprefix("\ufeff")) == expected
    assert [mark in config.text for mark in ("# mine", "\ufeff", "\r\n")] == [
        m in text for m in ("# mine", "\ufeff", "\r\n")
    ]


def test_a_toml_value_in_the_way_is_named():
    with pytest.raises(InvalidError, match="tools must be a table"):
        TomlText("tools = 3").put("tools", "update_plan", value=True)
