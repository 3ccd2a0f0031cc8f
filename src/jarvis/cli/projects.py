"""`jarvis init`, `jarvis trust` and `jarvis folders`."""

import os
import sys
from pathlib import Path

import click
from msgspec.structs import asdict

from jarvis.cli.following import started_client
from jarvis.cli.output import json_option, plain, print_result
from jarvis.client import Client
from jarvis.core.errors import InvalidError
from jarvis.core.git import root_of
from jarvis.core.home import Home
from jarvis.runs.folders import folders_of, set_folders
from jarvis.runs.project import find_project, is_trusted, set_trust

_LABEL_COLUMNS = 9


@click.command()
def init() -> None:
    """Give this project a .jarvis folder, with an example agent and task list."""
    from jarvis.runs.starting import initialise

    project = find_project(os.getcwd(), Client().home)
    made = initialise(project)
    for path in made:
        click.echo(f"Made {plain(str(path.relative_to(project)))}")
    if made:
        click.echo("Next: `jarvis trust`, then `jarvis agent list` or `jarvis todo list`.")
    else:
        click.echo("Nothing is missing.")


@click.command()
@click.option("--revoke", is_flag=True, help="Stop trusting it.")
@click.option("--yes", is_flag=True, hidden=True, expose_value=False)
def trust(revoke: bool) -> None:
    """Show how this project is set up and checked, and let its tickets, agents and TODOs run."""
    client = Client()
    project = find_project(os.getcwd(), client.home)
    if not revoke:
        remember_this_terminal(client.home)
        try:
            _show_findings(client.home, str(project), None, err=False)
        except InvalidError as error:  # agents and TODOs need neither a repository nor a commit
            if root_of(str(project)):
                click.secho(f"It cannot take tickets yet. {plain(str(error))}", fg="yellow", err=True)
    _set_trust(client, project, trusted=not revoke)
    if revoke:
        click.echo(f"{plain(str(project))} is no longer trusted.")
    else:
        click.echo(f"{plain(str(project))} is trusted: its agents, schedules, checks and MCP servers may run.")


def client_for_project(target: str | None = None) -> Client:
    """Start the daemon for work in this project. In a terminal, the first time, show what was found and ask."""
    client = started_client()
    root = remember_this_terminal(client.home)
    if root and sys.stdin.isatty() and not is_trusted(client.home, Path(root)):
        _show_findings(client.home, root, target, err=True)
        click.echo("Trusting it also lets the agents, schedules and MCP servers in its .jarvis folder run.", err=True)
        click.confirm(f"Trust {plain(root)}?", default=True, abort=True, err=True)
        _set_trust(client, Path(root), trusted=True)
    return client


def remember_this_terminal(home: Home) -> str | None:
    """Save this terminal's toolchain for the repository that it is in, and return that repository."""
    from jarvis.workspace.owner import remember_environment

    root = root_of(os.path.realpath(os.getcwd()))
    if root:
        remember_environment(home, root, os.environ)
    return root


def _show_findings(home: Home, folder: str, target: str | None, *, err: bool) -> None:
    from jarvis.fleet.tickets.survey import findings, survey

    for label, lines in findings(survey(home, folder, target)).items():
        text = plain("\n".join(lines)).replace("\n", "\n" + " " * _LABEL_COLUMNS)
        click.echo(click.style(label.ljust(_LABEL_COLUMNS), dim=True) + text, err=err)


def _set_trust(client: Client, project: Path, *, trusted: bool) -> None:
    if client.is_running():
        client.call("projects.trust", project=str(project), trusted=trusted)
    else:
        set_trust(client.home, project, trusted)


@click.command()
@click.option("--agents", metavar="FOLDER", help="Where its agents are.")
@click.option("--todos", metavar="FOLDER", help="Where its task lists are.")
@click.option("--agent-logs", metavar="FOLDER", help="Where its agents' logs go.")
@click.option("--todo-logs", metavar="FOLDER", help="Where its TODOs' logs go.")
@json_option
def folders(as_json: bool, **given: str | None) -> None:
    """Show or choose where this project keeps its agents, TODOs and logs.

    A folder is named from the project's root, and '' puts one back in .jarvis. No file is moved.
    """
    client = Client()
    project = find_project(os.getcwd(), client.home)
    changes = {name: folder for name, folder in given.items() if folder is not None}
    if changes and client.is_running():
        client.call("projects.folders", project=str(project), **changes)
    elif changes:
        set_folders(project, changes)
    print_result(asdict(folders_of(project)), _folder_lines, as_json)


def _folder_lines(folders: dict[str, str]) -> list[str]:
    return [plain(f"{name.replace('_', ' '):12}{folder}") for name, folder in folders.items()]
