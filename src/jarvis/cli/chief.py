"""`jarvis chief`."""

import os

import click

from jarvis.cli.amounts import DOLLARS
from jarvis.cli.fleet_text import post_line
from jarvis.cli.following import Json, lane_option, started_client
from jarvis.cli.output import json_option, print_result, table
from jarvis.cli.projects import client_for_project
from jarvis.core.printable import money


@click.command()
@click.argument("goal", required=False)
@click.option("--tell", metavar="TEXT", help="Send a chief a message.")
@click.option("--stop", is_flag=True, help="Stop a chief. Its tickets go on.")
@click.option("--list", "listing", is_flag=True, help="List the chiefs.")
@click.option("--id", "chief_id", help="Which chief, when several are at work.")
@click.option("--check", help="A shell command that every ticket must pass, besides the project's.")
@click.option("--budget", type=DOLLARS, help="In dollars, for the chief and all its tickets together.")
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
    if len([given for given in (goal, tell, stop, listing) if given]) > 1:
        raise click.UsageError("Give one of a goal, --tell, --stop and --list.")
    if goal:
        client = client_for_project()
        found = client.call("chief.start", goal=goal, repository=os.getcwd(), check=check, budget_usd=budget, lane=lane)
        print_result(found, _started, as_json)
    elif tell:
        print_result(started_client().call("chief.message", id=chief_id, text=tell), lambda _: "queued", as_json)
    elif stop:
        print_result(started_client().call("chief.stop", id=chief_id), lambda _: "stopped", as_json)
    elif listing:
        print_result(started_client().call("chief.list"), _chief_table, as_json)
    else:
        posts = started_client().call("chief.messages", id=chief_id)
        print_result(posts, lambda _: [post_line(post) for post in posts], as_json)


def _started(found: Json) -> str:
    doing = "is making a plan."
    if found["reason"]:
        doing = f"waits. {found['reason']}"
    return f"Chief {found['id']} {doing} Follow it with `jarvis chief` and `jarvis fleet list`."


def _chief_table(chiefs: list[Json]) -> list[str]:
    if not chiefs:
        return ["No chiefs."]
    rows = []
    for each in chiefs:
        goal = each["goal"]
        if each["reason"]:
            goal += f" · {each['reason']}"
        rows.append((each["id"], each["state"], money(each["cost_usd"]), os.path.basename(each["repository"]), goal))
    return table(("ID", "STATE", "COST", "PROJECT", "GOAL"), rows, right=(2,), colour=1)
