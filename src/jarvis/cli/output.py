"""Printing for people and for scripts."""

import json
from typing import Any

import click

from jarvis.cli.tables import age, coloured, duration, table
from jarvis.cli.terminal import plain

__all__ = ["age", "coloured", "duration", "json_option", "plain", "print_json", "table"]

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON value.")


def print_json(value: Any) -> None:
    click.echo(json.dumps(value))
