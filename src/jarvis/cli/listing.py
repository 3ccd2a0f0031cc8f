"""The list of sessions. It does without click: see `entry`."""

import json
from typing import Any

from jarvis.cli.tables import age, table
from jarvis.cli.terminal import print_line
from jarvis.client import Client

Json = dict[str, Any]


def print_sessions(as_json: bool) -> None:
    listed = Client().call("sessions.list")
    print_line(json.dumps(listed) if as_json else "\n".join(session_lines(listed)))


def session_lines(listed: list[Json]) -> list[str]:
    if not listed:
        return ["No sessions. Start `claude` or `codex` in any terminal, or try `jarvis demo`."]
    ids = {session["id"].partition("@")[0] for session in listed}
    length = next(n for n in (8, 13, 18, 23, 200) if len({name[:n] for name in ids}) == len(ids))
    rows = [
        (
            "@".join(filter(None, (session["id"].partition("@")[0][:length], session["host"]))),
            session["status"],
            age(session["since"]),
            session["project"],
            session["branch"],
            session["harness"],
            " ".join(
                filter(None, ((session["model"] or "").removeprefix(f"{session['harness']}-"), session["effort"]))
            ),
            context_fill(session),
            _doing(session),
        )
        for session in listed
    ]
    headers = ("ID", "STATUS", "FOR", "PROJECT", "BRANCH", "AGENT", "MODEL", "CTX", "DOING")
    return table(headers, rows, right=(2, 7), colour=1, spare=("MODEL", "BRANCH", "CTX", "AGENT"))


def context_fill(session: Json) -> str | None:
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
