"""A box is ticked only for a task that was done and checked."""

import pytest

from jarvis.core.errors import InvalidError
from jarvis.runs.documents import split_front_matter
from jarvis.runs.todos.briefing import admits_failure, settings_of
from jarvis.runs.todos.lists import Lists
from tests.rig import anthropic

SETTINGS = "---\ncheck: make test\ndisallowed_tools: Bash\n---\n"


@pytest.mark.parametrize("above", ["", "# Tasks\n\n", "<!-- A\nnote -->\n", "\ufeff\n# Tasks\n<!-- a -->\n"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_front_matter_may_stand_under_a_title_or_a_comment(tmp_path, above, newline):
    text = f"{above}{SETTINGS}- [ ] Work\n"
    (tmp_path / "tasks.md").write_bytes(text.replace("\n", newline).encode())
    lists = Lists(tmp_path, tmp_path / "tasks.md")
    [todo] = lists.roots()
    options = settings_of(*lists.find(todo.id))[0]
    assert (options.check, options.denied_tools, todo.line) == ("make test", ("Bash",), text.count("\n"))
    assert split_front_matter(text)[0]["disallowed_tools"] == "Bash"


def test_settings_further_down_are_refused_and_prose_between_rules_is_not_settings():
    with pytest.raises(InvalidError, match="line 2: move this front matter to the top"):
        split_front_matter(f"Some words.\n{SETTINGS}")
    for text in (f"An example:\n```\n{SETTINGS}```\n", "# Tasks\n---\nNote: soon\n- [ ] Work\n---\n"):
        assert split_front_matter(text) == ({}, text)


def test_an_answer_that_admits_failure_is_told_from_one_that_mentions_it():
    admissions = [
        "**NOT DONE**: no access",
        "I could not do it.",
        "Sorry, I can't.",
        "I’m unable to",
        "I wasn't able to",
    ]
    assert all(map(admits_failure, admissions))
    assert not any(map(admits_failure, ["Done.", "Users could not sign in, and now can.", "Not doneness", ""]))


def test_a_task_that_the_agent_could_not_do_stays_open_and_a_ticket_keeps_its_check(machine, shop):
    shop.write(".jarvis/todos/a.md", "- [ ] HARD\n- [ ] CHECKED\n  ```agent-parameters\n  check: exit 7\n  ```\n")
    shop.claude.model.script("HARD", anthropic.say("I could not do it."))
    machine.run("git", "-c", "user.name=Test", "-c", "user.email=test@localhost", "commit", "--allow-empty", "-m.")
    machine.jarvis("trust")
    assert "could not do it" in machine.refused("todo", "run", machine.json("todo", "list")[0]["id"])
    assert not machine.json("todo", "list")[0]["done"]

    machine.jarvis("fleet", "stop")
    check = machine.json("fleet", "add-todos", "--check", "true")[1]["check"]
    assert machine.run("sh", "-c", check, check=False).returncode == 7
