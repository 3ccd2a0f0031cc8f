"""`jarvis agent`."""

import os
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from jarvis.cli.following import detach_option, lane_option, pairs, see_through, started_client, warn
from jarvis.cli.output import json_option, plain, print_result, table
from jarvis.core.home import Home

if TYPE_CHECKING:
    from jarvis.runs.agents.files import Agent


@click.group()
def agent() -> None:
    """List and run the saved prompts in .jarvis/agents."""


@agent.command("list")
@click.option("--tag", help="Only those with this tag.")
@json_option
def list_agents(tag: str | None, as_json: bool) -> None:
    """List this project's agents. A broken file is named on stderr."""
    from jarvis.runs.agents.files import read_agents
    from jarvis.runs.project import find_project

    agents, broken = read_agents(find_project(os.getcwd(), Home()))
    agents = [each for each in agents if not tag or tag.casefold() in map(str.casefold, each.tags)]
    for file in broken:
        warn(file.message)
    for each in agents:
        for warning in each.warnings:
            warn(f"{each.file}: {warning}")
    print_result(agents, _agents_table, as_json)


def _agents_table(agents: list["Agent"]) -> list[str]:
    if not agents:
        return ["No agents. `jarvis init` makes one."]
    rows = []
    for each in agents:
        triggers = []
        if each.schedule:
            triggers.append(each.schedule)
        if each.on_change:
            triggers.append(f"{each.on_change} on change")
        rows.append((each.name, ", ".join(each.tags), ", ".join(triggers), each.description))
    return table(("NAME", "TAGS", "RUNS", "DESCRIPTION"), rows)


@agent.command("run")
@click.argument("name")
@click.argument("parameters", nargs=-1, metavar="[NAME=VALUE]...")
@lane_option
@detach_option
@json_option
def run_agent(name: str, parameters: tuple[str, ...], lane: str | None, detach: bool, as_json: bool) -> None:
    """Run an agent and wait for it. It exits 0 only on success, and Ctrl-C cancels it."""
    given = pairs(parameters)
    client = started_client()
    run = client.call("agents.run", project=os.getcwd(), name=name, parameters=given, lane=lane)
    see_through(client, run, detach, as_json)


@agent.command()
@click.argument("name")
def new(name: str) -> None:
    """Make an agent from a template."""
    from jarvis.runs.project import find_project
    from jarvis.runs.starting import create_in_project

    click.echo(create_in_project(find_project(os.getcwd(), Home()), "agent", name))


@agent.command()
@click.argument("name")
@click.argument("frequency", type=click.Choice(["hourly", "daily", "manual", "off"], case_sensitive=False))
def follow(name: str, frequency: str) -> None:
    """Run an agent after files change, at most so often. `off` leaves it to the agent's file."""
    on_change = None if frequency == "off" else frequency
    found = started_client().send("agents.follow", {"project": os.getcwd(), "name": name, "on_change": on_change})
    print_result(found, _trigger_lines, as_json=False)


@agent.command()
@json_option
def status(as_json: bool) -> None:
    """Show schedules, and what has changed for the agents that follow files."""
    found = started_client().call("agents.triggers", project=os.getcwd())
    print_result(found, _trigger_lines, as_json)


def _trigger_lines(found: list[dict[str, Any]]) -> Iterator[str]:
    if not found:
        yield "No agent here has a schedule or follows files."
    for each in found:
        yield f"{click.style(plain(each['agent']), bold=True)}, last run {_moment(each['ran_at'])}"
        if each["schedule"]:
            yield f"  Schedule {each['schedule']}, next {_moment(each['next_at'])}"
        if each["on_change"]:
            when = each["on_change"]
            if (each["not_before"] or 0) > time.time():
                when += f", not before {_moment(each['not_before'])}"
            yield f"  On change, {when}. Files changed: {each['changes']['count']}"
            for file in each["changes"]["files"][:10]:
                yield f"    {plain(file)}"


def _moment(at: float | None) -> str:
    if not at:
        return "never"
    return time.strftime("%a %d %b %H:%M", time.localtime(at))
