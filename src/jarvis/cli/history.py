"""Commands for past conversations. None needs the daemon."""

from pathlib import Path
from typing import Any, get_args

import click

from jarvis.cli.hits import SHORT_ID, perform_here, print_hits
from jarvis.cli.output import age, json_option, plain, print_result, table
from jarvis.cli.steering import detach_option, launch
from jarvis.client import Client
from jarvis.core.errors import NotFoundError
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
    none_found = "No past sessions were found."
    if options["before_reboot"]:
        none_found = "The daemon saw no session open when the machine last went down."
    print_result(perform_here("list", **options), lambda listed: _sessions_table(listed) or none_found, as_json)


def _sessions_table(listed: list[PastSession]) -> list[str]:
    if not listed:
        return []
    rows = [
        (each["session"][:SHORT_ID], age(each["active_at"]), each["project"], each["harness"], each["title"])
        for each in listed
    ]
    return table(("ID", "AGE", "PROJECT", "AGENT", "TITLE"), rows, right=(1,))


@click.command()
@click.argument("session")
@click.option("--output", "-o", type=click.Path(dir_okay=False, path_type=Path), help="Write to this file.")
@click.option("--tools/--no-tools", default=True, help="Include tool calls, their output and subagents.")
def export(session: str, output: Path | None, tools: bool) -> None:
    """Print a past conversation as Markdown."""
    from jarvis.core.files import write_text

    try:
        markdown = perform_here("export", session=session, tools=tools)["markdown"]
    except NotFoundError:  # it may name a ticket, which only the daemon knows
        markdown = _perform("export", session=session, tools=tools)["markdown"]
    if output:
        write_text(output, markdown)
    else:
        click.echo(plain(markdown), nl=False)


@click.command()
@click.argument("session")
@detach_option
def resume(session: str, detach: bool) -> None:
    """Resume any past session, in its own folder.

    A project's name, or a folder such as ., stands for its latest session.
    """
    launch("resume", detach, _perform, session=project_name(session))


@click.group("search-index")
def search_index() -> None:
    """See, limit or erase what search has indexed."""


@search_index.command()
@json_option
def status(as_json: bool) -> None:
    """Show what the index holds, and what it leaves out."""
    print_result(perform_here("status"), _status_text, as_json)


@search_index.command()
@click.argument("project")
def exclude(project: str) -> None:
    """Take a project or a folder out of the index, and keep it out."""
    click.echo(_status_text(_perform("exclude", project=project_name(project))))
    if not perform_here("knows", project=project):
        click.echo(plain(f"No session belongs to {project!r} so far. Check the name in `jarvis history`."), err=True)


@search_index.command()
@click.argument("project")
def include(project: str) -> None:
    """Index an excluded project or folder again."""
    click.echo(_status_text(_perform("include", project=project_name(project))))


@search_index.command()
@click.option("--session", metavar="ID", help="This session, with the forks that share its messages.")
@click.option("--project", metavar="NAME", help="This project, or this folder.")
@click.option("--all", "everything", is_flag=True, help="Everything.")
@click.confirmation_option(prompt="Text whose transcript has been deleted will be lost for good. Erase?")
def erase(session: str | None, project: str | None, everything: bool) -> None:
    """Erase what has been said so far from search, runs and the daemon. Transcripts are not touched."""
    if project:
        project = project_name(project)
    click.echo(_status_text(_perform("erase", session=session, project=project, everything=everything)))


@search_index.command()
def restore() -> None:
    """Index again what was erased, if its transcripts still exist."""
    click.echo(_status_text(_perform("restore")))


def _perform(name: str, /, **params: Any) -> Any:
    """Perform an action through the daemon if there is one, which audits the call and refuses it to an agent."""
    client = Client()
    if not client.is_running():
        return _perform_without_daemon(name, params)
    if name != "exclude":
        perform_here("status")  # a long scan shows its progress here, and the daemon then answers in time
    return client.call(f"history.{name}", **params)


def _perform_without_daemon(name: str, params: dict[str, Any]) -> Any:
    """Perform an action here, with the part of it that the daemon would do to its own stores."""
    result = perform_here(name, **params)
    if name == "erase":
        from jarvis.cli.erasing import erase_without_daemon
        from jarvis.history.traces import Erased

        erase_without_daemon(Home(), Erased(result, params["project"], params["everything"]))
        return perform_here("status")
    if name == "restore":
        from jarvis.history.erasures import write_erasures

        write_erasures(Home(), {})
    return result


def _status_text(held: IndexStatus) -> str:
    lines = [
        f"{held['path']}: {held['messages']:,} messages of {held['sessions']:,} sessions, {held['size'] / 1e6:,.1f} MB",
        f"Sessions kept after their transcripts were deleted: {held['kept_only']:,}",
        f"Sessions erased: {held['erased']:,}",
        f"Excluded: {', '.join(held['excluded']) or 'nothing'}",
    ]
    return plain("\n".join(lines))
