"""Commands for sessions that have hit a limit."""

import time
from collections.abc import Iterator
from typing import Any

import click

from jarvis.cli.arguments import session_argument
from jarvis.cli.output import json_option, plain, print_result, table
from jarvis.cli.steering import detach_option, launch
from jarvis.client import Client
from jarvis.harness import offering


@click.command()
@click.argument("switch", required=False, type=click.Choice(("on", "off"), case_sensitive=False))
@click.option("--until", metavar="HH:MM", help="With `on`: resume nothing once this time has come round.")
@click.option("--cancel", metavar="SESSION", help="Do not resume this session after its present limit.")
@json_option
def autoresume(switch: str | None, until: str | None, cancel: str | None, as_json: bool) -> None:
    """Resume sessions when their usage limit resets."""
    from jarvis.cli.settings import store
    from jarvis.core.settings import read_settings

    client = Client()
    if until and switch != "on":
        raise click.UsageError("--until goes with `on`.")
    if switch:
        store("resume.stop_at", until)
        store("resume.enabled", switch == "on")
    if cancel:
        client.call("resume.cancel", session=cancel)
    settings = read_settings(client.home.settings).resume
    running = client.is_running()
    plans = client.call("resume.list") if running else []
    state = {"enabled": settings.enabled, "stop_at": settings.stop_at, "plans": plans}
    print_result(state, lambda state: _resume_lines(state, running), as_json)


def _resume_lines(state: dict[str, Any], daemon_is_running: bool) -> Iterator[str]:
    if not state["enabled"]:
        line = "Resuming after a limit is off."
    elif state["stop_at"]:
        line = f"Resuming after a limit is on until {state['stop_at']}."
    else:
        line = "Resuming after a limit is on."
    if not daemon_is_running:
        line += " The daemon is not running."
    yield line
    rows = []
    for plan in state["plans"]:
        resets = time.strftime("%a %H:%M", time.localtime(plan["resets_at"]))
        rows.append((plan["session"][:13], plan["project"], resets, plan["stage"], plan["note"]))
    if rows:
        yield from table(("SESSION", "PROJECT", "RESETS", "STAGE", "NOTE"), rows)


@click.command()
@session_argument
@click.option(
    "--to", type=click.Choice(offering("watcher"), case_sensitive=False), help="Default: another that is installed."
)
@click.option("--print", "print_only", is_flag=True, help="Print the brief and start nothing.")
@detach_option
def handoff(session: str, to: str | None, print_only: bool, detach: bool) -> None:
    """Carry a session over to another harness."""
    if print_only:
        click.echo(plain(Client().call("sessions.brief", session=session)["text"]))
    else:
        launch("sessions.handoff", detach, session=session, to=to)
