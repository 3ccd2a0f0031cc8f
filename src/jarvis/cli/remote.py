"""`jarvis remote`, and `jarvis bridge` at its far end."""

import json
import os
import sys
import threading
from typing import Any

import click

from jarvis.cli.following import started_client
from jarvis.cli.output import json_option, print_result, table
from jarvis.client import Client
from jarvis.core.errors import JarvisError

_PASSED_ON = ("snapshot", "session.", "inbox.")


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def remote(ctx: click.Context, as_json: bool) -> None:
    """Bring the sessions and requests of other machines into this inbox, over SSH."""
    if ctx.invoked_subcommand is None:
        print_result(Client().call("remote.list"), _describe, as_json)


@remote.command()
@click.argument("host")
@click.option("--program", help="The path of `jarvis` there, if it is in no usual place.")
def add(host: str, program: str | None) -> None:
    """Follow the Jarvis on HOST. `ssh HOST` must work without a prompt."""
    click.echo(_describe(started_client().call("remote.add", host=host, program=program)))


@remote.command()
@click.argument("host")
def remove(host: str) -> None:
    """Stop following HOST."""
    click.echo(_describe(started_client().call("remote.remove", host=host)))


@click.command()
def bridge() -> None:
    """Carry events and calls on stdio, for `jarvis remote` on another machine."""
    client = started_client()
    writing = threading.Lock()

    def write(line: dict[str, Any]) -> None:
        with writing:
            print("\n" + json.dumps(line), flush=True)

    def answer(asked: dict[str, Any]) -> None:
        try:
            write({"id": asked["id"], "result": client.send(asked["action"], asked["params"])})
        except JarvisError as error:
            write({"id": asked["id"], "error": str(error)})

    def listen() -> None:
        for line in sys.stdin:
            threading.Thread(target=answer, args=(json.loads(line),), daemon=True).start()
        os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    for _, event in client.events():
        if event["type"].startswith(_PASSED_ON):
            write({"event": event})
    print("The daemon there has stopped.", file=sys.stderr, flush=True)
    os._exit(1)  # the thread that reads would hold up an ordinary exit


def _describe(listed: list[dict[str, Any]]) -> str:
    if not listed:
        return "No other machines."
    rows = [(each["host"], str(each["sessions"]), each["problem"] or "connected") for each in listed]
    return "\n".join(table(("HOST", "SESSIONS", "LINK"), rows, right=(1,)))
