import json

import pytest
from msgspec.structs import replace

from jarvis.core.errors import FieldError
from jarvis.runs.agents.editing import change, form_of
from jarvis.runs.editing import Document, changes_of, read_source
from jarvis.runs.todos.editing import ListEditor, TaskForm

LIST = """\
---
# Ours
tools: Read  # for now
---
# Soon

1. [ ] **[high]** Sign-in
   Use the store.

   Not cookies.
   <!-- ask first -->
   * [X] The form
2. [ ] Manual
   ```agent-parameters
   audience: new users
   check: make docs
   ```

# Later
* [ ] Search"""
AGENT = """\
# Reviewer
---
Name: reviewer
allowed-tools:
  - Read
  - Grep
# Mornings only
cron: 0 7 * * *
model: opus
---

Review it.
"""
WRITTEN = pytest.mark.parametrize("written", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])


def opened(tmp_path, text):
    return ListEditor(tmp_path / "list.md", "list.md", text)


@WRITTEN
@pytest.mark.parametrize(
    ("index", "changes", "old", "new"),
    [
        (0, {"text": "Log in"}, "Sign-in", "Log in"),
        (0, {"priority": "low"}, "**[high]**", "[LOW]"),
        (0, {"notes": "Use the store.\n\nOr a file."}, "Not cookies.", "Or a file."),
        (1, {"done": False}, "[X]", "[ ]"),
        (2, {"check": "test 'a: b' # c"}, "make docs", "test 'a: b' # c"),
        (2, {"check": ""}, "   check: make docs\n", ""),
        (3, {"notes": "Fast"}, "Search", "Search\n  Fast"),
        (3, {"check": "make"}, "Search", "Search\n  ```agent-parameters\n  check: make\n  ```"),
        (3, {"tools": "Read, Bash(git *)"}, "Read  #", "Read, Bash(git *)  #"),
    ],
)
def test_an_edit_changes_only_its_own_part(tmp_path, written, index, changes, old, new):
    editor = opened(tmp_path, written(LIST))
    editor.change(index, changes)
    assert editor.document.text == written(LIST.replace(old, new))


@WRITTEN
def test_a_task_moves_and_goes_with_all_that_is_under_it(tmp_path, written):
    editor = opened(tmp_path, written(LIST))
    moved = editor.move(0, 1)
    assert [entry.todo.text for entry in editor.entries] == ["Manual", "Sign-in", "The form", "Search"]
    assert "1. [ ] Manual" in editor.document.text
    assert editor.neighbour(moved, 1) is None  # the next task is under another heading
    editor.move(moved, -1)
    assert editor.document.text == written(LIST)
    editor.delete(0)
    assert editor.document.text == written(LIST[: LIST.index("1. ")] + LIST[LIST.index("2. ") :])


def test_a_new_task_copies_the_style_of_its_siblings(tmp_path):
    editor = opened(tmp_path, LIST)
    editor.add(TaskForm("Tokens"), 0)
    editor.add(TaskForm("Export", priority="low"), None)
    assert editor.document.text == LIST.replace("form\n", "form\n   * [ ] Tokens\n") + "\n* [ ] [LOW] Export"


@pytest.mark.parametrize("notes", ["```\nopen", "# Heading", "- [ ] Another", "<!-- open"])
def test_notes_that_would_change_the_list_are_refused(tmp_path, notes):
    with pytest.raises(FieldError) as refused:
        opened(tmp_path, LIST).change(0, {"notes": notes})
    assert refused.value.field == "notes"


def test_an_edit_made_elsewhere_is_never_overwritten(tmp_path):
    was = TaskForm("Sweep")
    elsewhere = replace(was, notes="Theirs")
    assert changes_of(was, replace(was, check="make"), elsewhere) == {"check": "make"}
    with pytest.raises(FieldError):
        changes_of(was, replace(was, notes="Mine"), elsewhere)

    path = tmp_path / "list.md"
    path.write_text("- [ ] Sweep\n")
    document = Document(path, read_source(path))
    path.write_text("- [ ] Mop\n")
    with pytest.raises(FieldError):
        document.save()
    assert path.read_text() == "- [ ] Mop\n"


@WRITTEN
@pytest.mark.parametrize(
    ("changes", "old", "new"),
    [
        ({"name": "critic"}, "Name: reviewer", "Name: critic"),
        ({"tools": "Read, Bash"}, "Grep", "Bash"),
        ({"schedule": ""}, "cron: 0 7 * * *\n", ""),
        ({"watch": "*.py, docs"}, "opus\n", 'opus\nwatch: "*.py, docs"\n'),
        ({"prompt": "Read it.\n\n# Then\nReport."}, "Review it.", "Read it.\n\n# Then\nReport."),
    ],
)
def test_an_agent_keeps_its_layout(tmp_path, written, changes, old, new):
    document = Document(tmp_path / "reviewer.md", written(AGENT))
    change(document, changes)
    assert document.text == written(AGENT.replace(old, new))


@WRITTEN
def test_an_agent_in_json_keeps_its_layout(tmp_path, written):
    source = json.dumps({"Prompt": "Old", "tools": ["Read"], "tags": ["a"]}, indent="\t") + "\n"
    document = Document(tmp_path / "one.json", written(source))
    change(document, {"prompt": "New\nlines"})
    assert document.text == written(source.replace("Old", "New\\nlines"))
    assert form_of(document).name == "one"
