"""Turning a task into an order for the launcher."""

import functools
import re
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from jarvis.core.errors import InvalidError
from jarvis.runs import log
from jarvis.runs.agents.files import find_agent, listed, read_agents
from jarvis.runs.documents import LineError, parse_yaml, printable
from jarvis.runs.folders import folders_of
from jarvis.runs.front_matter import find_front_matter
from jarvis.runs.model import Proof
from jarvis.runs.options import Fields, Options, text
from jarvis.runs.order import Order
from jarvis.runs.project import mcp_servers
from jarvis.runs.todos.lists import TaskList
from jarvis.runs.todos.parsing import Entry, Todo

_LISTED_AGENTS = 50
_LAST_WORDS = "Leave the task list as it is. If you could not finish the task, begin your answer with NOT DONE."
_ADMISSION = re.compile(
    r"(?i)\W*(?:not done\b|(?:(?:sorry|unfortunately)\W+(?:but )?)?(?:I\W+(?:was |am |m |have )?)?"
    r"(?:could ?n.t|can ?n?.t|unable to|failed to|(?:not|wasn.t) able to)\b)"
)


def order_for(project: Path, entry: Entry, source: TaskList, lane: str | None) -> Order:
    todo = entry.todo
    try:
        options, agent_name, values, notes = settings_of(entry, source)
    except LineError as error:
        raise InvalidError(f"{todo.file}, {error}") from error
    parts = [describe(entry) + listed("Parameters", values)]
    if agent_name:
        agent = find_agent(project, agent_name)
        options = options.over(agent.options)
        parts.insert(0, agent.prompt_with(values))
    else:
        agents, _ = read_agents(project)
        known = {each.name: f"{each.description} ({each.file})" for each in agents[:_LISTED_AGENTS]}
        if known:
            title = "The project has instructions for these kinds of work, to read if one fits"
            parts.append(listed(title, known).strip())
    if options.check:
        parts.append(f"Afterwards this check must pass: {options.check}")
    return Order(
        kind="todo",
        name=todo.text,
        subject=todo.id,
        project=str(project),
        job=options.job("\n\n".join([*parts, _LAST_WORDS]), project, mcp_servers=mcp_servers(project)),
        logs=project / folders_of(project).todo_logs,
        log=f"{log.stamp()}_{todo.id}.jsonl",
        lane=lane or options.lane,
        timeout_seconds=options.timeout_seconds,
        proof=Proof(options.check),
        notes=notes,
    )


def admits_failure(answer: str) -> bool:
    """Return whether an agent's answer opens by saying that it did not do its task."""
    return bool(_ADMISSION.match(answer))


def describe(entry: Entry) -> str:
    """Return a task as the text of a prompt."""
    todo = entry.todo
    lines = [f"Task: {todo.text}", *entry.notes]
    if todo.priority:
        lines.append(f"Priority: {todo.priority}")
    parents = entry.place[2:]
    if parents:
        lines.append(f"It is part of: {' > '.join(parents)}")
    if todo.children:
        lines += ["Subtasks:", *_outline(todo, "")]
    return printable("\n".join(lines))


def settings_of(entry: Entry, source: TaskList) -> tuple[Options, str | None, dict[str, str], tuple[str, ...]]:
    """Return a task's options, its agent, the values for its prompt, and warnings.

    Tools come from the file's front matter, never from a task's parameters.
    """
    shared = shared_fields(source)
    own = own_fields(entry)
    options = replace(own.limits(), lane=own.take(text, "lane"), check=own.take(text, "check")).over(shared.options())
    for_all = shared.take(text, "agent")
    agent = own.take(text, "agent") or for_all
    values, ignored = own.parameters()
    return options, agent, values, (*ignored, *shared.unknown())


def shared_fields(source: TaskList) -> Fields:
    """Return the keys of a list's front matter."""
    return Fields(*_front_matter(source.text))


def own_fields(entry: Entry) -> Fields:
    """Return the keys of a task's own block of parameters."""
    block = textwrap.dedent(printable("\n".join(entry.parameters)))
    return Fields(parse_yaml(block, entry.parameters_line), block, entry.parameters_line)


@functools.lru_cache(maxsize=4)
def _front_matter(source: str) -> tuple[dict[str, Any], str]:
    """Return the front matter's values and its text. It is cached, as each task of a long list asks for it."""
    document = printable(source).removeprefix("\ufeff").replace("\r\n", "\n")
    found = find_front_matter(document)
    if not found:
        return {}, ""
    return parse_yaml(found.settings, found.first_line), document[: found.end]


def _outline(todo: Todo, indent: str) -> Iterator[str]:
    for child in todo.children:
        yield f"{indent}- [{'x' if child.done else ' '}] {child.text}"
        yield from _outline(child, indent + "  ")
