"""Printing for people and for scripts."""

import json
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import click

from jarvis.cli.tables import age, coloured, duration, table
from jarvis.cli.terminal import plain

__all__ = ["age", "coloured", "duration", "json_option", "plain", "print_json", "print_result", "table"]

T = TypeVar("T")

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON value.")


def print_result(result: T, describe: Callable[[T], str | Iterable[str]], as_json: bool) -> None:
    """Print a command's result as JSON, or else the text or the lines that `describe` makes of it."""
    if as_json:
        print_json(result)
        return
    text = describe(result)
    if isinstance(text, str):
        click.echo(text)
        return
    for line in text:
        click.echo(line)


def print_json(value: Any) -> None:
    """Print one JSON value. It may hold msgspec structs."""
    click.echo(json.dumps(value, default=_to_builtins))


def _to_builtins(value: Any) -> Any:
    import msgspec  # most commands print what the daemon sent, and need not load it

    return msgspec.to_builtins(value)
