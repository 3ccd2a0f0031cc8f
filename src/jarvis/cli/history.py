"""Commands for past conversations. None needs the daemon."""

from pathlib import Path
from typing import Any, get_args

import click

from jarvis.cli.hits import SHORT_ID, perform_here, print_hits
from jarvis.cli.output import age, json_option, plain, print_json, table
from jarvis.cli.steering import detach_option, launch
from jarvis.client import Client
from jarvis.core.home import Home
from jarvis.harness import offering
from jarvis.history.rules import project_name
from jarvis.history.search import Search
from jarvis.history.shapes import IndexStatus, PastSession, Role

_harness_option = click.option("--harness", type=click.Choice(offering("transcripts")), help="Only this harness.")
_project_option = click.option("--project", metavar="NAME", help="Only this project, or this folder (such as .).")
_limit_option = click.option(
    "--limit", type=click.IntRange(1, 1_000_000), default=20, help="How many; 20 unless given."
)


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("words", metavar="TEXT", nargs=-1, required=True)
@_harness_option
@_project_option
@click.option("--session", metavar="SESSION", help="Only this session, and every match in it.")
@click.option("--role", type=click.Choice(get_args(Role)), help="Only what this side said.")
@click.option("--since", metavar="WHEN", help="From this day or time: 2026-11-30, 2026-11-30T14:00, today, 7d.")
@click.option("--until", metavar="WHEN", help="To the end of this day, or to this time.")
@click.option("--every", is_flag=True, help="Every match, not only the newest of each session.")
@_limit_option
@json_option
def search(words: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Search past conversations.

    Finds messages that have all the words, newest first. Double quotes inside TEXT make a phrase.
    """
    print_hits(Search(" ".join(words), **options), as_json)


@click.command()
@click.option("--before-reboot", is_flag=True, help="Only those that were open when the machine last went down.")
@_harness_option
@_project_option
@_limit_option
@json_option
def history(as_json: bool, **options: Any) -> None:
    """List recent sessions, or those open before a reboot."""
    listed: list[PastSession] = perform_here("list", **options)
    if as_json:
        print_json(listed)
    elif listed:
        rows = [(s["session"][:SHORT_ID], age(s["active_at"]), s["project"], s["harness"], s["title"]) for s in listed]
        click.echo("\n".join(table(("ID", "AGE", "PROJECT", "AGENT", "TITLE"), rows, right=(1,))))
    elif options["before_reboot"]:
        click.echo("The daemon saw no session open when the machine last went down.")
    else:
        click.echo("No past sessions were found.")


@click.command()
@click.argument("session")
@click.option("--output", "-o", type=click.Path(dir_okay=False, path_type=Path), help="Write to this file.")
@click.option("--tools/--no-tools", default=True, help="Include tool calls, their output and subagents.")
def export(session: str, output: Path | None, tools: bool) -> None:
    """Print a past conversation as Markdown."""
    from jarvis.core.files import write_text

    markdown = perform_here("export", session=session, tools=tools)["markdown"]
    write_text(output, markdown) if output else click.echo(plain(markdown), nl=False)


@click.command()
@click.argument("session")
@detach_option
def resume(session: str, detach: bool) -> None:
    """Resume any past session, in its own folder.

    A project's name, or a folder such as ., stands for its latest session.
    """
    launch("resume", detach, _gated, session=project_name(session))


@click.group("search-index")
def search_index() -> None:
    """See, limit or erase what search has indexed."""


@search_index.command()
@json_option
def status(as_json: bool) -> None:
    """Show what the index holds, and what it leaves out."""
    (print_json if as_json else _print_status)(perform_here("status"))


@search_index.command()
@click.argument("project")
def exclude(project: str) -> None:
    """Take a project or a folder out of the index, and keep it out."""
    _print_status(_gated("exclude", project=project_name(project)))
    if not perform_here("knows", project=project):
        click.echo(plain(f"No session belongs to {project!r} so far. Check the name in `jarvis history`."), err=True)


@search_index.command()
@click.argument("project")
def include(project: str) -> None:
    """Index an excluded project or folder again."""
    _print_status(_gated("include", project=project_name(project)))


@search_index.command()
@click.option("--session", metavar="ID", help="This session, with the forks that share its messages.")
@click.option("--project", metavar="NAME", help="This project, or this folder.")
@click.option("--all", "everything", is_flag=True, help="Everything.")
@click.confirmation_option(prompt="Text whose transcript has been deleted will be lost for good. Erase?")
def erase(session: str | None, project: str | None, everything: bool) -> None:
    """Erase what has been said so far from search and the daemon. Transcripts are not touched."""
    _print_status(_gated("erase", session=session, project=project and project_name(project), everything=everything))


@search_index.command()
def restore() -> None:
    """Index again what was erased, if its transcripts still exist."""
    _print_status(_gated("restore"))


def _gated(name: str, /, **params: Any) -> Any:
    """Through the daemon if there is one, which audits the call and refuses it to an agent."""
    if not (client := Client()).is_running():
        return _perform_without_daemon(name, params)
    if name != "exclude":
        perform_here("status")  # a long scan shows its progress here, and the daemon then answers in time
    return client.call(f"history.{name}", **params)


def _perform_without_daemon(name: str, params: dict[str, Any]) -> Any:
    """Perform an action here, with the part of it that the daemon would do to its own stores."""
    result = perform_here(name, **params)
    if name not in ("erase", "restore"):
        return result
    from jarvis.history import traces

    if name == "erase":
        traces.erase_without_daemon(Home(), traces.Erased(result, params["project"], params["everything"]))
    else:
        traces.restore_without_daemon(Home())
    return perform_here("status")


def _print_status(held: IndexStatus) -> None:
    lines = [
        f"{held['path']}: {held['messages']:,} messages of {held['sessions']:,} sessions, {held['size'] / 1e6:,.1f} MB",
        f"Sessions kept after their transcripts were deleted: {held['kept_only']:,}",
        f"Sessions erased: {held['erased']:,}",
        f"Excluded: {', '.join(held['excluded']) or 'nothing'}",
    ]
    click.echo(plain("\n".join(lines)))
