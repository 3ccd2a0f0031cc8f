"""Whatever a person or an agent writes is read, or refused with a reason. Each example is a good one, damaged.

For a long search: pytest tests/test_fuzz.py --hypothesis-profile long
"""

import json
import time

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jarvis.core import periods
from jarvis.core.errors import InvalidError
from jarvis.core.home import Home
from jarvis.core.jsonfile import read_json
from jarvis.core.moments import moment_of
from jarvis.core.plugins import load
from jarvis.core.preferences import change_setting
from jarvis.core.redact import redact
from jarvis.core.settings import read_settings
from jarvis.core.tomltext import TomlText
from jarvis.fleet.tickets.model import Rules
from jarvis.fleet.working import grants
from jarvis.harness.claude import payloads as claude
from jarvis.harness.claude.transcript import Transcript
from jarvis.harness.codex import payloads as codex
from jarvis.harness.codex.rollout import Rollout
from jarvis.harness.hooks import Hook, decode
from jarvis.harness.patches import Hooks
from jarvis.history import terms
from jarvis.runs.agents.files import read_agents
from jarvis.runs.builds.primitives import read_primitive
from jarvis.runs.todos.briefing import describe, settings_of
from jarvis.runs.todos.lists import Lists
from jarvis.sessions.reducer import new_state, reduce
from jarvis.sessions.state import State
from jarvis.usage.overrides import read_overrides
from tests.fleet.test_rules import TICKET
from tests.rig.transcripts import NOON, claude_row, codex_row

PIECES = [
    *"\0\r\n\t \"'`\\:,-*#[]{}()|>&!?%/.\ufeff\u2028\x85²٣İ",
    *("---\n", "```", "\\ud83d", '"\\ud83d"', "\\u0000", "\\U99999999", "!!", "9" * 5000, "1e999", "NaN", "0", "-1"),
    *("[" * 2000, "null", "9999-12-31", "0001-01-01"),
]
ODD = [None, True, -1, 1 << 70, 1e308, "", "\0", "\ud83d", "0001-01-01T00:00:00+23:00", [], [None], {}, {"": {}}]


@st.composite
def garbled(draw, text):
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(text)))
        text = (
            text[:start] + draw(st.sampled_from(PIECES) | st.text(max_size=2)) + text[start + draw(st.integers(0, 6)) :]
        )
    return text


@st.composite
def misshapen(draw, value):
    """With one value replaced, at any depth."""
    if not value or not isinstance(value, dict | list) or not draw(st.integers(0, 9)):
        return draw(st.sampled_from(ODD))
    key, changed = draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value)))), value.copy()
    changed[key] = draw(misshapen(value[key]))
    return changed


def damaged(sample):
    if isinstance(sample, str):
        return garbled(sample)
    return garbled(json.dumps(sample, indent=1)) | misshapen(sample).map(json.dumps)


def refusing(read):
    """For a reader that lists what is broken."""

    def strict(path):
        found, broken = read(path.parents[2])
        if broken:
            msgspec.json.encode(broken)
            raise InvalidError(broken[0].message)
        return found

    return strict


def read_tasks(project):
    lists = Lists(project)
    tasks = [pair for root in lists.roots() for pair in lists.worded(root.text)]
    return [(describe(entry), settings_of(entry, source)) for entry, source in tasks], lists.broken


def edit_settings(path):
    change_setting(path, "alerts.muted", value=True)
    assert read_settings(path).alerts.muted


def edit_hooks(path):
    patch = Hooks(path, "", path.with_name("hook"), "claude", {"Stop": 5})
    once = patch.apply(before := path.read_text())
    assert patch.apply(once) == once
    return once, patch.undo(once, before)


def edit_toml(path):
    document = TomlText(path.read_text())
    document.put("hooks", "state", "one", value="trusted")
    assert TomlText(document.text).get("hooks", "state", "one") == "trusted"
    return document.text


