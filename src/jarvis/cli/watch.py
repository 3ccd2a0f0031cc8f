"""`jarvis watch`: the sessions and the inbox, live."""

import json
import shutil
import sys
import threading
import time
from collections.abc import Iterator
from typing import Any

import click

from jarvis.cli.listing import session_lines
from jarvis.cli.output import age, plain, table
from jarvis.client import Client
from jarvis.core.errors import JarvisError

_FRAME_SECONDS = 0.05
_CLOCK_SECONDS = 1


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print each event as a line of JSON, as when piped.")
@click.option("--after", type=int, help="With --json: resume after the event with this `seq`.")
def watch(as_json: bool, after: int | None) -> None:
    """Follow the sessions and the inbox live."""
    client = Client()
    client.call("daemon.status")
    if as_json or not sys.stdout.isatty():
        for position, event in _follow(client, after):
            click.echo(json.dumps({"seq": position, **event}))
    changed = threading.Event()

    def listen() -> None:
        for _ in _follow(client, None):
            changed.set()

    threading.Thread(target=listen, daemon=True).start()
    click.echo("\x1b[?1049h\x1b[?25l\x1b[?7l", nl=False)  # the other screen, no cursor, no wrapping
    try:
        while True:
            changed.clear()
            lines = _screen(client)[: shutil.get_terminal_size().lines]
            click.echo("\x1b[H" + "\x1b[K\n".join(lines) + "\x1b[J", nl=False)
            time.sleep(_FRAME_SECONDS)
            changed.wait(_CLOCK_SECONDS)
    except KeyboardInterrupt:
        pass
    finally:
        click.echo("\x1b[?7h\x1b[?25h\x1b[?1049l", nl=False)


def _follow(client: Client, position: int | None) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yield every event once with its position, across restarts of the daemon."""
    while True:
        try:
            for position, event in client.events(position):  # noqa: B020
                yield position, event
        except (JarvisError, ConnectionError):
            pass
        time.sleep(0.5)


def _screen(client: Client) -> list[str]:
    try:
        listed = client.call("sessions.list")
        items = client.call("inbox.list")
    except JarvisError as error:
        return [click.style(plain(str(error)), fg="red"), "Waiting for it to come back. Ctrl-C leaves."]
    statuses = [session["status"] for session in listed]
    counts = (f"{statuses.count(status)} {status}" for status in ("waiting", "working", "done"))
    lines = [f"{click.style('Jarvis', bold=True)}  {' · '.join(counts)}  {click.style('Ctrl-C leaves', dim=True)}", ""]
    if items:
        rows = [(i["id"], i["kind"], age(i["opened_at"]), i["project"], i["summary"]) for i in items]
        lines += [*table(("INBOX", "KIND", "FOR", "PROJECT", "SUMMARY"), rows, right=(2,), colour=1), ""]
    return lines + session_lines(listed)
