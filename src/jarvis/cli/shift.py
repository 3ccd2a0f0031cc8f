"""`jarvis shift`."""

import time
from collections.abc import Iterator
from typing import Any

import click

from jarvis.cli.amounts import DOLLARS
from jarvis.cli.following import Json, events, started_client
from jarvis.cli.output import json_option, plain, print_result
from jarvis.client import Client
from jarvis.core.errors import JarvisError
from jarvis.core.plural import counted
from jarvis.core.printable import money

_MARKS = {"ok": ("✓", "green"), "warning": ("!", "yellow"), "stop": ("✗", "red")}


def _percent(ctx: click.Context, param: click.Parameter, typed: str | None) -> str | None:
    return typed and typed.strip().removesuffix("%")


@click.command()
@click.argument(
    "verb", metavar="[start|check|status|stop]", type=click.Choice(["start", "check", "status", "stop"]), required=False
)
@click.option("--until", help="The stop time, such as 07:00 or 2h.  [default: 8h]")
@click.option(
    "--reserve",
    "reserve_percent",
    callback=_percent,
    help="The percentage of each quota window to keep.  [default: 20]",
)
@click.option("--weekly-reserve", "weekly_reserve_percent", callback=_percent, help="If it differs for the week.")
@click.option("--budget", "budget_usd", type=DOLLARS, help="In dollars, at API prices.")
@click.option("--lane", "lanes", multiple=True, help="A lane that tickets may move to when theirs has no quota.")
@click.option("--blind-runs", type=int, help="The most runs on a lane whose quota cannot be read.  [default: 8]")
@click.option("--initiative", is_flag=True, help="Also ship the branches of sessions that finish.")
@json_option
def shift(verb: str | None, as_json: bool, **limits: Any) -> None:
    """Let the fleet work unattended, within limits that you set.

    The limits are a reserve of quota, a budget and a stop time. Given any of them, this starts a shift, and with none
    it shows the latest. `check` runs only the preflight.
    """
    has_limits = any(value not in (None, ()) and value is not False for value in limits.values())
    if has_limits and verb in ("status", "stop"):
        raise click.UsageError("Limits go with `start` or `check`.")
    client = started_client()
    if verb == "stop":
        print_result(client.call("shift.stop"), _state_line, as_json)
        return
    if verb == "status" or (not verb and not has_limits):
        print_result(client.call("shift.state"), _shift_lines, as_json)
        return

    found = _run_preflight(client, check_only=verb == "check", **limits)
    print_result(found, _shift_lines, as_json)
    if found["state"] == "refused":
        message = "That would stop the night."
        if verb != "check":
            message += " The fleet is stopped too, until a shift or `jarvis fleet start`."
        raise JarvisError(message)


def _run_preflight(client: Client, **params: Any) -> Json:
    """Start a shift, and return it once its preflight has ended."""
    found: Json = client.call("shift.start", **params)
    click.secho("Running the preflight…", dim=True, err=True)
    for event in events(client):
        if event["type"] in ("snapshot", "shift.changed"):
            found = client.call("shift.state")
        if found["state"] != "preflight":
            break
    return found


def _shift_lines(found: Json | None) -> Iterator[str]:
    if not found:
        yield "There has been no shift. Start one with `jarvis shift --reserve 30 --until 07:00`."
        return
    for finding in found["findings"]:
        mark, colour = _MARKS[finding["level"]]
        text = plain(finding["text"]).strip().replace("\n", "\n" + " " * 11)
        yield f"{click.style(mark, fg=colour)} {finding['topic']:9}{text}"
    yield _state_line(found)


def _state_line(found: Json) -> str:
    terms = found["terms"]
    until = time.strftime("%a %H:%M", time.localtime(terms["stop_at"]))
    kept = (
        f"{terms['reserve_percent']:g}% of the five-hour quota and {terms['weekly_reserve_percent']:g}% of the week's"
    )
    spent = f"{counted(found['runs'], 'run')} so far, {money(found['cost_usd'])}"
    if found["unpriced_runs"]:
        spent += f" and {found['unpriced_runs']} with no price"
    lines = {
        "preflight": "The preflight is under way.",
        "checked": "Nothing would stop the night.",
        "refused": "No shift was started.",
        "on": f"The shift is on until {until}, keeping {kept}. {spent}.",
        "closing": f"The shift is closing. {found['reason']}",
        "over": f"The shift is over. {found['reason']} See `jarvis fleet report`.",
    }
    return lines[found["state"]]
