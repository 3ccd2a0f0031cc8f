"""Following a run from the terminal until it ends."""

import time
from collections.abc import Iterator
from typing import Any

import click

from jarvis.cli.output import duration, plain, print_json
from jarvis.client import Client
from jarvis.core.errors import JarvisError
from jarvis.core.printable import money

Json = dict[str, Any]

lane_option = click.option("--lane", help="A harness, a model and a way of billing. See `jarvis runs lanes`.")
detach_option = click.option("--detach", is_flag=True, help="Print the id and leave it running.")

_RETURN_SECONDS = 60


def started_client() -> Client:
    (client := Client()).start_daemon()
    return client


def events(client: Client) -> Iterator[Json]:
    """It goes on across a restart of the daemon. A snapshot means that events may have been missed."""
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
    shown, name = 0, run["id"]
    try:
        for event in events(client):
            for item in event.get("inbox") or filter(None, [event.get("item")]):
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
    """Exit 0 only on success."""
    if detach:
        return print_json(run) if as_json else click.echo(run["id"])
    click.secho(f"Run {run['id']} on the lane {run['lane']}, billed as {run['billing']}.", dim=True, err=True)
    run = follow(client, run, quiet=as_json)
    if as_json:
        print_json(run)
    if run["outcome"] != "success":
        raise JarvisError(f"{summary(run)}. {run['result']}")
    if not as_json:
        click.echo(plain(run["result"]))
    return click.secho(f"{(line := summary(run))[0].upper()}{line[1:]}.", fg="green", err=True)


def summary(run: Json) -> str:
    cost = "" if run["cost_usd"] is None else f", {dollars(run)}"
    return f"{run['outcome']} after {duration(run['ended_at'] - run['started_at'])}{cost}"


def dollars(run: Json) -> str | None:
    equivalent = " API equivalent" * (run["billing"] == "subscription")
    if run.get("on_credits"):
        equivalent += ", partly paid with usage credits"
    return None if run["cost_usd"] is None else f"{money(run['cost_usd'])}{equivalent}"


def show_messages(messages: list[Json], *, live: bool) -> None:
    """Live, each is one line on stderr, as the result follows on stdout."""
    for message in messages:
        role, text = message["role"], plain(message["text"]).strip()
        if role in ("user", "assistant") and not live:
            click.echo(f"\n{click.style(role, bold=True)}\n{text}")
        elif text and role != "user" and (role != "result" or message["failed"]):
            line = f"{plain(message['tool'])} {text}" if message["tool"] else text
            colour = "red" if message["failed"] else None
            click.secho(f"  {line.partition(chr(10))[0][:200]}", dim=True, fg=colour, err=live)


def warn_of(broken: list[Json]) -> None:
    for each in broken:
        click.secho(plain(each["message"]), fg="red", err=True)


def pairs(given: tuple[str, ...]) -> dict[str, str]:
    if odd := next((pair for pair in given if "=" not in pair), None):
        raise click.UsageError(f"Expected NAME=VALUE, not {odd!r}.")
    return dict(pair.split("=", 1) for pair in given)


def _tell_of(item: Json) -> None:
    verb = "answer" if item["kind"] == "question" else "approve"
    click.secho(f"  Waiting for you: {plain(item['summary'])}", fg="yellow", err=True)
    click.echo(f"  In another terminal: jarvis {verb} {item['id']}, or jarvis deny {item['id']}", err=True)
