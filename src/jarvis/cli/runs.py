"""`jarvis run` and `jarvis runs`."""

import os
import time
from pathlib import Path
from typing import Any

import click

from jarvis.cli import following
from jarvis.cli.amounts import DOLLARS, IN_SECONDS
from jarvis.cli.following import Json, detach_option, lane_option, see_through, started_client
from jarvis.cli.output import age, duration, json_option, print_json, print_result, table
from jarvis.client import Client
from jarvis.core.printable import money

run_argument = click.argument("run_id", metavar="ID")


@click.command()
@click.argument("prompt")
@lane_option
@click.option("--model")
@click.option("--effort")
@click.option("--tools", multiple=True, help="Allowed without asking, inside this folder and the sandbox.")
@click.option("--unattended", is_flag=True, help="Refuse anything else, rather than ask in the inbox.")
@click.option("--budget", "budget_usd", type=DOLLARS, help="In dollars.")
@click.option("--timeout", "timeout_seconds", type=IN_SECONDS, help="In seconds, or such as 1h30m.")
@click.option("--check", help="A shell command that must pass afterwards.")
@click.option("--schema", type=click.Path(exists=True, path_type=Path), help="A JSON Schema for the answer.")
@detach_option
@json_option
def run(schema: Path | None, detach: bool, as_json: bool, **given: Any) -> None:
    """Run a prompt headless in this folder. It exits 0 only on success."""
    if schema:
        from jarvis.core.jsonfile import parse_json

        given["schema"] = parse_json(schema.read_bytes(), schema, dict[str, Any])  # it may be a pipe
    client = started_client()
    see_through(client, client.call("runs.start", cwd=os.getcwd(), **given), detach, as_json)


@click.group(invoke_without_command=True)
@click.option("--limit", default=30, show_default=True, help="How many of the latest.")
@json_option
@click.pass_context
def runs(ctx: click.Context, limit: int, as_json: bool) -> None:
    """List runs, read their logs, and pause or cancel them."""
    if ctx.invoked_subcommand is None:
        print_result(Client().call("runs.list", limit=limit), _runs_table, as_json)


@runs.command()
@run_argument
@json_option
def log(run_id: str, as_json: bool) -> None:
    """Print a run's log."""
    client = Client()
    messages = []
    position = 0
    while (page := client.call("runs.log", id=run_id, after=position, limit=5000))["end"] > position:
        messages += page["messages"]
        position = page["end"]
    if as_json:
        print_json(messages)
        return
    following.show_messages(messages, live=False)
    found = client.call("runs.get", id=run_id)
    if found["outcome"]:
        click.echo(f"\nOutcome: {following.summary(found)}")
    else:
        click.echo(f"\nIt is {found['status']}.")


@runs.command()
@run_argument
@json_option
def wait(run_id: str, as_json: bool) -> None:
    """Follow a run to its end. It exits 0 only on success."""
    client = Client()
    see_through(client, client.call("runs.get", id=run_id), False, as_json)


@runs.command()
@run_argument
def cancel(run_id: str) -> None:
    """End a run, and every process of it."""
    click.echo(Client().call("runs.cancel", id=run_id)["outcome"])


@runs.command()
@run_argument
def pause(run_id: str) -> None:
    """Freeze a run."""
    click.echo(Client().call("runs.pause", id=run_id)["status"])


@runs.command("continue")
@run_argument
def carry_on(run_id: str) -> None:
    """Let a paused run go on."""
    click.echo(Client().call("runs.continue", id=run_id)["status"])


@runs.command()
@json_option
def stats(as_json: bool) -> None:
    """Show outcomes, time and cost, for each agent and kind of run."""
    print_result(Client().call("runs.statistics"), _statistics_table, as_json)


@runs.command()
@json_option
def lanes(as_json: bool) -> None:
    """List the lanes that a run can take. A lane is an agent, a model and a way of paying."""
    print_result(started_client().call("runs.lanes"), _lanes_table, as_json)


def _statistics_table(found: Json) -> list[str]:
    rows = []
    for tally in (*found["by_name"], found["total"]):
        cost = money(tally["cost_usd"])
        if tally["unpriced"]:
            cost += f" + {tally['unpriced']} unpriced"
        outcomes = ", ".join(f"{count} {outcome}" for outcome, count in tally["outcomes"].items())
        rows.append((tally["key"], str(tally["runs"]), duration(tally["seconds"]), cost, outcomes))
    return table(("WHAT", "RUNS", "TIME", "COST", "OUTCOMES"), rows, right=(1, 2, 3))


def _lanes_table(found: Json) -> list[str]:
    rows = []
    for name, lane in found["lanes"].items():
        if name == found["default"]:
            name += " (default)"
        context = None
        if lane.get("context_window"):
            context = f"{lane['context_window']:,}"
        rows.append((name, *map(lane.get, ("harness", "model", "effort", "billing", "bank", "class")), context))
    return table(("LANE", "HARNESS", "MODEL", "EFFORT", "BILLING", "QUOTA ACCOUNT", "CLASS", "CONTEXT"), rows)


def _runs_table(listed: list[Json]) -> list[str]:
    if not listed:
        return ["No runs yet."]
    headers = ("ID", "STATUS", "AGE", "TOOK", "COST", "PROJECT", "LANE", "KIND", "NAME")
    return table(headers, list(map(_row, listed)), right=(2, 3, 4), colour=1, spare=("LANE", "TOOK", "COST"))


def _row(found: Json) -> tuple[str | None, ...]:
    return (
        found["id"],
        found["outcome"] or found["status"],
        age(found["started_at"]),
        duration((found["ended_at"] or time.time()) - found["started_at"]),
        None if found["cost_usd"] is None else money(found["cost_usd"]),
        os.path.basename(found["project"]),
        *map(found.get, ("lane", "kind", "name")),
    )
