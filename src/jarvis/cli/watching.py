"""Commands that show sessions."""

import time
from typing import Any

import click

from jarvis.cli.arguments import session_argument
from jarvis.cli.output import age, coloured, json_option, plain, print_json, table
from jarvis.client import Client

Json = dict[str, Any]

_TASK_MARKS = {"completed": "✓", "in_progress": "▸", "pending": "·"}
_SPEAKERS = {"user": "cyan", "assistant": "green"}


@click.command()
@json_option
def sessions(as_json: bool) -> None:
    """List sessions, those that need you first."""
    listed = Client().call("sessions.list")
    print_json(listed) if as_json else click.echo("\n".join(session_lines(listed)))


@click.command()
@session_argument
@json_option
def show(session: str, as_json: bool) -> None:
    """Show one session, and what Jarvis can do with it."""
    found = Client().call("sessions.get", session=session)
    if as_json:
        return print_json(found)
    context = found["context_tokens"] and f"{found['context_tokens']:,} tokens {_fill(found) or ''}"
    facts = {
        "Session": [f"{found['id']} ({found['harness']})"],
        "Title": [found["title"]],
        "Folder": [found["cwd"]],
        "Branch": [found["branch"]],
        "Model": [found["model"]],
        "Effort": [found["effort"]],
        "Context": [context],
        "Doing": [found["activity"]],
        "Resets": [found["resets_at"] and time.strftime("%a %H:%M", time.localtime(found["resets_at"]))],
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
    click.echo(f"{click.style('Status'.ljust(10), dim=True)} {coloured(found['status'])} for {age(found['since'])}")
    for label, values in facts.items():
        for number, value in enumerate(filter(None, values)):
            click.echo(f"{click.style(('' if number else label).ljust(10), dim=True)} {plain(' '.join(value.split()))}")
    return None


@click.command()
@session_argument
@click.option("--limit", default=40, show_default=True, help="How many of the latest messages.")
@json_option
def conversation(session: str, limit: int, as_json: bool) -> None:
    """Print the end of a session's conversation."""
    messages = Client().call("sessions.conversation", session=session, limit=limit)["messages"]
    if as_json:
        return print_json(messages)
    for message in messages:
        role, text = message["role"], plain(message["text"])
        if role in _SPEAKERS:
            click.echo(f"\n{click.style(role, fg=_SPEAKERS[role], bold=True)}\n{text}")
        elif role != "result" or message["failed"]:
            line = f"{plain(message['tool'])} {text}" if message["tool"] else text
            click.secho(f"  {line.strip().partition(chr(10))[0]}", dim=True, fg="red" if message["failed"] else None)
    return None if messages else click.echo("Nothing has been said yet.")


def session_lines(listed: list[Json]) -> list[str]:
    if not listed:
        return ["No sessions. Start `claude` or `codex` in any terminal, or try `jarvis demo`."]
    ids = {session["id"] for session in listed}
    length = next(n for n in (8, 13, 18, 23, 200) if len({name[:n] for name in ids}) == len(ids))
    rows = [
        (
            session["id"][:length],
            session["status"],
            age(session["since"]),
            session["project"],
            session["branch"],
            session["harness"],
            " ".join(
                filter(None, ((session["model"] or "").removeprefix(f"{session['harness']}-"), session["effort"]))
            ),
            _fill(session),
            _doing(session),
        )
        for session in listed
    ]
    headers = ("ID", "STATUS", "FOR", "PROJECT", "BRANCH", "AGENT", "MODEL", "CTX", "DOING")
    return table(headers, rows, right=(2, 7), colour=1)


def _fill(session: Json) -> str | None:
    tokens, window = session["context_tokens"], session["context_window"]
    return f"{tokens / window:.0%}" if tokens and window else None


def _doing(session: Json) -> str:
    tasks = session["tasks"]
    parts = (
        session["conflicts"] and "[file conflict]",
        tasks and f"[{sum(task['status'] == 'completed' for task in tasks)}/{len(tasks)}]",
        session["headless"] and "[headless]",
        session["activity"] or session["title"],
    )
    return " ".join(filter(None, parts))
