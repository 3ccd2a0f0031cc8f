"""`jarvis lessons`."""

import os
import time
from collections.abc import Iterator
from typing import Any

import click

from jarvis.cli.following import Json, events, lane_option, started_client
from jarvis.cli.output import json_option, plain, print_result, table
from jarvis.client import Client
from jarvis.core.errors import JarvisError


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def lessons(ctx: click.Context, as_json: bool) -> None:
    """List what judges have found. An adopted lesson goes into later briefs."""
    if ctx.invoked_subcommand is None:
        print_result(started_client().call("lessons.list"), _overview, as_json)


@lessons.command()
@json_option
def pools(as_json: bool) -> None:
    """Show whether each repository's lessons reach briefs, with the marks of its latest audit."""
    found = started_client().call("lessons.pools")
    print_result(found, lambda _: "\n\n".join(map(_with_marks, found)) or "No adopted lessons.", as_json)


@lessons.command("audit-pool")
@click.option("--seed", type=int, help="The same seed draws the same sample.  [default: a new one]")
@click.option("--size", type=int, help="How many to sample.  [default: 20]")
@lane_option
@json_option
def audit_pool(as_json: bool, **given: Any) -> None:
    """Have a read-only run check a sample of this repository's adopted lessons. Fails unless 90% are confirmed."""
    client = started_client()
    pool = client.call("lessons.audit_pool", repository=os.getcwd(), **given)
    for event in events(client):
        if event["type"] in ("snapshot", "pool.changed"):
            pool = next(each for each in client.call("lessons.pools") if each["repository"] == pool["repository"])
        if not pool["under_way"]:
            break
    if pool["note"]:
        raise JarvisError(f"The audit reached no result. {pool['note']}")
    print_result(pool, _with_marks, as_json)
    if pool["closed"]:
        raise JarvisError("The audit failed.")


@lessons.command()
@click.argument("lesson", metavar="ID")
def audit(lesson: str) -> None:
    """Have a read-only run check a proposed lesson against its evidence."""
    click.echo(Client().call("lessons.audit", id=lesson)["state"])


@lessons.command()
@click.argument("lesson", metavar="ID")
@click.argument("text", default="")
def supersede(lesson: str, text: str) -> None:
    """Retire a lesson, and propose TEXT in its place."""
    click.echo(Client().call("lessons.supersede", id=lesson, text=text)["id"])


def _overview(listed: list[Json]) -> Iterator[str]:
    rows = [(each["id"], each["state"], os.path.basename(each["repository"]), each["text"]) for each in listed]
    if rows:
        yield from table(("ID", "STATE", "PROJECT", "LESSON"), rows)
    else:
        yield "No lessons."
    for pool in Client().call("lessons.pools"):
        yield _standing(pool)


def _standing(pool: Json) -> str:
    """Say whether a repository's lessons go into briefs, and what their latest audit found."""
    line = f"The lessons of {os.path.basename(pool['repository'])} "
    if pool["closed"]:
        line += "stay out of briefs until `jarvis lessons audit-pool` passes."
    else:
        line += "go into briefs."
    audit = pool["audit"]
    if audit:
        confirmed = [mark for mark in audit["marks"] if mark["finding"] == "confirmed"]
        day = time.strftime("%d %b", time.localtime(audit["started_at"]))
        line += f" {len(confirmed)} of {len(audit['marks'])} were confirmed on {day},"
        line += f" at {audit['commit'][:10]}, with the seed {audit['seed']}."
    else:
        line += " They have not been audited as a whole."
    if pool["under_way"]:
        line += " An audit is under way."
    elif pool["note"]:
        line += f" The last try failed. {pool['note']}"
    return plain(line)


def _with_marks(pool: Json) -> str:
    lines = []
    if pool["audit"]:
        rows = [(each["lesson"], each["finding"], each["auditor"], each["reason"]) for each in pool["audit"]["marks"]]
        lines = table(("ID", "MARK", "AUDITOR", "REASON"), rows)
    return "\n".join([*lines, _standing(pool)])
