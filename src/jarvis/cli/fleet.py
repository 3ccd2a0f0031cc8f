"""`jarvis fleet`."""

import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from jarvis.cli.chief import post_line
from jarvis.cli.following import Json, lane_option, started_client
from jarvis.cli.output import age, coloured, json_option, plain, print_json, table
from jarvis.cli.projects import client_for_project, remember_this_terminal
from jarvis.cli.settings import store
from jarvis.client import Client
from jarvis.core.errors import JarvisError
from jarvis.core.printable import money

_JOIN_SECONDS = 90
_PROSE = ("text", "findings")  # as with `jarvis reply`, these need no quotes

ticket_argument = click.argument("ticket", metavar="ID")


def _terms(command: Callable[..., None]) -> Callable[..., None]:
    for option in (
        json_option,
        click.option("--target", help="The branch to merge into. By default, the current one."),
        click.option("--budget", "budget_usd", type=float, help="In dollars, for each ticket."),
        lane_option,
        click.option(
            "--check", help="A shell command that must pass, besides the project's tests. It runs in this folder."
        ),
    ):
        command = option(command)
    return command


@click.group(invoke_without_command=True)
@click.pass_context
def fleet(ctx: click.Context) -> None:
    """Tickets, workers in worktrees, a judge and a merge queue."""
    if ctx.invoked_subcommand is None:
        ctx.invoke(list_tickets)


@fleet.command()
@click.argument("text")
@click.option("--after", multiple=True, metavar="ID", help="A ticket that must merge first.")
@click.option("--fix", "fixes_target", is_flag=True, help="It mends a target branch that fails its check.")
@_terms
def add(as_json: bool, **given: Any) -> None:
    """Queue a ticket for this repository, and print its id."""
    ticket = client_for_project(given["target"]).call("fleet.add", repository=os.getcwd(), **given)
    print_json(ticket) if as_json else click.echo(ticket["id"])


@fleet.command()
@click.argument("text", required=False)
@_terms
def ship(as_json: bool, **given: Any) -> None:
    """Have the branch that is checked out judged, checked and merged."""
    ticket = client_for_project(given["target"]).call("fleet.ship", repository=os.getcwd(), **given)
    print_json(ticket) if as_json else click.echo(ticket["id"])


@fleet.command()
@json_option
def report(as_json: bool) -> None:
    """Print the morning report, as Markdown."""
    text = started_client().call("fleet.report")
    print_json(text) if as_json else click.echo(plain(text), nl=False)


@fleet.command()
@json_option
def lanes(as_json: bool) -> None:
    """Show each lane's record on tickets, and the passes that it still needs."""
    records = started_client().call("fleet.lanes")
    rows = [
        (
            each["lane"],
            *(str(each[name]) for name in ("tickets", "first_time", "merged")),
            each["rounds"] and f"{each['rounds']:.1f}",
            None if each["cost_usd"] is None else money(each["cost_usd"]),
            str(each["streak"]),
            "yes" if each["proven"] else f"needs {each['passes_needed']} in a row",
        )
        for each in records
    ]
    headers = ("LANE", "TICKETS", "FIRST TIME", "MERGED", "ROUNDS", "A MERGE", "IN A ROW", "PROVEN")
    print_json(records) if as_json else click.echo("\n".join(table(headers, rows, right=(1, 2, 3, 4, 5, 6))))


@fleet.command("add-todos")
@click.argument("file", required=False, type=click.Path(exists=True, dir_okay=False, resolve_path=True, path_type=Path))
@_terms
def add_todos(file: Path | None, as_json: bool, **given: Any) -> None:
    """Queue the open tasks of a Markdown list, or of .jarvis/todos."""
    client = client_for_project(given["target"])
    _show(client.call("fleet.add_todos", repository=os.getcwd(), file=file and str(file), **given), as_json)


@fleet.command("add-issues")
@click.argument("numbers", nargs=-1, type=int)
@click.option("--label", help="Every open issue with this label.")
@_terms
def add_issues(as_json: bool, **given: Any) -> None:
    """Queue GitHub issues, through `gh`."""
    _show(client_for_project(given["target"]).call("fleet.add_issues", repository=os.getcwd(), **given), as_json)


@fleet.command("list")
@click.option("--here", is_flag=True, help="Only this repository's.")
@json_option
def list_tickets(here: bool, as_json: bool) -> None:
    """Show the board."""
    client = started_client()
    tickets = client.call("fleet.list", repository=os.getcwd() if here else None)
    if not as_json:
        status = client.call("fleet.status")
        total = _cost(status | {"unpriced": any(ticket["unpriced"] for ticket in tickets)})
        notes = (
            " It is stopped, until `jarvis fleet start`." * status["stopped"] + " It is a dry run." * status["dry_run"]
        )
        click.echo(f"{status['working']} of {status['cap']} workers. {total.capitalize()} so far.{notes}")
    _show(tickets, as_json)


