"""`jarvis doctor` and `jarvis service`."""

from collections.abc import Sequence

import click

from jarvis.cli.output import json_option, plain, print_json
from jarvis.client import Client
from jarvis.core.errors import JarvisError
from jarvis.core.home import Home
from jarvis.harness.installer import Check
from jarvis.install.doctor import examine
from jarvis.install.service import login_service
from jarvis.lifecycle.restart import start_service

_COLOURS = {"ok": "green", "warning": "yellow", "broken": "red"}


def print_checks(checks: Sequence[Check]) -> None:
    width = max((len(check.part) for check in checks), default=0)
    for check in checks:
        status = click.style(f"{check.status:7}", fg=_COLOURS[check.status])
        click.echo(f"{status}  {check.part:{width}}  {plain(check.detail)}")
        if check.fix:
            click.secho(f"{'':7}  {'':{width}}  {check.fix}", bold=True)


@click.command()
@click.option("--self-test", is_flag=True, help="Also send an event through the hook to the daemon.")
@json_option
def doctor(self_test: bool, as_json: bool) -> None:
    """Check each part, and say how to fix it."""
    client = Client()
    checks = examine(client.home, client, self_test=self_test)
    if as_json:
        print_json([check._asdict() for check in checks])
    else:
        print_checks(checks)
    if broken := [check.part for check in checks if check.status == "broken"]:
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
    click.echo("The login service is removed." if login_service(Home()).remove() else "No login service is installed.")


@service.command()
@json_option
def status(as_json: bool) -> None:
    """Say whether the login service is installed and running."""
    login = login_service(Home())
    installed = login.is_installed()
    active = installed and login.is_active()
    if as_json:
        print_json({"installed": installed, "active": active, "path": str(login.path)})
    elif installed:
        click.echo(f"Installed and {'running' if active else 'not running'} ({login.path}).")
    else:
        click.echo("Not installed. `jarvis service install` starts the daemon at each login.")
