"""`jarvis fleet`."""

import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from jarvis.cli.amounts import DOLLARS, IN_MINUTES
from jarvis.cli.fleet_text import headline, lane_table, ticket_page, ticket_table
from jarvis.cli.following import Json, events, lane_option, started_client
from jarvis.cli.output import json_option, plain, print_result
from jarvis.cli.projects import client_for_project, remember_this_terminal
from jarvis.cli.settings import store
from jarvis.cli.steering import detach_option, launch
from jarvis.client import Client
from jarvis.core.errors import JarvisError

_JOIN_SECONDS = 90
_PROSE = ("text", "findings")  # as with `jarvis reply`, these need no quotes

ticket_argument = click.argument("ticket", metavar="ID")


def _ticket_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options of every command that queues tickets."""
    for option in (
        json_option,
        click.option("--target", help="The branch to merge into. By default, the current one."),
        click.option("--budget", "budget_usd", type=DOLLARS, help="In dollars, for each ticket."),
        click.option("--review", is_flag=True, help="Once it has passed, wait in your inbox for your own approval."),
        click.option(
            "--check", help="A shell command that must pass, besides the project's tests. It runs in this folder."
        ),
    ):
        command = option(command)
    return command


@click.group(invoke_without_command=True)
@click.pass_context
def fleet(ctx: click.Context) -> None:
    """Queue tickets, and have them worked on, checked and merged."""
    if ctx.invoked_subcommand is None:
        ctx.invoke(list_tickets)


@fleet.command()
@click.argument("text")
@click.option("--after", multiple=True, metavar="ID", help="A ticket that must merge first.")
@click.option("--fix", "fixes_target", is_flag=True, help="It mends a target branch that fails its check.")
@click.option(
    "--lane", "lanes", multiple=True, help="An agent, a model and a way of paying. With several, you pick one."
)
@_ticket_options
def add(as_json: bool, lanes: tuple[str, ...], **given: Any) -> None:
    """Queue a ticket for this repository, and print its id."""
    if lanes:
        given |= {"lane": lanes[0], "also_on": lanes[1:]}
    ticket = client_for_project(given["target"]).call("fleet.add", repository=os.getcwd(), **given)
    print_result(ticket, lambda _: [ticket["id"], *ticket["rivals"]], as_json)


@fleet.command()
@click.argument("text", required=False)
@lane_option
@_ticket_options
def ship(as_json: bool, **given: Any) -> None:
    """Have the branch that is checked out judged, checked and merged."""
    ticket = client_for_project(given["target"]).call("fleet.ship", repository=os.getcwd(), **given)
    print_result(ticket, _id_of, as_json)


@fleet.command()
@json_option
def report(as_json: bool) -> None:
    """Print the morning report, as Markdown."""
    text = started_client().call("fleet.report")
    print_result(text, lambda report: plain(report).removesuffix("\n"), as_json)


@fleet.command()
@json_option
def lanes(as_json: bool) -> None:
    """Show each lane's record on tickets, and the passes that it still needs."""
    print_result(started_client().call("fleet.lanes"), lane_table, as_json)


@fleet.command("add-todos")
@click.argument("file", required=False, type=click.Path(exists=True, dir_okay=False, resolve_path=True, path_type=Path))
@lane_option
@_ticket_options
def add_todos(file: Path | None, as_json: bool, **given: Any) -> None:
    """Queue the open tasks of a Markdown list, or of .jarvis/todos."""
    client = client_for_project(given["target"])
    tickets = client.call("fleet.add_todos", repository=os.getcwd(), file=file and str(file), **given)
    print_result(tickets, ticket_table, as_json)


@fleet.command("add-issues")
@click.argument("numbers", nargs=-1, type=int)
@click.option("--label", help="Every open issue with this label.")
@lane_option
@_ticket_options
def add_issues(as_json: bool, **given: Any) -> None:
    """Queue GitHub issues, through `gh`."""
    tickets = client_for_project(given["target"]).call("fleet.add_issues", repository=os.getcwd(), **given)
    print_result(tickets, ticket_table, as_json)


@fleet.command("list")
@click.option("--here", is_flag=True, help="Only this repository's.")
@json_option
def list_tickets(here: bool, as_json: bool) -> None:
    """Show the board."""
    client = started_client()
    tickets = client.call("fleet.list", repository=os.getcwd() if here else None)
    print_result(tickets, lambda _: [headline(client.call("fleet.status"), tickets), *ticket_table(tickets)], as_json)


@fleet.command()
@ticket_argument
@click.option("--diff", "with_diff", is_flag=True, help="With the diff of its latest commit.")
@json_option
def show(ticket: str, with_diff: bool, as_json: bool) -> None:
    """Show a ticket: its brief, its evidence, its timeline and what to do next."""
    client = Client()
    view = client.call("fleet.get", id=ticket)
    if view["ticket"]["state"] == "review":
        try:
            view["pull"] = client.call("fleet.pull", id=ticket)
        except JarvisError as error:
            click.echo(plain(f"Its pull request could not be read. {error}"), err=True)
    print_result(view, lambda _: ticket_page(view, with_diff), as_json)


