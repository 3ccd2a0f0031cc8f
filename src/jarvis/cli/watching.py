"""Commands that show sessions."""

import time
from collections.abc import Iterator

import click

from jarvis.cli.arguments import session_argument
from jarvis.cli.fleet_text import ticket_page
from jarvis.cli.listing import Json, context_fill, print_sessions
from jarvis.cli.output import age, coloured, json_option, plain, print_result
from jarvis.client import Client
from jarvis.core.errors import JarvisError

_TASK_MARKS = {"completed": "✓", "in_progress": "▸", "pending": "·"}
_SPEAKERS = {"user": "cyan", "assistant": "green"}


@click.command()
@json_option
def sessions(as_json: bool) -> None:
    """List sessions, those that need you first."""
    print_sessions(as_json)


@click.command()
@session_argument
@json_option
def show(session: str, as_json: bool) -> None:
    """Show one session and what Jarvis can do with it, or one ticket."""
    client = Client()
    try:
        print_result(client.call("sessions.get", session=session), _session_lines, as_json)
    except JarvisError:
        if not session or not any(ticket["id"].startswith(session) for ticket in client.call("fleet.list")):
            raise
        print_result(client.call("fleet.get", id=session), lambda view: ticket_page(view, with_diff=False), as_json)


def _session_lines(found: Json) -> Iterator[str]:
    context = None
    if found["context_tokens"]:
        context = f"{found['context_tokens']:,} tokens {context_fill(found) or ''}"
    resets = None
    if found["resets_at"]:
        resets = time.strftime("%a %H:%M", time.localtime(found["resets_at"]))
    facts = {
        "Session": [f"{found['id']} ({found['harness']})"],
        "Title": [found["title"]],
        "Folder": [found["cwd"]],
        "Branch": [found["branch"]],
        "Model": [found["model"]],
        "Effort": [found["effort"]],
        "Context": [context],
        "Doing": [found["activity"]],
        "Resets": [resets],
        "Tasks": [f"{_TASK_MARKS[task['status']]} {task['text']}" for task in found["tasks"]],
        "Subagents": [
            f"{'✓' if agent['ended_at'] else '▸'} {agent['description'] or agent['type'] or agent['id']}"
            for agent in found["subagents"]
        ],
        "Conflicts": [f"{c['path']} was also edited by {c['other'][:13]}" for c in found["conflicts"]],
        "Queued": [reply["text"] for reply in found["queued"]],
        "Can": [f"{name} (via {how['via']})" for name, how in found["abilities"].items() if how["via"]],
        "Cannot": [f"{name}: {how['hint']}" for name, how in found["abilities"].items() if how["hint"]],
    }
    yield f"{click.style('Status'.ljust(10), dim=True)} {coloured(found['status'])} for {age(found['since'])}"
    for label, values in facts.items():
        for value in filter(None, values):
            yield f"{click.style(label.ljust(10), dim=True)} {plain(' '.join(value.split()))}"
            label = ""  # only the first value has it


@click.command()
@session_argument
@click.option("--limit", default=40, show_default=True, help="How many of the latest messages.")
@json_option
def conversation(session: str, limit: int, as_json: bool) -> None:
    """Print the end of a session's conversation."""
    messages = Client().call("sessions.conversation", session=session, limit=limit)["messages"]
    print_result(messages, _message_lines, as_json)


def _message_lines(messages: list[Json]) -> Iterator[str]:
    if not messages:
        yield "Nothing has been said yet."
    for message in messages:
        role = message["role"]
        text = plain(message["text"])
        if role in _SPEAKERS:
            yield f"\n{click.style(role, fg=_SPEAKERS[role], bold=True)}\n{text}"
        elif role != "result" or message["failed"]:
            if message["tool"]:
                text = f"{plain(message['tool'])} {text}"
            first_line = text.strip().partition("\n")[0]
            yield click.style(f"  {first_line}", dim=True, fg="red" if message["failed"] else None)
