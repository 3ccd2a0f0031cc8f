"""Prints the list of sessions. It does not import click, so that `entry` can run it quickly."""

import json
from typing import Any

from jarvis.cli.tables import age, table
from jarvis.cli.terminal import print_line
from jarvis.client import Client

Json = dict[str, Any]


def print_sessions(as_json: bool) -> None:
    listed = Client().call("sessions.list")
    if as_json:
        print_line(json.dumps(listed))
    else:
        print_line("\n".join(session_lines(listed)))


def session_lines(listed: list[Json]) -> list[str]:
    if not listed:
        return ["No sessions. Start an agent in any terminal, or try `jarvis demo`."]
    ids = {session["id"].partition("@")[0] for session in listed}
    length = next(n for n in (8, 13, 18, 23, 200) if len({name[:n] for name in ids}) == len(ids))
    rows = [
        (
            _short_id(session, length),
            session["status"],
            age(session["since"]),
            session["project"],
            session["branch"],
            session["harness"],
            _model(session),
            context_fill(session),
            _doing(session),
        )
        for session in listed
    ]
    headers = ("ID", "STATUS", "FOR", "PROJECT", "BRANCH", "AGENT", "MODEL", "CTX", "DOING")
    return table(headers, rows, right=(2, 7), colour=1, spare=("MODEL", "BRANCH", "CTX", "AGENT"))


def context_fill(session: Json) -> str | None:
    """Return how full a session's context is, as a percentage, if that is known."""
    tokens = session["context_tokens"]
    window = session["context_window"]
    if not tokens or not window:
        return None
    return f"{tokens / window:.0%}"


def _short_id(session: Json, length: int) -> str:
    name: str = session["id"].partition("@")[0][:length]
    if session["host"]:
        return f"{name}@{session['host']}"
    return name


def _model(session: Json) -> str:
    model = (session["model"] or "").removeprefix(f"{session['harness']}-")
    return f"{model} {session['effort'] or ''}".strip()


def _doing(session: Json) -> str:
    parts = []
    if session["conflicts"]:
        parts.append("[file conflict]")
    if session["tasks"]:
        statuses = [task["status"] for task in session["tasks"]]
        parts.append(f"[{statuses.count('completed')}/{len(statuses)}]")
    if session["headless"]:
        parts.append("[headless]")
    text = session["activity"] or session["title"]
    if text:
        parts.append(text)
    return " ".join(parts)
