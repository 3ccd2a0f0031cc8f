"""`jarvis init` and `jarvis trust`."""

import os

import click

from jarvis.cli.output import plain
from jarvis.client import Client
from jarvis.runs.project import find_project, set_trust


@click.command()
def init() -> None:
    """Give this project a .jarvis folder, with an example agent and task list."""
    from jarvis.runs.starting import initialise

    project = find_project(os.getcwd(), Client().home)
    made = initialise(project)
    for path in made:
        click.echo(f"Made {plain(str(path.relative_to(project)))}")
    click.echo(
        "Next: `jarvis trust`, then `jarvis agent list` or `jarvis todo list`." if made else "Nothing is missing."
    )


@click.command()
@click.option("--revoke", is_flag=True, help="Stop trusting it.")
@click.option("--yes", is_flag=True, hidden=True, expose_value=False)
def trust(revoke: bool) -> None:
    """Let the agents, TODOs and primitives in this project's .jarvis run."""
    client = Client()
    project = find_project(os.getcwd(), client.home)
    if client.is_running():
        client.call("projects.trust", project=str(project), trusted=not revoke)
    else:
        set_trust(client.home, project, not revoke)
    outcome = "is no longer trusted" if revoke else "is trusted: its agents, schedules, checks and MCP servers may run"
    click.echo(f"{plain(str(project))} {outcome}.")
