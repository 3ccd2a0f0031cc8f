"""Following a run from the terminal until it ends."""

import time
from collections.abc import Iterator
from typing import Any

import click

from jarvis.cli.output import duration, plain, print_json, print_result
from jarvis.client import Client
from jarvis.core.errors import JarvisError
from jarvis.core.printable import money

Json = dict[str, Any]

lane_option = click.option("--lane", help="An agent, a model and a way of paying. See `jarvis runs lanes`.")
detach_option = click.option("--detach", is_flag=True, help="Print the id and leave it running.")

_RETURN_SECONDS = 60


def started_client() -> Client:
    client = Client()
    client.start_daemon()
    return client


def events(client: Client) -> Iterator[Json]:
    """Yield the daemon's events, also across a restart. A snapshot means that events may have been missed."""
    patience = time.monotonic() + _RETURN_SECONDS
    while time.monotonic() < patience:
        try:
            for _, event in client.events():
                yield event
        except (JarvisError, ConnectionError):
            time.sleep(0.2)
        else:
            patience = time.monotonic() + _RETURN_SECONDS
    raise JarvisError("The daemon has stopped. What was started goes on; see `jarvis runs` once the daemon is back.")


def follow(client: Client, run: Json, *, quiet: bool = False) -> Json:
    """Show the log and the run's requests on stderr, and return the finished run. Ctrl-C cancels it."""
    shown = 0
    name = run["id"]
    try:
        for event in events(client):
            for item in _items_in(event):
                if item["run"] == name and item["kind"] not in ("result", "failure"):
                    _tell_of(item)
            if event["type"] == "snapshot" or (event["type"] == "run.changed" and event["run"]["id"] == name):
                run = event.get("run") or client.call("runs.get", id=name)
                while not quiet and (page := client.call("runs.log", id=name, after=shown))["end"] > shown:
                    shown = page["end"]
                    show_messages(page["messages"], live=True)
                if run["status"] == "finished":
                    break
    except KeyboardInterrupt:
        run = client.call("runs.cancel", id=name)
    return run


def see_through(client: Client, run: Json, detach: bool, as_json: bool) -> None:
    """Follow a run and print its result, or with `detach` only its id. Any outcome but success is an error."""
    if detach:
        print_result(run, lambda run: run["id"], as_json)
        return
    click.secho(f"Run {run['id']} on the lane {run['lane']}, billed as {run['billing']}.", dim=True, err=True)
    run = follow(client, run, quiet=as_json)
    if as_json:
        print_json(run)
    if run["outcome"] != "success":
        raise JarvisError(f"{summary(run)}. {run['result']}")
    if not as_json:
        click.echo(plain(run["result"]))
    outcome = summary(run)
    click.secho(f"{outcome[0].upper()}{outcome[1:]}.", fg="green", err=True)


def summary(run: Json) -> str:
    """Return a finished run's outcome, time and cost."""
    text = f"{run['outcome']} after {duration(run['ended_at'] - run['started_at'])}"
    if run["cost_usd"] is not None:
        text += f", {dollars(run)}"
    return text


def dollars(run: Json) -> str | None:
    """Return what a run cost and who paid, or None if the cost is unknown."""
    if run["cost_usd"] is None:
        return None
    text = money(run["cost_usd"])
    if run["billing"] == "subscription":
        text += " API equivalent"
    if run.get("on_credits"):
        text += ", partly paid with usage credits"
    return text


def show_messages(messages: list[Json], *, live: bool) -> None:
    """Print a run's messages. Live, each is one line on stderr, as the result follows on stdout."""
    for message in messages:
        role = message["role"]
        text = plain(message["text"]).strip()
        if role in ("user", "assistant") and not live:
            click.echo(f"\n{click.style(role, bold=True)}\n{text}")
        elif text and role != "user" and (role != "result" or message["failed"]):
            line = text.partition("\n")[0]
            if message["tool"]:
                line = f"{plain(message['tool'])} {line}"
            colour = "red" if message["failed"] else None
            click.secho(f"  {line[:200]}", dim=True, fg=colour, err=live)


def warn(message: str) -> None:
    click.secho(plain(message), fg="red", err=True)


def pairs(given: tuple[str, ...]) -> dict[str, str]:
    """Return arguments of the form NAME=VALUE as a dictionary."""
    for pair in given:
        if "=" not in pair:
            raise click.UsageError(f"Expected NAME=VALUE, not {pair!r}.")
    return dict(pair.split("=", 1) for pair in given)


def _items_in(event: Json) -> list[Json]:
    """Return the inbox items of a snapshot, or the one that an event opens."""
    if event.get("item"):
        return [event["item"]]
    return event.get("inbox") or []


def _tell_of(item: Json) -> None:
    verb = "answer" if item["kind"] == "question" else "approve"
    click.secho(f"  Waiting for you: {plain(item['summary'])}", fg="yellow", err=True)
    click.echo(f"  In another terminal: jarvis {verb} {item['id']}, or jarvis deny {item['id']}", err=True)
