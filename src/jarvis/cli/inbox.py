"""Commands that show the inbox and answer it."""

import re
from collections.abc import Iterator
from typing import Any

import click

from jarvis.cli.arguments import FREE_TEXT, item_argument, optional_item_argument
from jarvis.cli.output import age, coloured, json_option, plain, print_result
from jarvis.client import Client
from jarvis.core.errors import NotFoundError
from jarvis.core.previews import without_markdown
from jarvis.core.printable import shortened

Json = dict[str, Any]

_PREVIEW_LINES = 12
RISK_COLOURS = {
    **dict.fromkeys(("read", "check"), "green"),
    **dict.fromkeys(("write", "unknown"), "yellow"),
    **dict.fromkeys(("outward", "destructive"), "red"),
}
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
    if item:
        print_result([_open_item(item)], lambda items: _describe(items, whole=True), as_json)
    else:
        print_result(Client().call("inbox.list"), lambda items: _describe(items, whole=False), as_json)


@click.command()
@item_argument
@click.argument("others", metavar="[ID]...", nargs=-1)
@click.option("--session", "for_session", is_flag=True, help="Also allow similar requests for the rest of the session.")
def approve(item: str, others: tuple[str, ...], for_session: bool) -> None:
    """Allow permission requests, or accept a plan."""
    for name in (item, *others):
        click.echo(Client().call("inbox.approve", id=name, for_session=for_session))


@click.command(context_settings=FREE_TEXT)
@item_argument
@click.argument("words", metavar="[REASON]...", nargs=-1)
@click.option("--reason", "-m", help="The reason, as an option.")
def deny(item: str, words: tuple[str, ...], reason: str | None) -> None:
    """Refuse a request. The agent is told the reason."""
    if words in (("--help",), ("-h",)):
        click.echo(click.get_current_context().get_help())
        return
    # After the id only a first word can be an option, since a reason may quote a command with its own.
    text = re.sub(r"^(-m |--reason[ =]|-- )", "", " ".join(words))
    click.echo(Client().call("inbox.deny", id=item, reason=" ".join(filter(None, (reason, text)))))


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
    ids = [item]
    if not item:
        ids = [found["id"] for found in client.call("inbox.list") if found["kind"] == "result" and not found["asks"]]
    for name in ids:
        client.call("inbox.dismiss", id=name)
    click.echo("dismissed" if ids else "There are no unread results.")


def _open_item(item: str) -> Json:
    for found in Client().call("inbox.list"):
        if found["id"] == item:
            return dict(found)
    raise NotFoundError(f"Request {item} is no longer open, or never was.")


def _describe(items: list[Json], *, whole: bool) -> str:
    blocks = ("\n".join(_lines(item, whole=whole)) for item in items)
    return "\n\n".join(blocks) or "Nothing needs you."


def _lines(item: Json, *, whole: bool) -> Iterator[str]:
    facts = (item["project"], shortened(item["title"] or "", 40), item["harness"], item["tool"], age(item["opened_at"]))
    where = plain(" · ".join(filter(None, facts)))
    yield f"{click.style(item['id'], bold=True)}  {coloured(item['kind'])}  {where}"
    body = _body(item)
    # What is being approved is never cut short.
    is_cut = not whole and item["kind"] != "permission" and len(body) > _PREVIEW_LINES
    if is_cut:
        body = body[:_PREVIEW_LINES]
    for line in body:
        colour = _DIFF_COLOURS.get(line[:1]) if item["format"] == "diff" else None
        yield "  " + click.style(line, fg=colour)
    if item["risk"]:
        yield "  " + click.style(plain(_risk_line(item)), fg=RISK_COLOURS[item["risk"]])
    for question in item["questions"]:
        yield from _question_lines(question)
    for note in _notes(item, is_cut=is_cut):
        yield click.style(f"  {plain(note)}", dim=True)


def _risk_line(item: Json) -> str:
    line = f"risk: {item['risk']}"
    if item["risk_reason"]:
        line += f", {item['risk_reason']}"
    if item["risk_span"]:
        start, end = item["risk_span"]
        if item["detail"][start:end] != item["detail"]:
            line += f": {shortened(' '.join(item['detail'][start:end].split()), 200)}"
    return line


def _body(item: Json) -> list[str]:
    detail = item["detail"]
    if not detail:
        if item["questions"]:
            return []
        return plain(item["summary"]).splitlines()
    if item["format"] == "markdown" and item["kind"] == "result":
        detail = without_markdown(detail)
    lines = plain(detail).splitlines()
    summary_repeats_it = " ".join(detail.split())[:40] in item["summary"]
    if item["kind"] == "failure" and not summary_repeats_it:
        lines.insert(0, plain(item["summary"]))
    return lines


def _question_lines(question: Json) -> Iterator[str]:
    heading = f"  {plain(question['text'])}"
    if question["multiple"]:
        heading += " (one or more)"
    yield heading
    for number, option in enumerate(question["options"], 1):
        yield f"    {number}. {plain(option['label'])}  {click.style(plain(option['description']), dim=True)}"


def _notes(item: Json, *, is_cut: bool) -> Iterator[str]:
    if is_cut:
        yield f"… the rest: jarvis inbox {item['id']}"
    if is_cut and item["asks"]:
        yield item["summary"]
    if item["reason"]:
        yield item["reason"]
    if item["kind"] == "permission" and item["cwd"]:
        yield f"in {item['cwd']}"
    if "approve_session" in item["choices"]:
        yield f"--session also allows {item['session_scope']}"
    if item["project_folder"]:
        yield f"always: jarvis rules allow {item['id']}"
    if item["choices"]:
        yield " | ".join(f"jarvis {_COMMANDS[choice].format(id=item['id'])}" for choice in item["choices"])
    else:
        yield f"{item['note']} jarvis jump {item['session']}"
