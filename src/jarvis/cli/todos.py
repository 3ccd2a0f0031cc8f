"""`jarvis todo`."""

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from jarvis.cli.following import detach_option, follow, lane_option, see_through, started_client, summary, warn
from jarvis.cli.output import json_option, plain, print_json, print_result, table
from jarvis.core.errors import JarvisError
from jarvis.core.home import Home

if TYPE_CHECKING:
    from jarvis.runs.todos.parsing import Todo


@click.group()
def todo() -> None:
    """List and run the tasks in .jarvis/todos."""


@todo.command("list")
@json_option
def list_todos(as_json: bool) -> None:
    """List this project's tasks. A broken file is named on stderr."""
    from jarvis.runs.project import find_project
    from jarvis.runs.todos.lists import Lists

    lists = Lists(find_project(os.getcwd(), Home()))
    for file in lists.broken:
        warn(file.message)
    print_result(lists.roots(), _tasks_table, as_json)


@todo.command("run")
@click.argument("todo_id", metavar="[ID]", required=False)
@click.option("--all", "every", is_flag=True, help="Every open task, one after another, by priority.")
@lane_option
@detach_option
@json_option
def run_todo(todo_id: str | None, every: bool, lane: str | None, detach: bool, as_json: bool) -> None:
    """Run a task, wait, and tick its box if it succeeds. It exits 0 only on success."""
    if bool(todo_id) == every:
        raise click.UsageError("Give a task's id, or --all.")
    client = started_client()
    if todo_id:
        run = client.call("todos.run", project=os.getcwd(), id=todo_id, lane=lane)
        see_through(client, run, detach, as_json)
        return
    queue = client.call("todos.run_all", project=os.getcwd(), lane=lane)
    while queue["running"] and not detach:
        run = client.call("runs.get", id=queue["running"])
        click.secho(plain(run["name"]), bold=True, err=True)
        click.echo(f"  {summary(follow(client, run, quiet=as_json))}", err=True)
        queue = client.call("todos.queue", project=queue["project"])
    if as_json:
        print_json(queue)
    if queue["failures"]:
        raise JarvisError(f"Not every task succeeded. {'; '.join(queue['failures'])}")
    click.echo("It has started." if queue["running"] else "No task is left to run.", err=True)


def _tasks_table(todos: list["Todo"]) -> list[str]:
    if not todos:
        return ["No tasks. `jarvis init` starts a list."]
    return table(("ID", "PRIORITY", "FILE", "TASK"), list(_rows(todos, 0)))


def _rows(todos: list["Todo"], depth: int) -> Iterator[tuple[str | None, ...]]:
    for each in todos:
        box = "[x]" if each.done else "[ ]"
        yield each.id, each.priority, os.path.basename(each.file), f"{'· ' * depth}{box} {each.text}"
        yield from _rows(each.children, depth + 1)
