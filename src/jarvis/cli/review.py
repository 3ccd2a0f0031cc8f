"""Commands that show, undo and ship a session's changes, and that look after its workspace."""

import base64
import sys
from collections.abc import Iterator
from typing import Any

import click

from jarvis.cli.output import json_option, plain, print_json, print_result, table
from jarvis.client import Client

_COLOURS = {"diff ": "yellow", "@@": "cyan", "+": "green", "-": "red"}

turn_option = click.option("--turn", type=click.IntRange(1), metavar="N", help="One turn, by its number.")


@click.command()
@click.argument("name")
@click.option("--uncommitted", "scope", flag_value="uncommitted", help="Only what is not committed.")
@click.option("--last-turn", "scope", flag_value="turn", help="The latest turn that changed a file.")
@turn_option
@click.option("--since-review", "scope", flag_value="since_review", help="All since your last review.")
@click.option("--stat", is_flag=True, help="List the files with their counts, and the turns.")
@json_option
def diff(name: str, scope: str | None, turn: int | None, stat: bool, as_json: bool) -> None:
    """Print a session's or a ticket's changes.

    It prints the whole branch as a unified diff, with what is uncommitted and with new files.
    """
    if turn:
        scope = "turn"
    asked = {"name": name, "scope": scope or "branch", "turn": turn}
    if as_json:
        print_json(Client().call("review.diff", **asked))
        return
    if stat:
        result = Client().call("review.diff", **asked)
        print_result(result, _describe_files, as_json=False)
    else:
        result = Client().call("review.patch", **asked)
        _print_patch(base64.b64decode(result["base64"]))
    for note in result["notes"]:
        click.echo(plain(note), err=True)


@click.command()
@click.argument("name")
@click.argument("file", required=False)
@turn_option
@click.option("--redo", is_flag=True, help="Undo the latest undo.")
def undo(name: str, file: str | None, turn: int | None, redo: bool) -> None:
    """Undo a session's latest turn, or its changes to a file.

    FILE is a path as `jarvis diff` prints it. With --turn, only that turn's changes to it are undone.
    """
    client = Client()
    if redo and (file or turn):
        raise click.UsageError("--redo takes no file and no turn.")
    if redo:
        click.echo(plain(f"Restored {', '.join(client.call('review.redo', name=name))}."))
        return
    scope = "turn"
    if file and not turn:
        scope = "branch"
    seen = client.call("review.diff", name=name, scope=scope, turn=turn)
    written = client.call("review.undo", name=name, base=seen["base"], tree=seen["tree"], path=file)
    click.echo(plain(f"Undid the changes to {', '.join(written)}. `jarvis undo {name} --redo` brings them back."))


@click.command()
@click.argument("name")
@click.option("--message", "-m", default="", help="For the commit of what is uncommitted. Default: the first prompt.")
@click.option("--check", metavar="COMMAND", help="A command that must pass, besides the project's.")
@json_option
def ship(name: str, message: str, check: str | None, as_json: bool) -> None:
    """Commit a session's work, and have it checked and merged."""
    ticket = Client().call("review.ship", name=name, message=message, check=check)
    print_result(ticket, _describe_shipped, as_json)


@click.group()
def workspace() -> None:
    """List and archive the workspaces of your sessions."""


@workspace.command("list")
@json_option
def list_workspaces(as_json: bool) -> None:
    """List the workspaces, with their state and size."""
    print_result(Client().call("workspaces.list"), _describe_workspaces, as_json)


@workspace.command()
@click.argument("name")
def archive(name: str) -> None:
    """Free a workspace's disk. Work that is not merged stays on its branch."""
    click.echo(plain(Client().call("workspaces.archive", name=name)))


def _print_patch(patch: bytes) -> None:
    """Print a diff byte for byte, except at a terminal, which must not obey what an agent wrote."""
    if not sys.stdout.isatty():
        sys.stdout.buffer.write(patch)
        return
    for line in patch.decode(errors="replace").replace("\r\n", "\n").split("\n")[:-1]:
        colour = next((colour for start, colour in _COLOURS.items() if line.startswith(start)), None)
        click.secho(plain(line.expandtabs()), fg=colour)


def _describe_files(result: dict[str, Any]) -> Iterator[str]:
    for file in result["files"]:
        counts = f"+{file['added']} -{file['removed']}"
        if file["binary"]:
            counts = "binary"
        yield plain(f"{file['status']:9} {counts:12} {file['path']}")
    if result["turns"]:
        yield f"Turns with changes: {', '.join(str(turn['number']) for turn in result['turns'])}"


def _describe_shipped(ticket: dict[str, Any]) -> str:
    return plain(f"It is on its way to {ticket['target']}. `jarvis fleet show {ticket['id']}` follows it.")


def _describe_workspaces(rows: list[dict[str, Any]]) -> str | list[str]:
    if not rows:
        return "There are no workspaces. `jarvis start --worktree NAME` makes one."
    lines = []
    for row in rows:
        size = "unknown"
        if row["bytes"] is not None:
            size = f"{row['bytes'] / 1e6:,.1f} MB"
        lines.append((row["workspace"]["name"], row["project"], row["state"], size, row["workspace"]["folder"]))
    return table(("NAME", "PROJECT", "STATE", "SIZE", "FOLDER"), lines)
