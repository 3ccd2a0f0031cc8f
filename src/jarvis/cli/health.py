"""`jarvis doctor` and `jarvis service`."""

from collections.abc import Iterator, Sequence
from typing import Any

import click

from jarvis.cli.output import json_option, plain, print_result
from jarvis.client import Client
from jarvis.core.errors import JarvisError
from jarvis.core.home import Home
from jarvis.harness.installer import Check
from jarvis.install.doctor import examine
from jarvis.install.service import login_service
from jarvis.lifecycle.restart import start_service

_COLOURS = {"ok": "green", "warning": "yellow", "broken": "red"}


def print_checks(checks: Sequence[Check]) -> None:
    for line in _check_lines(checks):
        click.echo(line)


def _check_lines(checks: Sequence[Check]) -> Iterator[str]:
    width = max((len(check.part) for check in checks), default=0)
    for check in checks:
        status = click.style(f"{check.status:7}", fg=_COLOURS[check.status])
        yield f"{status}  {check.part:{width}}  {plain(check.detail)}"
        if check.fix:
            yield click.style(f"{'':7}  {'':{width}}  {check.fix}", bold=True)


@click.command()
@click.option("--self-test", is_flag=True, help="Also send an event through the hook to the daemon.")
@json_option
def doctor(self_test: bool, as_json: bool) -> None:
    """Check each part, and say how to fix it."""
    client = Client()
    checks = examine(client.home, client, self_test=self_test)
    print_result([check._asdict() for check in checks], lambda _: _check_lines(checks), as_json)
    broken = [check.part for check in checks if check.status == "broken"]
    if broken:
        raise JarvisError(f"Broken: {', '.join(broken)}.")


@click.group()
def service() -> None:
    """Start the daemon at each login."""


@service.command()
def install() -> None:
    """Install the login service, and start it."""
    client = Client()
    login = login_service(client.home)
    login.check_free()
    client.home.claim()
    was_running = client.stop_daemon()  # the service's own daemon takes its place
    try:
        start_service(client, login, anew=True)
    except JarvisError:
        if was_running:
            client.start_daemon()
        raise
    click.echo(f"The daemon is running, and starts at each login ({login.path}).")


@service.command()
def remove() -> None:
    """Stop the login service, and remove it."""
    if login_service(Home()).remove():
        click.echo("The login service is removed.")
    else:
        click.echo("No login service is installed.")


@service.command()
@json_option
def status(as_json: bool) -> None:
    """Say whether the login service is installed and running."""
    login = login_service(Home())
    installed = login.is_installed()
    active = installed and login.is_active()
    print_result({"installed": installed, "active": active, "path": str(login.path)}, _describe_service, as_json)


def _describe_service(service: dict[str, Any]) -> str:
    if service["active"]:
        return f"Installed and running ({service['path']})."
    if service["installed"]:
        return f"Installed and not running ({service['path']})."
    return "Not installed. `jarvis service install` starts the daemon at each login."
