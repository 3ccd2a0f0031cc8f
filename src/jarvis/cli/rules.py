"""`jarvis rules`: lasting answers to kinds of request."""

import json
import os
import re
import shlex
import sys
import time
from collections.abc import Iterator
from typing import Any

import click

from jarvis.cli.consent import agree, yes_option
from jarvis.cli.following import started_client
from jarvis.cli.output import duration, json_option, plain, print_result, table
from jarvis.client import Client
from jarvis.core.errors import InvalidError
from jarvis.core.home import Home

Json = dict[str, Any]

_MINUTES = {"m": 1, "h": 60, "d": 1440}


def _minutes(context: click.Context, option: click.Parameter, value: str | None) -> int | None:
    if value is None:
        return None
    if not re.fullmatch(r"\d{1,6}[mhd]", value):
        raise click.BadParameter("Give a time such as 30m, 8h or 7d.")
    return int(value[:-1]) * _MINUTES[value[-1]]


_for_option = click.option("--for", "minutes", metavar="TIME", callback=_minutes, help="Such as 30m, 8h or 7d.")
_everywhere_option = click.option("--everywhere", is_flag=True, help="For all projects, and not only this one.")


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def rules(context: click.Context, as_json: bool) -> None:
    """List and make the rules that answer requests for you."""
    if context.invoked_subcommand is None:
        import msgspec

        from jarvis.rules.book import read_book

        print_result(msgspec.to_builtins(read_book(Home(), time.time())), _book_lines, as_json)


@rules.command()
@click.argument("name", type=click.Choice(["reads", "checks"]))
@click.option("--here", is_flag=True, help="Only for this project.")
@_for_option
def preset(name: str, here: bool, minutes: int | None) -> None:
    """Allow what only reads inside a project, or a trusted project's tests, linters and type checks."""
    started_client().call("rules.add", preset=name, project=os.getcwd() if here else None, minutes=minutes)
    click.echo(f"The preset {name} is on. `jarvis rules remove {name}` turns it off.")
    if name == "checks":
        click.echo("It applies in the projects where you have run `jarvis trust`.")


@rules.command()
@click.argument("pattern")
@_everywhere_option
@_for_option
@yes_option
def allow(pattern: str, everywhere: bool, minutes: int | None, yes: bool) -> None:
    """Allow a command, such as 'git commit *', or commands like the open request with this id."""
    client = started_client()
    wanted: Json = {"patterns": [pattern], "project": os.getcwd(), "minutes": minutes}
    for item in client.call("inbox.list"):
        if item["id"] == pattern:
            wanted = {"request": pattern, "project": item["project_folder"], "minutes": minutes}
    if everywhere:
        wanted["project"] = None
    for line in coverage_lines(client.call("rules.preview", **wanted)):
        click.echo(line)
    agree(yes, "Allow this without asking?", f"rules allow {shlex.quote(pattern)}", default=False)
    client.call("rules.add", **wanted)
    click.echo("allowed")


@rules.command()
@click.argument("pattern")
@click.option("--reason", "-m", help="What the agent is told.")
@_everywhere_option
@_for_option
def deny(pattern: str, reason: str | None, everywhere: bool, minutes: int | None) -> None:
    """Refuse every request that holds a command, such as 'git push --force'."""
    project = None if everywhere else os.getcwd()
    added = started_client().call(
        "rules.add", patterns=[pattern], decision="deny", reason=reason, project=project, minutes=minutes
    )
    click.echo("\n".join(_rule_lines(added)))


@rules.command()
@click.argument("rule", metavar="ID")
def remove(rule: str) -> None:
    """Remove a rule, or turn off a preset."""
    started_client().call("rules.remove", id=rule)
    click.echo("removed")


@rules.command()
def pause() -> None:
    """Have every request ask again, until `jarvis rules resume`."""
    started_client().call("rules.pause", paused=True)
    click.echo("paused")


@rules.command()
def resume() -> None:
    """Apply the rules again after a pause."""
    started_client().call("rules.pause", paused=False)
    click.echo("resumed")


@rules.command()
@json_option
def suggest(as_json: bool) -> None:
    """Suggest rules for what you keep approving."""
    print_result(Client().call("rules.suggest"), _suggestion_lines, as_json)


@rules.command()
def test() -> None:
    """Say what the rules would do here with each command on stdin, given as one JSON string a line. Nothing runs."""
    from jarvis.core.git import repository_of
    from jarvis.rules.book import read_book
    from jarvis.rules.deciding import decide
    from jarvis.rules.requests import command_parts, place_of
    from jarvis.runs.project import is_in_trusted_project

    home = Home()
    cwd = os.getcwd()
    book = read_book(home, time.time())
    place = place_of(cwd, cwd)
    project = repository_of(cwd)
    trusted = is_in_trusted_project(home, cwd)
    for number, line in enumerate(sys.stdin.buffer, 1):
        if line.strip():
            command = _command_in(line, number)
            decided = decide(command, command_parts(command, place), book, project, trusted=trusted)
            click.echo(json.dumps({"decision": decided.decision, "risk": decided.risk, "reason": decided.reason}))


def _command_in(line: bytes, number: int) -> str:
    try:
        command = json.loads(line)
    except (ValueError, RecursionError):
        command = None
    if not isinstance(command, str):
        raise InvalidError(f'Line {number} is not a JSON string, such as "git status".')
    return command


def coverage_lines(coverage: Json) -> Iterator[str]:
    """Yield the lines that show new rules and what they would cover."""
    yield from _rule_lines(coverage["rules"])
    yield f"Open requests that this answers: {len(coverage['open'])}"
    yield from (f"  {plain(summary)}" for summary in coverage["open"])
    yield f"Earlier prompts that it would have saved: {coverage['saved']}"
    yield from (f"  {plain(command)}" for command in coverage["examples"])


def _book_lines(book: Json) -> Iterator[str]:
    if book["paused"]:
        yield "All rules are paused. `jarvis rules resume` applies them again."
    if book["rules"]:
        yield from _rule_lines(book["rules"])
    else:
        yield "There are no rules, so every request asks. Start with `jarvis rules preset reads`."


def _rule_lines(listed: list[Json]) -> Iterator[str]:
    """Yield a line for each rule. It is no table, because a pattern must never be cut short."""
    for rule in listed:
        what = f"the preset {rule['pattern']}" if rule["preset"] else f"`{rule['pattern']}`"
        line = f"{rule['id']}  {rule['decision']} {what} in {rule['project'] or 'all projects'}"
        if rule["expires_at"]:
            line += f" for {duration(rule['expires_at'] - time.time())}"
        if rule["reason"]:
            line += f": {rule['reason']}"
        yield plain(line)


def _suggestion_lines(suggestions: list[Json]) -> list[str]:
    if not suggestions:
        return ["There is nothing to suggest until you have approved the same kind of command twice."]
    rows = []
    for each in suggestions:
        commands = [f"jarvis rules allow {shlex.quote(pattern)}" for pattern in each["patterns"]]
        command = " && ".join(commands) or f"jarvis rules preset {each['preset']}"
        rows.append((str(each["saved"]), os.path.basename(each["project"] or "all"), command))
    return table(("SAVED", "PROJECT", "COMMAND"), rows, right=(0,))