def _verb(name: str, *arguments: str, summary: str) -> click.Command:
    """Add a command that hands a ticket's id, and its other arguments, to the action of the same name."""

    def call(ticket: str, **given: Any) -> None:
        words = {key: " ".join(value) for key, value in given.items() if key in _PROSE}
        result = Client().call(f"fleet.{name}", id=ticket, **given | words)
        if result.get("paused"):
            click.echo("paused")
        else:
            click.echo(result.get("state", "queued"))

    params: list[click.Parameter] = [click.Argument(["ticket"], metavar="ID")]
    for argument in arguments:
        params.append(click.Argument([argument], nargs=-1 if argument in _PROSE else 1, required=True))
    command = click.Command(name, callback=call, params=params, help=summary)
    fleet.add_command(command)
    return command


_verb("retask", "text", summary="Change a ticket's scope. Its worker starts again from what it has done.")
_verb("message", "text", summary="Send a worker a message, at once if it is running. It does not change its scope.")
_verb("answer", "text", summary="Answer a worker's question.")
_verb("pause", summary="Hold a ticket, and free its slot.")
_verb("continue", summary="Let a paused ticket go on, or hand back one that you took over.")
_verb("cancel", summary="End a ticket. Its work stays on its branch.")
_verb(
    "approve", summary="Approve the commit that waits for you, or the one that you name. The checks must still pass."
).params += [click.Argument(["commit"], required=False)]
_verb("reject", "commit", "findings", summary="Send a commit back to its worker.")
_verb("refuse", "text", summary="Refuse the grant that a worker asks for, and say why.")
_verb("grant", summary="Grant the command that a worker asks for.").params += [
    click.Option(["--shape"], help="By default the command as asked. * is one plain word."),
    click.Option(["--minutes"], type=IN_MINUTES, default=30, show_default=True),
    click.Option(["--uses"], type=int, default=1, show_default=True),
]


@fleet.command()
@ticket_argument
@click.option("--check", help="A new check of its own. It runs in this folder.")
@click.option("--fix", "fixes_target", is_flag=True, help="It is to mend what fails on the target.")
@click.option("--target", help="Another branch to merge into.")
@click.option("--budget", "budget_usd", type=DOLLARS, help="A new budget, in dollars.")
def retry(ticket: str, **given: Any) -> None:
    """Read the project's config again, and try a ticket that was set aside or held again."""
    client = Client()
    remember_this_terminal(client.home)
    click.echo(client.call("fleet.retry", id=ticket, folder=os.getcwd(), **given)["state"])


@fleet.command("take-over")
@ticket_argument
@detach_option
def take_over(ticket: str, detach: bool) -> None:
    """Stop a ticket, and open its worker's conversation in its workspace. `continue` hands it back."""
    launch("fleet.take_over", detach, id=ticket)


@fleet.command()
@ticket_argument
@json_option
def revert(ticket: str, as_json: bool) -> None:
    """Undo a merged ticket with a new commit, once the project's checks have passed on that."""
    client = started_client()
    remember_this_terminal(client.home)
    undoing = client.call("fleet.revert", id=ticket)
    for event in events(client):
        if event["type"] in ("snapshot", "ticket.changed"):
            undoing = client.call("fleet.get", id=undoing["id"])["ticket"]
            has_stalled = undoing["needs_user"] or undoing["hold"] or client.call("fleet.status")["stopped"]
            if has_stalled or undoing["state"] in ("merged", "parked", "cancelled", "review", "waiting"):
                break
    if undoing["state"] not in ("merged", "review"):
        reason = undoing["reason"] or "The fleet is stopped."
        raise JarvisError(f"The revert is the ticket {undoing['id']}, which has not merged. {reason}")
    print_result(undoing, _revert_line, as_json)


def _revert_line(undoing: Json) -> str:
    if undoing["state"] == "review":
        return plain(f"The revert waits in its pull request: {undoing['pull_url']}")
    return plain(f"Reverted on {undoing['target']} by {undoing['merged_as'][:10]}.")


@fleet.command()
def stop() -> None:
    """Stop every worker, judge and chief, and merge nothing more. All work is kept."""
    started_client().call("fleet.stop")
    click.echo("stopped")


@fleet.command()
def start() -> None:
    """Let a stopped fleet go on."""
    started_client().call("fleet.start")
    click.echo("started")


@fleet.command()
@click.argument("workers", type=click.IntRange(1, 50))
def cap(workers: int) -> None:
    """Set how many workers run at once."""
    store("fleet.cap", workers)
    click.echo(workers)


@fleet.command()
@click.argument("url", required=False, envvar="JARVIS_FLEET_URL")
@click.option("--stop", "stopping", is_flag=True, help="Take no more.")
def worker(url: str | None, stopping: bool) -> None:
    """Have this machine's daemon take tickets from the fleet that shares the PostgreSQL database at URL."""
    client = started_client()
    began = time.time()
    client.call("fleet.serve", value=url, on=not stopping)
    while not stopping and client.call("fleet.machines")["others"] is None:
        problems = [each["message"] for each in client.call("daemon.status")["problems"] if each["at"] > began]
        if problems or time.time() > began + _JOIN_SECONDS:
            client.call("fleet.serve", on=False)
            raise JarvisError(f"The database was not reached. {' '.join(problems)}")
        time.sleep(0.2)
    click.echo("stopped" if stopping else "serving")


@fleet.command("dry-run")
@click.argument("switch", type=click.Choice(["on", "off"], case_sensitive=False))
def dry_run(switch: str) -> None:
    """Judge and check, and say what would merge, without merging."""
    store("fleet.dry_run", switch == "on")
    click.echo(switch)


def _id_of(ticket: Json) -> str:
    return str(ticket["id"])
