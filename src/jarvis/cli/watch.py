"""`jarvis watch`: the sessions and the inbox, live."""

import json
import sys
import time
from collections.abc import Iterator
from typing import Any

import click

from jarvis.client import Client
from jarvis.core.errors import JarvisError


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print each event as a line of JSON, as when piped.")
@click.option("--after", type=int, help="With --json: resume after the event with this `seq`.")
def watch(as_json: bool, after: int | None) -> None:
    """See and answer the inbox and the sessions, live in the terminal."""
    client = Client()
    client.call("daemon.status")
    if as_json or not sys.stdout.isatty():
        for position, event in _follow(client, after):
            click.echo(json.dumps({"seq": position, **event}))
    from jarvis.cli.watch_app.app import Watch

    Watch(client, _follow(client, None)).run()


def _follow(client: Client, position: int | None) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yield every event once with its position, across restarts of the daemon."""
    while True:
        try:
            for position, event in client.events(position):  # noqa: B020
                yield position, event
        except (JarvisError, ConnectionError):
            pass
        time.sleep(0.5)
