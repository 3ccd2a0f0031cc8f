"""`jarvis setup` and `teardown`, and the first run."""

import itertools
import sys
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import click

from jarvis import __version__, harness
from jarvis.cli.consent import agree, yes_option
from jarvis.cli.health import doctor, print_checks, service
from jarvis.cli.output import plain
from jarvis.client import Client
from jarvis.core import commands
from jarvis.core.home import Home
from jarvis.core.plural import counted, listed
from jarvis.desktop import autostart, control
from jarvis.install import shim
from jarvis.install.plan import Change, backups_folder, check_writable
from jarvis.install.preview import diff_lines, places, short
from jarvis.install.record import read_record
from jarvis.install.service import login_service
from jarvis.install.setup import OPTIONS, needs_setup, plan_setup, plan_teardown, set_up, tear_down
from jarvis.lifecycle.purge import purge_home
from jarvis.runs import halting

__all__ = ["doctor", "service", "setup", "teardown", "welcome"]

_WORK = {"builds": "with what you have built", "worktrees": "with whatever the fleet has not committed to a branch"}
_dry_run = click.option("--dry-run", is_flag=True, help="Show every change as a diff, and make none.")


def _optional_changes(command: Callable[..., None]) -> Callable[..., None]:
    for name, description in reversed(OPTIONS.items()):
        command = click.option(f"--{name}/--no-{name}", default=None, help=description)(command)
    return command


def welcome() -> None:
    """Offer setup if it is needed, start the daemon and open the panel."""
    client = Client()
    client.home.check_ours()
    if needs_setup(client.home):
        _show_setup(client.home, {}, (), diff=False)
        if not sys.stdin.isatty():
            click.echo("Nothing was set up, because there is no terminal to ask in. Run `jarvis setup --yes` to agree.")
        elif click.confirm("Set Jarvis up?", default=True):
            print_checks(set_up(client.home, {}))
        elif read_record(client.home) is None:
            click.echo("Nothing was set up. Try `jarvis demo` for a look around, or `jarvis setup --dry-run`.")
            return
    if client.is_running() and client.call("daemon.status")["version"] != __version__:
        client.stop_daemon()
    client.start_daemon()
    url = client.call("daemon.url")["url"]
    click.echo(f"Jarvis is running. The panel: {url}")
    commands.browse(url)


@click.command()
@yes_option
@_dry_run
@_optional_changes
@click.option(
    "--skip", multiple=True, type=click.Choice(harness.offering("installer")), help="Leave this agent as it is."
)
def setup(yes: bool, dry_run: bool, skip: tuple[str, ...], **flags: Any) -> None:
    """Connect your agents to Jarvis.

    It adds Jarvis's hooks and has Codex trust those hooks alone; --yes agrees to both. It is safe to repeat, and an
    option stays as you last set it.
    """
    home = Home()
    choices = {name: flags[name.replace("-", "_")] for name in OPTIONS}
    _show_setup(home, choices, skip, diff=dry_run)
    if dry_run:
        return
    agree(yes, "Set Jarvis up?", "setup", default=True)
    checks = set_up(home, choices, skip)
    print_checks(checks)
    done = "Jarvis is set up."
    if any(check.status == "broken" for check in checks):
        done = "Jarvis is set up, apart from the above."
    click.echo(f"{done} Run `jarvis` to open the panel, or `jarvis teardown` to undo this.")
    if choices[shim.OPTION]:
        click.echo("The tmux shim takes effect in new terminals.")


@click.command()
@yes_option
@_dry_run
@click.option("--purge", is_flag=True, help="Also delete Jarvis's home: history, settings and backups.")
def teardown(yes: bool, dry_run: bool, purge: bool) -> None:
    """Undo setup, and stop the daemon and the login service."""
    client = Client()
    home = client.home
    login = login_service(home)
    changes = plan_teardown(home)
    if changes:
        click.echo("Teardown stops the daemon and takes Jarvis out of these files:")
    else:
        click.echo("Teardown stops the daemon.")
    for change in changes:
        click.echo(f"  {short(change.path)}")
    if login.is_installed():
        click.echo(f"It removes the login service, {short(login.path)}.")
    under_way = halting.count_under_way(home)
    if under_way:
        click.echo(f"It cancels {counted(under_way, 'run')} under way.")
    if purge:
        click.echo(f"It deletes {short(home.root)}, with all history, settings and backups.")
        for folder, what in _WORK.items():
            if any((home.root / folder).glob("*")):
                click.echo(f"That includes {short(home.root / folder)}, {what}.")
    if dry_run:
        _print_diffs(changes)
        return
    check_writable(changes)
    agree(yes, "Go ahead?", "teardown", default=False)
    login.remove()
    autostart.switch(home, False)
    control.stop(home)
    try:
        client.stop_daemon()
        halting.cancel_all(home)
    finally:  # a daemon that hangs must not keep the hooks in place
        tear_down(home)
    if purge and home.root.exists():
        purge_home(home)
    click.echo("Jarvis is torn down.")
    if home.root.exists():
        click.echo(f"Its data and your backups stay in {short(home.root)}; `jarvis teardown --purge` deletes them.")


def _show_setup(home: Home, choices: Mapping[str, bool | None], skip: tuple[str, ...], *, diff: bool) -> None:
    planned = plan_setup(home, choices, skip)
    if planned.agents:
        click.echo(f"Found {listed(agent.title for agent in planned.agents)}.")
    else:
        titles = listed(map(harness.title, harness.offering("installer")), "or")
        click.echo(f"Found no {titles} to set up. Run `jarvis setup` once you have one.")
    click.echo("Setup writes:")
    for purpose, neighbours in itertools.groupby(places(planned), key=lambda place: place[1]):
        click.echo("\n".join(f"  {path}" for path, _ in neighbours))
        click.secho(f"      {purpose}", dim=True)
    click.echo(f"Your own entries stay as they are, and your files are first copied to {short(backups_folder(home))}.")
    if diff:
        _print_diffs(planned.changes)
    else:
        check_writable(planned.changes)


def _print_diffs(changes: Iterable[Change]) -> None:
    for line in diff_lines(changes):
        click.secho(plain(line), fg={"+": "green", "-": "red"}.get(line[:1]))
