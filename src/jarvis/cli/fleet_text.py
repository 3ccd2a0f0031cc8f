"""How `jarvis fleet` and `jarvis chief` print tickets, lanes and messages."""

import os
import time
from collections.abc import Iterator

import click

from jarvis.cli.following import Json
from jarvis.cli.output import age, coloured, plain, table
from jarvis.core.printable import money

_LABEL_WIDTH = 9
_STEPS = {
    ("work", None): "worked",
    ("check", True): "passed",
    ("check", False): "failed",
    ("verdict", True): "approved",
    ("verdict", False): "rejected",
    ("verdict", None): "passed on",
    ("merge", True): "merged",
}
_VERDICTS = {
    "go": "Approved",
    "no_go": "Rejected",
    "above_my_tier": "Passed on to a stronger judge",
    "needs_a_person": "Passed on to you",
    "unreadable": "No readable verdict was given",
}


def headline(status: Json, tickets: list[Json]) -> str:
    total = _cost(status | {"unpriced": any(ticket["unpriced"] for ticket in tickets)})
    line = f"{status['working']} of {status['cap']} workers. {total.capitalize()} so far."
    if status["stopped"]:
        line += " It is stopped, until `jarvis fleet start`."
    if status["dry_run"]:
        line += " It is a dry run."
    return line


def ticket_table(tickets: list[Json]) -> list[str]:
    if not tickets:
        return ["No tickets."]
    rows = []
    for ticket in tickets:
        title = ticket["title"]
        if _why(ticket):
            title += f" · {_why(ticket)}"
        project = os.path.basename(ticket["repository"])
        rows.append((ticket["id"], _state(ticket), age(ticket["since"]), _cost(ticket), project, ticket["lane"], title))
    headers = ("ID", "STATE", "FOR", "COST", "PROJECT", "LANE", "TICKET")
    return table(headers, rows, right=(2, 3), colour=1, spare=("LANE", "FOR"))


def ticket_page(view: Json, with_diff: bool) -> Iterator[str]:
    ticket = view["ticket"]
    spent = f"{_cost(ticket)} of ${ticket['budget_usd']:g}"
    yield f"{ticket['id']} {coloured(_state(ticket))}, attempt {ticket['round']}, {spent}"
    for label, value in _facts(ticket):
        if value:
            text = plain(value).strip().replace("\n", "\n" + " " * _LABEL_WIDTH)
            yield click.style(label.ljust(_LABEL_WIDTH), dim=True) + text
    if view["rivals"]:
        yield ""
        yield from _rival_table([ticket, *view["rivals"]])
    if view["timeline"]:
        yield ""
        yield from _timeline_table(view["timeline"])
    if view.get("pull"):
        yield ""
        yield from _pull_lines(view["pull"])
    if view["posts"]:
        yield ""
        yield from map(post_line, view["posts"])
    next_step = _next_step(ticket)
    if next_step:
        yield f"\nNext: {next_step}"
    if with_diff:
        yield plain(view["diff"])


def lane_table(records: list[Json]) -> list[str]:
    rows = []
    for record in records:
        attempts = None
        if record["rounds"]:
            attempts = f"{record['rounds']:.1f}"
        cost = None
        if record["cost_usd"] is not None:
            cost = money(record["cost_usd"])
        proven = "yes"
        if not record["proven"]:
            proven = f"needs {record['passes_needed']} in a row"
        counts = [str(record[name]) for name in ("tickets", "first_time", "merged")]
        rows.append((record["lane"], *counts, attempts, cost, str(record["streak"]), proven))
    headers = ("LANE", "TICKETS", "FIRST TIME", "MERGED", "ATTEMPTS", "A MERGE", "IN A ROW", "PROVEN")
    return table(headers, rows, right=(1, 2, 3, 4, 5, 6))


def post_line(post: Json) -> str:
    head = f"{time.strftime('%H:%M', time.localtime(post['at']))} {post['sender']} → {post['recipient']}"
    if post["kind"] == "retask":
        head += ", new scope"
    return f"{click.style(head, dim=True)} {plain(post['text'])}"


