"""`jarvis arm`."""

import os
import time

import click

from jarvis.cli.following import Json, lane_option, started_client
from jarvis.cli.output import json_option, print_result, table


@click.command()
@click.argument("what", metavar="[SESSION|NOTE]", required=False)
@click.option("--at", help="Such as 03:00 or 2h.")
@click.option("--message", "text", help="What a session is told.")
@click.option("--tools", multiple=True, help="For a note: allowed without asking, in this folder and the sandbox.")
@click.option("--cancel", metavar="ID", help="Cancel a timer.")
@lane_option
@json_option
def arm(
    what: str | None,
    at: str | None,
    text: str | None,
    tools: tuple[str, ...],
    cancel: str | None,
    lane: str | None,
    as_json: bool,
) -> None:
    """Set a timer for a session to go on, or for a handover note to start a run. Alone, list the timers."""
    if bool(what) != bool(at):
        raise click.UsageError("Give a session or a note's file, and --at.")
    is_note = what is not None and os.path.isfile(what)
    if (is_note and text) or (not is_note and (tools or lane)):
        raise click.UsageError("--message is for a session. --tools and --lane are for a note, whose file must exist.")
    client = started_client()
    if what and is_note:
        timer = client.call(
            "timers.arm_note", file=os.path.abspath(what), cwd=os.getcwd(), at=at, lane=lane, tools=tools
        )
    elif what:
        timer = client.call("timers.arm_session", session=what, at=at, text=text)
    elif cancel:
        timer = client.call("timers.cancel", id=cancel)
    else:
        print_result(client.call("timers.list"), _timer_table, as_json)
        return
    print_result(timer, lambda _: _timer_table([timer]), as_json)


def _timer_table(timers: list[Json]) -> list[str]:
    if not timers:
        return ["No timers."]
    rows = []
    for timer in timers:
        at = time.strftime("%a %H:%M", time.localtime(timer["at"]))
        rows.append((timer["id"], timer["state"], at, timer["title"], timer["outcome"]))
    return table(("ID", "STATE", "AT", "WHAT", "OUTCOME"), rows, colour=1)
