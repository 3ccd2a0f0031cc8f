"""Tokens and what they cost."""

import sys
from collections.abc import Mapping
from typing import Any

import click

from jarvis.cli.output import json_option, plain, table
from jarvis.cli.spending import print_as_json, print_report
from jarvis.core.git import repository_named
from jarvis.core.printable import money
from jarvis.harness import offering
from jarvis.usage.report import GROUPINGS, Query, Report


@click.command()
@click.option("--by", type=click.Choice(GROUPINGS), default="day", help="What a row stands for; a day unless given.")
@click.option("--since", metavar="WHEN", help="From this day or time: 2026-11-30, 2026-11-30T14:00, today, 7d.")
@click.option("--until", metavar="WHEN", help="To the end of this day, or to this time.")
@click.option("--tz", metavar="ZONE", help="A time zone such as Europe/Paris; this machine's unless given.")
@click.option("--harness", type=click.Choice(offering("usage"), case_sensitive=False), help="Only this harness.")
@click.option("--project", metavar="NAME", help="Only this project, or the one that this folder is in.")
@click.option("--branch", metavar="NAME", help="Only this branch.")
@click.option("--model", metavar="NAME", help="Only this model.")
@click.option("--session", metavar="ID", help="Only sessions whose id starts with this.")
@json_option
@click.option("--csv", "as_csv", is_flag=True, help="Print the rows as CSV.")
def usage(as_json: bool, as_csv: bool, **options: Any) -> None:
    """Show tokens and cost, by day, project, model and more."""
    if as_json and as_csv:
        raise click.UsageError("Choose one of --json and --csv.")
    if not all(value.isprintable() for value in options.values() if value):
        raise click.UsageError("An option holds something that is not text.")
    if options["project"]:
        options["project"] = repository_named(options["project"])
    query = Query(**options)
    if as_csv:
        print_report(query, _print_csv)
    elif as_json:
        print_report(query, print_as_json)
    else:
        print_report(query, lambda report: click.echo("\n".join(_table(report, query))))


def _table(report: Report, query: Query) -> list[str]:
    if not report["rows"]:
        is_filtered = query != Query(query.by, tz=query.tz)
        return ["No usage matches." if is_filtered else "No usage was found."]
    labels = [name for name in ("key", "harness", "project") if name in report["rows"][0]]
    cost = "API equivalent" if report["api_equivalent"] else "Cost"
    headers = [query.by, *labels[1:], "requests", "input", "output", "cache read", "cache write", cost]
    rows: list[list[str | None]] = []
    entries: list[Mapping[str, Any]] = [*report["rows"], {"key": "Total", **report["total"]}]
    for row in entries:
        tokens = (row["input"], row["output"], row["cache_read"], row["cache_write_5m"] + row["cache_write_1h"])
        cells = [_label(row), *(row.get(name) for name in labels[1:]), f"{row['requests']:,}", *map(_short, tokens)]
        rows.append([*cells, _dollars(row["cost_usd"], partial=row["unpriced_requests"] > 0)])
    if any(row.get("reported_cost_usd") is not None for row in entries):
        headers.append("reported")
        for cells, row in zip(rows, entries, strict=True):
            reported = row.get("reported_cost_usd")
            cells.append(None if reported is None else _dollars(reported))
    spare = ("HARNESS", "CACHE WRITE", "CACHE READ", "REQUESTS", "INPUT", "OUTPUT")
    return table([header.upper() for header in headers], rows, right=range(len(labels), len(headers)), spare=spare)


def _label(row: Mapping[str, Any]) -> str:
    if "ends_at" not in row:
        return str(row["key"])
    label = f"{row['key'][:10]} {row['key'][11:16]}-{row['ends_at'][11:16]}"
    if row["active"]:
        label += " now"
    return label


def _short(tokens: int) -> str:
    for unit, size in (("B", 1e9), ("M", 1e6), ("k", 1e3)):
        if tokens >= size * 0.99995:
            return f"{tokens / size:.1f}{unit}"
    return str(tokens)


def _dollars(cost: float | None, *, partial: bool = False) -> str:
    if cost is None:
        return "unpriced"
    if partial:
        return f"{money(cost)} + unpriced"
    return money(cost)


def _print_csv(report: Report) -> None:
    import csv

    writer = csv.writer(sys.stdout, lineterminator="\n")
    if report["rows"]:
        writer.writerow(report["rows"][0].keys())
    else:
        writer.writerow(["key", *report["total"]])
    writer.writerows([_cell(value) for value in row.values()] for row in report["rows"])


def _cell(value: object) -> object:
    """Return a value for a CSV cell. A spreadsheet would run a name that starts like a formula, so that is quoted."""
    if isinstance(value, float):
        return f"{value:.8f}"
    if not isinstance(value, str):
        return value
    if value.lstrip().startswith(("=", "+", "-", "@")):
        return "'" + plain(value)
    return plain(value)
