"""`jarvis dictate` and `jarvis dictations`."""

import sys
from collections.abc import Iterator
from datetime import datetime
from itertools import groupby
from typing import Any

import click

from jarvis.cli.output import json_option, plain, print_result
from jarvis.client import Client
from jarvis.core.errors import JarvisError


@click.command()
@click.argument("step", type=click.Choice(("toggle", "start", "stop", "cancel")), required=False)
@click.option("--session", help="Send the words to this session.")
@click.option("--print", "only_print", is_flag=True, help="Print the words, and send them nowhere.")
def dictate(step: str | None, session: str | None, only_print: bool) -> None:
    """Dictate without the hold key.

    In a terminal it records until you press Enter. Elsewhere, as under a desktop's shortcut, one call starts and the
    next one stops.
    """
    client = Client()
    attended = not step and sys.stdin.isatty()
    if step in (None, "toggle"):
        state = client.call("voice.state")
        is_recording = state["dictating"] or (state["cut_short"] and not attended)
        step = "stop" if is_recording else "start"
    if step == "cancel":
        client.call("dictation.cancel")
        return
    if step == "start":
        aimed = client.call("dictation.start", session=session, target="none" if only_print else None)
        if aimed and not only_print:
            click.echo(plain(_destination(aimed)), err=True)
        if not attended:
            return
        try:
            click.echo("Listening. Press Enter when you are done.", err=True)
            sys.stdin.readline()
        except KeyboardInterrupt:
            client.call("dictation.cancel")
            raise
    entry = client.call("dictation.stop")
    if not entry:
        raise JarvisError("No speech was heard. Nothing was sent.")
    click.echo(plain(entry["text"]))
    if entry["error"]:
        raise JarvisError(f"The words were not sent. {entry['error']}")


@click.group(invoke_without_command=True)
@click.option("--search", help="Only those with these words.")
@click.option("--day", help="Only those of one day, such as 2027-01-31.")
@click.option("--limit", default=50, show_default=True)
@json_option
@click.pass_context
def dictations(ctx: click.Context, search: str | None, day: str | None, limit: int, as_json: bool) -> None:
    """List, tidy, export or delete what you have dictated."""
    if ctx.invoked_subcommand:
        return
    entries = Client().call("dictation.history", search=search, day=day, limit=limit)
    empty = "No dictations." if search or day else "Nothing has been dictated yet."
    print_result(entries, lambda entries: list(_by_day(entries)) or empty, as_json)


@dictations.command()
@json_option
def stats(as_json: bool) -> None:
    """Count your dictations, their words and their minutes."""
    counts = Client().call("dictation.statistics")
    words = "Dictations: {count}. Words: {words}. Minutes: {minutes:.1f}. Words a minute: {words_a_minute:.0f}."
    print_result(counts, words.format_map, as_json)


@dictations.command()
@click.argument("entry", metavar="ID", type=int)
def tidy(entry: int) -> None:
    """Take out fillers and stutters. The first wording is kept too."""
    click.echo(plain(Client().call("dictation.tidy", id=entry)["text"]))


@dictations.command()
@click.argument("entry", metavar="ID", type=int)
@click.option("--model", help="A recogniser from `jarvis models`.")
def again(entry: int, model: str | None) -> None:
    """Transcribe a recent one again. Nothing is sent."""
    click.echo(plain(Client().call("dictation.retranscribe", id=entry, model=model)["text"]))


@dictations.command()
@click.option("--format", "form", type=click.Choice(("markdown", "json")), default="markdown")
def export(form: str) -> None:
    """Print every dictation."""
    click.echo(Client().call("dictation.export", format=form))


@dictations.command()
@click.argument("entries", metavar="[ID]...", type=int, nargs=-1)
@click.option("--all", "everything", is_flag=True, help="Delete every one.")
def delete(entries: tuple[int, ...], everything: bool) -> None:
    """Delete dictations, with their sound."""
    if bool(entries) == everything:
        raise click.UsageError("Give either IDs or --all.")
    click.echo(f"Deleted {Client().call('dictation.delete', ids=entries, all=everything)}.")


def _destination(aimed: dict[str, Any]) -> str:
    if aimed["to"] == "session":
        return f"The words will go to {aimed['name']}."
    if aimed["to"] == "panel":
        return "The words will go to the quick panel's field."
    if aimed["to"] == "none":
        return "There is no session for the words to go to."
    if aimed["name"]:
        return f"The words will not be typed while {aimed['name']} has a dialog open."
    return "The words will be typed into the focused window."


def _by_day(entries: list[dict[str, Any]]) -> Iterator[str]:
    for date, group in groupby(entries, lambda entry: entry["day"]):
        yield click.style(date, bold=True)
        for entry in group:
            line = f"{entry['id']:>5}  {datetime.fromtimestamp(entry['at']):%H:%M}  {entry['text'] or '…'}"
            if entry["error"]:
                line += f"  (not sent: {entry['error']})"
            yield plain(line)