FRONT = '---\nname: "one"\ntools: [Read, Bash(git *)]\nschedule: 0 7 * * 1-5\nbudget: 2.5\ntimeout: 30m\n'
SETTINGS = {"port": 1, "alerts": {"quiet_from": "22:00", "muted_projects": ["a"]}, "desktop": {"hotkey": "alt+j"}}
FILES = {
    "agents/one.md": (
        refusing(read_agents),
        FRONT + 'schema: |\n  {"type": "object"}\nparameters:\n  a: "b"\n---\n## Parameters\n- c: d\n{{a}}\n',
    ),
    "agents/one.json": (
        refusing(read_agents),
        {"prompt": "Go", "tags": ["a"], "cron": "* * * * *", "schema": {"pattern": "a"}, "parameters": {"a": [1]}},
    ),
    "todos/one.md": (
        refusing(read_tasks),
        FRONT + '---\n# A\n- [ ] [HIGH] One\n  - [x] Two\n  ```agent-parameters\n  a: "b"\n  ```\n<!-- c -->\n',
    ),
    "primitives/one.md": (
        read_primitive,
        FRONT + 'questions:\n- name: "a"\n  default: b\nsteps:\n- artifact: a.html\n  answers: {a: b}\n---\nGo\n',
    ),
    "own/prices.json": (
        lambda path: read_overrides(path, lambda name: []),
        {"a": {"input": 1, "output": 2.5}, "b": [{"input": 1, "output": 2, "since": "2026-10-01", "above": 5}]},
    ),
    "own/fleet.json": (lambda path: read_json(path, Rules), {"check": "true", "protect": ["a"], "merge": "local"}),
    "read/settings.json": (read_settings, SETTINGS),
    "edited/settings.json": (edit_settings, SETTINGS),
    "own/plugins.txt": (lambda path: load(Home(path.parent), "actions", lambda *_: None), "one-plugin\nanother\n"),
    "claude/settings.json": (edit_hooks, {"hooks": {"Stop": [{"hooks": [{"command": "mine"}]}]}, "a": "b"}),
    "codex/config.toml": (edit_toml, 'a = "b" # c\nd.e = 2026-01-01\n[hooks.state]\ntwo = {f = 1}\n[[g]]\n'),
}


@pytest.mark.parametrize("name", FILES)
def test_a_damaged_file_is_read_or_refused(tmp_path, name):
    (read, sample), path = FILES[name], tmp_path / ".jarvis" / name
    path.parent.mkdir(parents=True)
    path.write_text(sample if isinstance(sample, str) else json.dumps(sample))
    read(path)

    @given(damaged(sample))
    def check(text):
        path.write_text(text)
        try:
            found = read(path)
        except InvalidError as error:
            found = str(error)
        msgspec.json.encode(found)  # as the API must

    check()


PHRASES = {
    "a time of day": (lambda text: moment_of(text, 1.8e9), "7:30 pm"),
    "a span": (lambda text: moment_of(text, 1.8e9), "in 2h 30m"),
    "a moment": (lambda text: moment_of(text, 1.8e9), "2027-01-20T07:00+02:00"),
    "a range": (lambda text: periods.find_bounds(text, "2030-01-01", None), "2026-11-30T14:00"),
    "recent days": (lambda text: periods.find_bounds(None, text, None), "7d"),
    "a zone": (periods.find_zone, "Asia/Kolkata"),
    "a search": (lambda text: terms.excerpt(text, terms.parse(text)), '"two words" Straße a.b'),
    "a grant": (lambda text: grants.remote_of(grants.words_of(text, "git-url", TICKET)), "git fetch -q 'origin'"),
}


@pytest.mark.parametrize("name", PHRASES)
def test_a_damaged_phrase_is_read_or_refused(name):
    read, sample = PHRASES[name]
    read(sample)

    @given(damaged(sample))
    def check(text):
        try:
            read(text)
        except InvalidError as error:
            str(error).encode()

    check()


@given(garbled("export A=1; curl -H 'Accept: b' https://c.invalid"), st.sampled_from(["ghp_", "sk-ant-"]))
def test_a_key_is_masked_whatever_comes_before_it(before, prefix):
    assert "a1B2" * 5 not in redact(f"{before} {prefix}{'a1B2' * 5} after")


def assert_storable(observations):
    state = new_state("s", "h", 0)
    for observation in observations:
        state = reduce(state, observation, time.time())
    msgspec.json.decode(msgspec.json.encode(state), type=State)