@fleet.command()
@ticket_argument
@click.option("--diff", "with_diff", is_flag=True, help="With the diff of its latest commit.")
@json_option
def show(ticket: str, with_diff: bool, as_json: bool) -> None:
    """Show a ticket: its brief, commit, verdict, check and messages."""
    view = Client().call("fleet.get", id=ticket)
    if as_json:
        return print_json(view)
    found = view["ticket"]
    verdict, checked = found["verdict"], found["checked"]
    click.echo(
        f"{found['id']} {coloured(found['state'])}, round {found['round']}, {_cost(found)} of ${found['budget_usd']:g}"
    )
    facts = {
        "Brief": found["text"],
        "Waits" if found["need"] else "Why": _waits(found),
        "Branch": f"{found['branch']} into {found['target']}, on the lane {found['lane']}",
        "Commit": found["commit"],
        "Worker": found["summary"],
        "Left out": ", ".join(found["left_out"]),
        "Verdict": verdict
        and "\n".join(
            [
                f"{verdict['ruling']} by {verdict['judge']} on {verdict['commit'][:10]}",
                *verdict["findings"],
                *verdict["flags"],
            ]
        ),
        "Check": checked and f"{checked['command']} {'passed' if checked['passed'] else 'failed'}\n{checked['output']}",
        "Not run": found["dropped_check"] and f"{found['dropped_check']}, which fails on {found['target']}",
        "Pull": found["pull_url"],
        "Merged": found["merged_as"],
    }
    for label, value in facts.items():
        if value:
            click.echo(click.style(label.ljust(9), dim=True) + plain(value).strip().replace("\n", "\n" + " " * 9))
    return click.echo("\n".join([*map(post_line, view["posts"]), *[plain(view["diff"])] * with_diff]))


def _verb(name: str, *arguments: str, summary: str) -> click.Command:
    """A command that hands a ticket's id, and its other arguments, to the action of the same name."""

    def call(ticket: str, **given: Any) -> None:
        words = {key: " ".join(value) for key, value in given.items() if key in _PROSE}
        result = Client().call(f"fleet.{name}", id=ticket, **given | words)
        click.echo("paused" if result.get("paused") else result.get("state", "queued"))

    others = (click.Argument([each], nargs=-1 if each in _PROSE else 1, required=True) for each in arguments)
    params = [click.Argument(["ticket"], metavar="ID"), *others]
    fleet.add_command(command := click.Command(name, callback=call, params=[*params], help=summary))
    return command


_verb("retask", "text", summary="Change a ticket's scope. Its worker starts again from what it has done.")
_verb("message", "text", summary="Send a worker a message, at once if it is running. It does not change its scope.")
_verb("answer", "text", summary="Answer a worker's question.")
_verb("pause", summary="Hold a ticket, and free its slot.")
_verb("continue", summary="Let a paused ticket go on.")
_verb("cancel", summary="End a ticket. Its work stays on its branch.")
_verb("approve", "commit", summary="Give the commit that you have read your own GO. The checks must still pass.")
_verb("reject", "commit", "findings", summary="Send a commit back to its worker.")
_verb("refuse", "text", summary="Refuse the grant that a worker asks for, and say why.")
_verb("grant", summary="Grant the command that a worker asks for.").params += [
    click.Option(["--shape"], help="By default the command as asked. * is one plain word."),
    click.Option(["--minutes"], type=float, default=30, show_default=True),
    click.Option(["--uses"], type=int, default=1, show_default=True),
]


@fleet.command()
@ticket_argument
@click.option("--check", help="A new check of its own. It runs in this folder.")
@click.option("--fix", "fixes_target", is_flag=True, help="It is to mend what fails on the target.")
@click.option("--target", help="Another branch to merge into.")
@click.option("--budget", "budget_usd", type=float, help="A new budget, in dollars.")
def retry(ticket: str, **given: Any) -> None:
    """Read the project's config again, and give a parked ticket new rounds or have a held one checked again."""
    client = Client()
    remember_this_terminal(client.home)
    click.echo(client.call("fleet.retry", id=ticket, folder=os.getcwd(), **given)["state"])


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
    client, began = started_client(), time.time()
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


def _show(tickets: list[Json], as_json: bool) -> None:
    rows = [
        (
            each["id"],
            "paused" if each["paused"] and each["state"] != "cancelled" else each["state"],
            age(each["since"]),
            _cost(each),
            os.path.basename(each["repository"]),
            each["lane"],
            " · ".join(filter(None, (each["title"], _waits(each)))),
        )
        for each in tickets
    ]
    lines = table(
        ("ID", "STATE", "FOR", "COST", "PROJECT", "LANE", "TICKET"), rows, right=(2, 3), colour=1, spare=("LANE", "FOR")
    )
    print_json(tickets) if as_json else click.echo("\n".join(lines) if rows else "No tickets.")


def _waits(ticket: Json) -> str | None:
    if need := ticket["need"]:
        who = "the chief" if need["with_chief"] else "you"
        return f"A {need['kind']} waits for {who}: {need['command']} {need['text']}"
    return str(ticket["reason"] or "")


def _cost(ticket: Json) -> str:
    if ticket["unpriced"] and not ticket["cost_usd"]:
        return "unpriced"
    return money(ticket["cost_usd"]) + ("+?" if ticket["unpriced"] else "")
