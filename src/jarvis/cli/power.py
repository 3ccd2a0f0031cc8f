"""Commands that keep the machine awake."""

import os
import re
import subprocess
import sys
import time
from typing import Any

import click

from jarvis.cli.output import json_option, plain, print_result
from jarvis.cli.settings import store
from jarvis.client import Client
from jarvis.core.errors import InvalidError, JarvisError

_UNITS = {"h": 3600, "m": 60, "s": 1}


@click.command()
@click.argument("how", metavar="[on|off|auto|DURATION]", required=False)
@click.option("--while", "pid", type=int, metavar="PID", help="For as long as this process lives.")
@json_option
def awake(how: str | None, pid: int | None, as_json: bool) -> None:
    """Keep the machine awake.

    `on` lasts until `off`. `auto` is whenever agents work, from now on. A DURATION is like 90m or 1h30m.
    """
    client = Client()
    how = (how or "").lower()
    if how in ("auto", "off"):
        store("power.while_working", how == "auto")
        state = client.call("power.release")
    elif how and how != "on":
        state = client.call("power.hold", seconds=_seconds(how), pid=pid)
    elif how or pid:
        state = client.call("power.hold", pid=pid)
    else:
        state = client.call("power.state")
    print_result(state, lambda state: _describe(state, is_auto=how == "auto"), as_json)


def _describe(state: dict[str, Any], *, is_auto: bool) -> str:
    if state["awake"]:
        text = f"Staying awake {_how_long(state)}"
        if state["closed_lid"]:
            text += ", also with the lid closed"
    elif is_auto and not state["working"]:
        text = "The machine may sleep until an agent works"
    else:
        text = "The machine may sleep"
    return plain(f"{text}. {state['problem'] or ''}".strip())


def _how_long(state: dict[str, Any]) -> str:
    hold = state["hold"] or {}
    ends = []
    if hold.get("until"):
        ends.append(f"until {time.strftime('%a %H:%M', time.localtime(hold['until']))}")
    if hold.get("process"):
        ends.append(f"while process {hold['process']['pid']} lives")
    if state["working"]:
        ends.append("while agents work")
    return " or ".join(ends) or "until `jarvis awake off`"


@click.command()
@click.argument("switch", type=click.Choice(("on", "off"), case_sensitive=False))
@click.option("--yes", is_flag=True, help="Do not ask.")
def lid(switch: str, yes: bool) -> None:
    """Choose whether staying awake also holds with the lid closed."""
    from jarvis.power import macos

    client = Client()
    if switch == "off":
        store("power.closed_lid", False)
        if client.is_running():
            client.call("power.state")  # returns once sleep is restored, which needs the rule
        elif sys.platform == "darwin":
            macos.MacOS(client.home).recover()
        if os.path.exists(macos.SUDOERS):
            _as_root("rm", macos.SUDOERS)
        click.echo("Closing the lid sleeps as usual.")
        return
    click.echo("\n".join(client.call("power.advice")))
    needs_rule = sys.platform == "darwin" and not os.path.exists(macos.SUDOERS)
    if needs_rule:
        click.echo(f"This adds {macos.SUDOERS}, which allows two commands with no password:\n  {macos.sudoers_rule()}")
    if not yes:
        click.confirm("Stay awake with the lid closed, until the battery is down to 15%?", abort=True)
    if needs_rule:
        rule = macos.checked_rule_file()
        try:
            _as_root("install", "-m", "0440", "-o", "root", "-g", "wheel", rule, macos.SUDOERS)
        finally:
            os.unlink(rule)
    store("power.closed_lid", True)
    click.echo("Whenever Jarvis keeps the machine awake, that now holds with the lid closed too.")


def _as_root(*argv: str) -> None:
    """Run a command with sudo in this terminal, where it can ask for the password."""
    if subprocess.call(["sudo", *argv]):
        raise JarvisError(f"`sudo {' '.join(argv)}` failed.")


def _seconds(text: str) -> float:
    if not re.fullmatch(r"(\d+(\.\d+)?[hms])+", text):
        raise InvalidError(f"{text!r} is not on, off, auto or a duration such as 90m or 1h30m.")
    return sum(float(amount) * _UNITS[unit] for amount, unit in re.findall(r"([\d.]+)([hms])", text))
