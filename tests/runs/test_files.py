"""Agent files, task lists and primitives, as people save them."""

import json

import pytest
from hypothesis import given, reject
from hypothesis import strategies as st

from jarvis.core.errors import InvalidError
from jarvis.core.home import Home
from jarvis.runs.agents.files import find_agent, read_agents
from jarvis.runs.builds.plan import Planner
from jarvis.runs.builds.primitives import read_primitives
from jarvis.runs.starting import create_file, initialise
from jarvis.runs.todos.briefing import order_for
from jarvis.runs.todos.lists import Lists
from jarvis.runs.todos.parsing import parse

SAVED = pytest.mark.parametrize(
    "saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")], ids=["clean", "windows"]
)
AGENT = """\
---
Name: сортировщик
description: Use it when: files pile up
tools:
\t- read
\t- Bash(git status)
Model: haiku
schedule: */5 * * * *
timeout: 10 min
---

## Prompt
Sort {{inbox}} as {{agentDir}}/rules.txt says.

## Parameters
- inbox: The folder to sort
"""
TASKS = """\
# Tasks

* [ ] **[high]** Sign in
\t+ [X] Form
\t1. [] Tokens
\t   Use short ones.
\t   ```agent-parameters
\t   check: make test
\t   tools: Bash
\t   style: terse
\t   ```
- [x](https://example.com) is a link

```
- [ ] An example
```
<!--
- [ ] Put aside
-->
> - [ ] Написать 文档 [Low]
2) [ ] (Medium) Tidy up
"""


def put(project, name, text):
    path = project / ".jarvis" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def shape(todos):
    return [(todo.text, todo.done, todo.priority, shape(todo.children)) for todo in todos]


@SAVED
def test_a_markdown_agent(tmp_path, saved):
    path = put(tmp_path, "agents/Sorter.MD", saved(AGENT))
    agent = find_agent(tmp_path, "СОРТИРОВЩИК")
    assert agent == find_agent(tmp_path, "sorter")
    assert (agent.description, agent.schedule, agent.warnings) == ("Use it when: files pile up", "*/5 * * * *", ())
    assert (agent.options.tools, agent.options.timeout_seconds) == (("Read", "Bash(git status)"), 600)
    assert agent.asks == {"inbox": "The folder to sort"}
    assert f"Sort {{{{name}}}} as {path.parent}/rules.txt says." in agent.prompt_with({"inbox": "{{name}}"})


@SAVED
def test_parameters_never_widen_permissions(tmp_path, saved):
    flags = {"--dangerously-skip-permissions": True, "--allowedTools": "Bash", "--add-dir": "/", "tools": "Bash"}
    parameters = {"--model": "opus", "--disallowedTools": "WebFetch", "depth": 2, **flags}
    put(
        tmp_path,
        "agents/a.json",
        saved(json.dumps({"prompt": "Go", "parameters": parameters, "tags": ["x"]}, indent=2)),
    )
    agent = find_agent(tmp_path, "a")
    assert (agent.options.model, agent.options.tools, agent.options.denied_tools) == ("opus", (), ("WebFetch",))
    assert (agent.parameters, agent.tags, len(agent.warnings)) == ({"depth": "2"}, ("x",), len(flags))


@pytest.mark.parametrize(
    ("name", "text", "named"),
    [
        ("b.json", '{\n"prompt": "x",\n"tags"}', "line 3"),
        ("b.json", '{\n"prompt": "x",\n"tags": 5}', "line 3: tags must be text"),
        ("b.json", "[" * 100_000, "one JSON object"),
        ("b.md", "---\nname: b\ntags: [x\n---\nGo", "line 4"),
        ("b.md", "---\nname: b\nschedule: often\n---\nGo", "line 3: schedule must be a cron"),
        ("b.md", "---\nname: b\nbudget: -1\n---\nGo", "line 3: budget must be above zero"),
        ("b.md", "---\na: &a [x]\nb: *a\n---\nGo", "line 3"),
        ("b.md", "---\nname: b\nGo", "no closing"),
        ("b.md", "---\nname: b\n---\n", "no prompt"),
        ("b.md", "Go\nидти".encode("cp1251"), "line 2: it is not UTF-8"),
        ("b.md", "Go".encode("utf-16"), "not UTF-8"),
    ],
    ids=range(11),
)
def test_a_broken_agent_names_its_line_and_hides_no_other(tmp_path, name, text, named):
    put(tmp_path, "agents/a.md", "Go")
    path = put(tmp_path, f"agents/{name}", text)
    agents, [broken] = read_agents(tmp_path)
    assert [agent.name for agent in agents] == ["a"]
    assert str(path) in broken.message
    assert named in broken.message


@SAVED
def test_tasks_however_they_are_typed(tmp_path, saved):
    path = put(tmp_path, "todos/a.md", saved(TASKS))
    lists = Lists(tmp_path)
    assert shape(lists.roots()) == [
        ("Sign in", False, "high", [("Form", True, None, []), ("Tokens", False, None, [])]),
        ("Написать 文档", False, "low", []),
        ("Tidy up", False, "medium", []),
    ]
    assert [todo.text for todo in lists.open_by_priority()] == ["Sign in", "Tidy up", "Написать 文档"]
    tokens = lists.roots()[0].children[1]
    order = order_for(tmp_path, *lists.find(tokens.id), None)
    assert (order.proof.check, order.job.tools) == ("make test", ())
    assert all(part in order.job.prompt for part in ("Tokens", "Use short ones.", "Sign in", "style: terse"))
    lists.tick(tokens.id, "Tokens", True)
    assert path.read_bytes() == saved(TASKS.replace("[] Tokens", "[x] Tokens")).encode()


