"""Commands that show the inbox and answer it."""

import re
from collections.abc import Iterator
from typing import Any

import click

from jarvis.cli.arguments import FREE_TEXT, item_argument, optional_item_argument
from jarvis.cli.output import age, coloured, json_option, plain, print_json
from jarvis.client import Client
from jarvis.core.errors import NotFoundError

Json = dict[str, Any]

_PREVIEW_LINES = 12
_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}
_COMMANDS = {
    "approve": "approve {id}",
    "approve_session": "approve {id} --session",
    "deny": "deny {id} [REASON]",
    "answer": "answer {id} ANSWER...",
    "dismiss": "dismiss {id}",
}


@click.command()
@optional_item_argument
@json_option
def inbox(item: str | None, as_json: bool) -> None:
    """Show what needs you, or one item in full."""
    items = [_open_item(item)] if item else Client().call("inbox.list")
    if as_json:
        return print_json(items)
    blocks = ("\n".join(_lines(found, whole=bool(item))) for found in items)
    return click.echo("\n\n".join(blocks) or "Nothing needs you.")


@click.command()
@item_argument
@click.option("--session", "for_session", is_flag=True, help="Also allow the like for the rest of the session.")
def approve(item: str, for_session: bool) -> None:
    """Allow a permission request, or accept a plan."""
    click.echo(Client().call("inbox.approve", id=item, for_session=for_session))


@click.command(context_settings=FREE_TEXT)
@item_argument
@click.argument("words", metavar="[REASON]...", nargs=-1)
@click.option("--reason", "-m", help="The reason, as an option.")
def deny(item: str, words: tuple[str, ...], reason: str | None) -> None:
    """Refuse a request. The agent is told the reason."""
    if words in (("--help",), ("-h",)):
        return click.echo(click.get_current_context().get_help())
    # After the id only a first word can be an option, since a reason may quote a command with its own.
    text = re.sub(r"^(-m |--reason[ =]|-- )", "", " ".join(words))
    return click.echo(Client().call("inbox.deny", id=item, reason=" ".join(filter(None, (reason, text)))))


@click.command(context_settings=FREE_TEXT)
@item_argument
@click.argument("answers", metavar="ANSWER...", nargs=-1, required=True)
def answer(item: str, answers: tuple[str, ...]) -> None:
    """Answer a request's questions, one ANSWER for each.

    An ANSWER is an option's label, its number, or free text. Separate the choices of a multi-select with commas.
    """
    click.echo(Client().call("inbox.answer", id=item, typed=answers))


@click.command()
@optional_item_argument
def dismiss(item: str | None) -> None:
    """Mark a result or a failure as read, or all results."""
    client = Client()
    ids = [item] if item else [found["id"] for found in client.call("inbox.list") if found["kind"] == "result"]
    for name in ids:
        client.call("inbox.dismiss", id=name)
    click.echo("dismissed" if ids else "There are no unread results.")


def _open_item(item: str) -> Json:
    for found in Client().call("inbox.list"):
        if found["id"] == item:
            return dict(found)
    raise NotFoundError(f"Request {item} is no longer open, or never was.")


def _lines(item: Json, *, whole: bool) -> Iterator[str]:
    where = plain(" · ".join(filter(None, (item["project"], item["harness"], item["tool"], age(item["opened_at"])))))
    yield f"{click.style(item['id'], bold=True)}  {coloured(item['kind'])}  {where}"
    # What is being approved is never cut short.
    shown = whole or item["kind"] == "permission"
    body = plain(item["detail"] or ("" if item["questions"] else item["summary"])).splitlines()
    if item["kind"] == "failure" and item["detail"] and " ".join(item["detail"].split())[:40] not in item["summary"]:
        body.insert(0, plain(item["summary"]))
    for line in body if shown else body[:_PREVIEW_LINES]:
        yield "  " + click.style(line, fg=_DIFF_COLOURS.get(line[:1]) if item["format"] == "diff" else None)
    for question in item["questions"]:
        yield f"  {plain(question['text'])}{' (one or more)' * question['multiple']}"
        for number, option in enumerate(question["options"], 1):
            yield f"    {number}. {plain(option['label'])}  {click.style(plain(option['description']), dim=True)}"
    commands = " | ".join(f"jarvis {_COMMANDS[choice].format(id=item['id'])}" for choice in item["choices"])
    notes = (
        not shown and len(body) > _PREVIEW_LINES and f"… the rest: jarvis inbox {item['id']}",
        item["reason"],
        item["kind"] == "permission" and item["cwd"] and f"in {item['cwd']}",
        "approve_session" in item["choices"] and f"--session also allows {item['session_scope']}",
        commands or f"{item['note']} jarvis jump {item['session']}",
    )
    yield from (click.style(f"  {plain(note)}", dim=True) for note in notes if note)