def _facts(ticket: Json) -> Iterator[tuple[str, str | None]]:
    yield "Brief", ticket["text"]
    yield "Why", _why(ticket)
    yield "Branch", f"{ticket['branch']} into {ticket['target']}, on the lane {ticket['lane']}"
    yield "Commit", ticket["commit"]
    yield "Worker", ticket["summary"]
    yield "Left out", ", ".join(ticket["left_out"])
    verdict = ticket["verdict"]
    if verdict:
        first_line = f"{_VERDICTS[verdict['ruling']]} by {verdict['judge']}, at {verdict['commit'][:10]}"
        yield "Verdict", "\n".join([first_line, *verdict["findings"], *verdict["flags"]])
    checked = ticket["checked"]
    if checked:
        result = "passed" if checked["passed"] else "failed"
        yield "Check", f"{checked['command']} {result}\n{checked['output']}"
    yield "Tests", _new_tests(ticket)
    if ticket["dropped_check"]:
        yield "Not run", f"{ticket['dropped_check']}, which fails on {ticket['target']}"
    yield "Pull", ticket["pull_url"]
    yield "Merged", ticket["merged_as"]


def _new_tests(ticket: Json) -> str | None:
    new_tests = ticket["new_tests"]
    if not new_tests or new_tests["commit"] != ticket["commit"]:
        return None
    if new_tests["fail_without_source"]:
        return "Its tests fail without its other changes, as they should."
    return "Its tests also pass without its other changes, so they prove nothing."


def _timeline_table(steps: list[Json]) -> list[str]:
    rows = []
    for step in steps:
        at = time.strftime("%H:%M", time.localtime(step["at"]))
        what = _STEPS[step["kind"], step["passed"]]
        cost = money(step["cost_usd"]) if step["cost_usd"] else None
        detail = f"{step['by']} · {step['text']}".removesuffix(" · ")
        rows.append((str(step["attempt"]), at, what, cost, step["run"], detail))
    return table(("ATTEMPT", "AT", "STEP", "COST", "RUN", "DETAIL"), rows, right=(0, 3), spare=("RUN", "AT"))


def _rival_table(tickets: list[Json]) -> list[str]:
    rows = []
    for ticket in sorted(tickets, key=lambda each: each["created_at"]):
        checks = None
        if ticket["checked"]:
            checks = "passed" if ticket["checked"]["passed"] else "failed"
        verdict = None
        if ticket["verdict"] and ticket["verdict"]["commit"] == ticket["commit"]:
            verdict = _VERDICTS[ticket["verdict"]["ruling"]].lower()
        facts = (_state(ticket), str(ticket["round"]), checks, verdict, _cost(ticket), str(len(ticket["files"])))
        rows.append((ticket["id"], ticket["lane"], *facts))
    return table(
        ("ID", "LANE", "STATE", "ATTEMPTS", "CHECKS", "VERDICT", "COST", "FILES"), rows, right=(3, 6), colour=2
    )


def _pull_lines(pull: Json) -> Iterator[str]:
    for check in pull["checks"]:
        yield plain(f"{check['outcome'].replace('_', ' '):15}{check['name']}")
    for comment in pull["comments"]:
        place = ""
        if comment["path"]:
            place = f" on {comment['path']}:{comment['line'] or ''}".removesuffix(":")
        yield click.style(plain(f"{comment['author']}{place} "), dim=True) + plain(comment["text"])


def _next_step(ticket: Json) -> str | None:
    """Return the command that the ticket waits for, if it waits for the user."""
    name = ticket["id"]
    need = ticket["need"] or ticket["deferred"]
    if ticket["paused"] and ticket["state"] != "cancelled":
        return f"jarvis fleet continue {name}"
    if need and not need["with_chief"]:
        commands = {"question": f"answer {name} TEXT", "grant": f"grant {name}", "verdict": f"approve {name}"}
        return f"jarvis fleet {commands[need['kind']]}"
    if ticket["state"] == "parked":
        return f"jarvis fleet retry {name}"
    return None


def _state(ticket: Json) -> str:
    if ticket["taken_over"] and ticket["state"] != "cancelled":
        return "taken over"
    if ticket["paused"] and ticket["state"] != "cancelled":
        return "paused"
    if ticket["state"] == "parked":
        return "set aside"
    if ticket["needs_user"]:  # such as behind a target that fails its check
        return "waiting"
    return str(ticket["state"])


def _why(ticket: Json) -> str:
    need = ticket["need"]
    if not need:
        return ticket["reason"] or ""
    who = "the chief" if need["with_chief"] else "you"
    asked = f"{need['command']} {need['text']}".strip()
    return f"A {need['kind']} waits for {who}: {asked}"


def _cost(spender: Json) -> str:
    if not spender["unpriced"]:
        return money(spender["cost_usd"])
    if not spender["cost_usd"]:
        return "unpriced"
    return money(spender["cost_usd"]) + "+?"