@pytest.mark.parametrize(
    ("before", "number", "edited", "ticked"),
    [
        ("- [ ] a\n- [ ] b\n", 0, "# New\n- [ ] b\n  - [ ] [LOW] a\n", "# New\n- [ ] b\n  - [x] [LOW] a\n"),
        ("# 1\n- [ ] a\n# 2\n- [ ] a\n", 1, "# 2\n- [ ] a\n# 1\n- [ ] a\n", "# 2\n- [x] a\n# 1\n- [ ] a\n"),
        ("- [ ] [LOW] a\n- [ ] a\n", 0, "- [ ] a\n- [ ] [LOW] a\n", "- [ ] a\n- [x] [LOW] a\n"),
        ("# 1\n- [ ] a\n# 2\n- [ ] a\n", 0, "# 2\n- [ ] a\n", None),
        ("- [ ] a\n- [ ] a\n", 0, "- [ ] a\n", None),
        ("- [ ] a\n", 0, "- [ ] a\n- [ ] a\n", None),
        ("- [ ] a\n", 0, "- [ ] a, and more\n", None),
    ],
)
def test_the_right_box_or_none_is_ticked_after_an_edit(tmp_path, before, number, edited, ticked):
    put(tmp_path, "todos/a.md", before)
    lists = Lists(tmp_path)
    started = lists.roots()[number].id, "a", len(lists.worded("a")) == 1
    path = put(tmp_path, "todos/a.md", edited)
    if ticked:
        Lists(tmp_path).tick(*started)
    else:
        with pytest.raises(InvalidError, match="not ticked"):
            Lists(tmp_path).tick(*started)
    assert path.read_text() == (ticked or edited)


PIECES = [
    b"- [ ] ",
    b"* [x] ",
    b"\n",
    b"\r\n",
    b"  ",
    b"\t",
    b"a",
    b"b",
    b"\xff",
    b"# ",
    b"```",
    b"[HIGH]",
    b"> ",
    b"\r",
    b"\xc2\x85",
]


@given(st.lists(st.sampled_from(PIECES), max_size=40).map(b"".join))
def test_a_tick_changes_one_byte_and_no_id(tmp_path_factory, data):
    project = tmp_path_factory.mktemp("p")
    path = put(project, "todos/a.md", data)
    try:
        entries = parse(data.decode(errors="surrogateescape"), "", "a.md")
    except InvalidError:
        reject()  # a block that is never closed
    ids = [entry.todo.id for entry in entries]
    assert len(set(ids)) == len(ids)
    for todo in (entry.todo for entry in entries if not entry.todo.done):
        before = path.read_bytes()
        Lists(project).tick(todo.id, todo.text, False)
        assert [(old, new) for old, new in zip(before, path.read_bytes(), strict=True) if old != new] == [
            (32, ord("x"))
        ]
        assert Lists(project).find(todo.id)[0].todo.done


@SAVED
def test_templates_and_shipped_primitives_are_whole(tmp_path, saved):
    home = Home(tmp_path / "home")
    for path in (*initialise(tmp_path), create_file(home.root, "primitive", "mine")):
        path.write_bytes(saved(path.read_text()).encode())
    assert initialise(tmp_path) == []
    assert find_agent(tmp_path, "reviewer").warnings == ()
    assert len(Lists(tmp_path).roots()) == 1
    primitives = read_primitives(home, None)
    assert [(each.name, each.warnings) for each in primitives.primitives] == [
        (name, ()) for name in ("landing-page", "readme-writer", "slide-outline", "mine")
    ]
    with pytest.raises(InvalidError, match="needs an answer to subject"):
        Planner(primitives, None, []).plan("mine", {}, tmp_path)
    (home.root / "primitives" / "loop.md").write_text("---\nsteps:\n  - build: loop\n---\nGo")
    with pytest.raises(InvalidError, match="nested more than"):
        Planner(read_primitives(home, None), None, []).plan("loop", {}, tmp_path)


@SAVED
@pytest.mark.parametrize(
    "text",
    [
        "---\n# For every task\n\ncheck: make\n---\n- [ ] Go\n",
        "\n---\nMax turns: 3\ncheck: make\n...\n- [ ] Go\n",
        "- [ ][HIGH] Go\n  ```yaml agent-parameters\n  check: make\n  ```\n",
        "- [ ] Go\n  ```Agent Parameters\n  check: make\n  ```\n  ```agent-params\n  style: terse\n  ```\n",
    ],
)
def test_a_check_is_never_overlooked(tmp_path, saved, text):
    put(tmp_path, "todos/a.md", saved(text))
    lists = Lists(tmp_path)
    [todo] = lists.roots()
    assert order_for(tmp_path, *lists.find(todo.id), None).proof.check == "make"


@pytest.mark.parametrize(("text", "line"), [("---\ncheck: make\n- [ ] Go\n", 1), ("- [ ] A\n  ```\n- [ ] B\n", 2)])
def test_what_is_never_closed_is_named(tmp_path, text, line):
    put(tmp_path, "todos/a.md", text)
    [broken] = Lists(tmp_path).broken
    assert f"a.md, line {line}:" in broken.message