CALLS = [
    ("Edit", {"file_path": "a"}, {}),
    ("TodoWrite", {"todos": [{"content": "a", "status": "pending"}]}, {}),
    ("TaskCreate", {"subject": "a"}, {"task": {"id": 1}}),
    ("TaskUpdate", {"taskId": "1", "status": "completed"}, {}),
    ("Agent", {"description": "a"}, {"agentId": "b", "resolvedModel": "c"}),
    ("apply_patch", {"command": "*** Add File: a"}, {}),
    ("update_plan", {"plan": [{"step": "a", "status": "pending"}]}, {}),
    ("request_user_input_async", {"questions": [{"question": "a", "options": ["b", {"label": "c"}]}]}, {}),
]
COMMON = {"session_id": "s", "cwd": "/", "context_window": {"context_window_size": 1}}
PAYLOADS = [dict(zip(("tool_name", "tool_input", "tool_response"), call, strict=True)) | COMMON for call in CALLS]


@pytest.mark.parametrize("harness", [claude, codex], ids=["claude", "codex"])
@given(st.one_of(map(damaged, PAYLOADS)), st.sampled_from(["PreToolUse", "PostToolUse"]))
def test_a_damaged_hook_is_skipped_or_leaves_a_state_that_can_be_stored(harness, text, event):
    hook = Hook("h", event, text.encode(), 1, "key")
    try:
        payload = decode(hook.payload, harness.Payload)
        observations = [harness.describe(payload, 1), *harness.observe(hook, payload)]
    except (ValueError, RecursionError):  # which the intake reports
        return
    assert_storable(observations)


LIMITS = {"primary": {"used_percent": 100, "window_minutes": 300, "resets_at": 5}}
COUNTS = {"last_token_usage": {"total_tokens": 1}, "model_context_window": 2}
BLOCKS = [{"type": "tool_use", "name": name, "input": given} for name, given, _ in CALLS[:2]]
ROWS = {
    Transcript: [
        claude_row("m", output=1),
        claude_row("m", isApiErrorMessage=True, quotaLimits={"resetsAt": 5}),
        {"type": "assistant", "timestamp": NOON, "message": {"content": BLOCKS}},
        {"type": "user", "timestamp": NOON, "message": {"content": [{"type": "text", "text": "Go"}]}},
    ],
    Rollout: [
        codex_row("event_msg", NOON, type="token_count", info=COUNTS, rate_limits=LIMITS),
        codex_row("event_msg", NOON, type="item_completed", item={"type": "UserMessage", "content": [{"text": "Go"}]}),
        codex_row("event_msg", NOON, type="task_complete", error={"message": "a"}),
    ],
}


@pytest.mark.parametrize("reader", ROWS)
def test_a_damaged_row_leaves_a_state_that_can_be_stored(tmp_path, reader):
    @given(st.one_of(map(damaged, ROWS[reader])))
    def check(text):
        (path := tmp_path / "transcript").write_text(text.replace("\n", "") + "\n")
        assert_storable(reader("s", str(path)).read())

    check()


@pytest.mark.parametrize("name", ["agents/one.md", "todos/one.md"])
def test_lines_that_end_in_cr_alone_are_not_read_as_one(tmp_path, name):
    (read, sample), path = FILES[name], tmp_path / ".jarvis" / name
    path.parent.mkdir(parents=True)
    path.write_text(sample.replace("\n", "\r"))
    with pytest.raises(InvalidError, match="CR alone"):
        read(path)


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ("tools: Read, Bash(git *", "right after its tool"),
        ("tools: Bash (git *)", "right after its tool"),
        ("a: " + "[" * 99_000, "more than 32 deep"),
        ('a: "\\U99999999"', "line 2"),
    ],
    ids=["unclosed", "apart", "deep", "escape"],
)
def test_a_slip_in_front_matter_is_named(tmp_path, settings, reason):
    (path := tmp_path / "one.md").write_text(f"---\n{settings}\n---\nGo")
    with pytest.raises(InvalidError, match=reason):
        read_primitive(path)
