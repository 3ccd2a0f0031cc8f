"""`jarvis chief`."""

import os
import time
from typing import Any

import click

from jarvis.cli.following import lane_option, started_client
from jarvis.cli.output import json_option, plain, print_json, table
from jarvis.cli.projects import client_for_project
from jarvis.core.printable import money


@click.command()
@click.argument("goal", required=False)
@click.option("--tell", metavar="TEXT", help="Send a chief a message.")
@click.option("--stop", is_flag=True, help="Stop a chief. Its tickets go on.")
@click.option("--list", "listing", is_flag=True, help="List the chiefs.")
@click.option("--id", "chief_id", help="Which chief, when several are at work.")
@click.option("--check", help="A shell command that every ticket must pass, besides the project's.")
@click.option("--budget", type=float, help="In dollars, for the chief's own turns.")
@lane_option
@json_option
def chief(
    goal: str | None,
    tell: str | None,
    stop: bool,
    listing: bool,
    chief_id: str | None,
    check: str | None,
    budget: float | None,
    lane: str | None,
    as_json: bool,
) -> None:
    """Give a chief a goal for this repository. With no goal, show what it has been told and has said."""
    if sum(map(bool, (goal, tell, stop, listing))) > 1:
        raise click.UsageError("Give one of a goal, --tell, --stop and --list.")
    client = client_for_project() if goal else started_client()
    if goal:
        found = client.call("chief.start", goal=goal, repository=os.getcwd(), check=check, budget_usd=budget, lane=lane)
        doing = f"waits. {found['reason']}" if found["reason"] else "is making a plan."
        lines = [f"Chief {found['id']} {doing} Follow it with `jarvis chief` and `jarvis fleet list`."]
    elif tell or stop:
        found = client.call("chief.message", id=chief_id, text=tell) if tell else client.call("chief.stop", id=chief_id)
        lines = ["queued" if tell else "stopped"]
    elif listing:
        found = client.call("chief.list")
        rows = [
            (
                c["id"],
                c["state"],
                money(c["cost_usd"]),
                os.path.basename(c["repository"]),
                " · ".join(filter(None, (c["goal"], c["reason"]))),
            )
            for c in found
        ]
        lines = (
            table(("ID", "STATE", "COST", "PROJECT", "GOAL"), rows, right=(2,), colour=1) if rows else ["No chiefs."]
        )
    else:
        found = client.call("chief.messages", id=chief_id)
        lines = [post_line(post) for post in found]
    print_json(found) if as_json else click.echo("\n".join(lines))


def post_line(post: dict[str, Any]) -> str:
    head = f"{time.strftime('%H:%M', time.localtime(post['at']))} {post['sender']} → {post['recipient']}"
    return f"{click.style(head + ' RETASK' * (post['kind'] == 'retask'), dim=True)} {plain(post['text'])}"
