"""`jarvis alerts`."""

from typing import Any, get_args

import click

from jarvis.cli.output import json_option, plain, print_result, table
from jarvis.cli.settings import store
from jarvis.client import Client
from jarvis.core.errors import JarvisError
from jarvis.core.git import project_named
from jarvis.core.home import Home
from jarvis.core.settings import read_settings
from jarvis.core.settings.alerts import AlertField


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def alerts(ctx: click.Context, as_json: bool) -> None:
    """Show, test or silence alerts."""
    if not ctx.invoked_subcommand:
        print_result(Client().call("alerts.state"), _describe, as_json)


def _describe(state: dict[str, Any]) -> list[str]:
    holds = {"muted": "Muted.", "quiet": "It is quiet hours.", "presenting": "Previews are hidden."}
    notes = [text for name, text in holds.items() if state[name]]
    settings = read_settings(Home().settings).alerts
    if settings.muted_projects:
        notes.append(f"Muted: {', '.join(settings.muted_projects)}.")
    if bool(settings.quiet_from) != bool(settings.quiet_until):
        notes.append("Quiet hours are off until both alerts.quiet_from and alerts.quiet_until are set.")
    return [" ".join(notes) or "Alerts are on.", *_channels(state["channels"], "on")]


@alerts.command()
@click.argument("project", required=False)
def mute(project: str | None) -> None:
    """Hold back all alerts, or one project's."""
    if project:
        project = project_named(project)
        store("alerts.muted_projects", [*_other_muted(project), project])
        click.echo(f"Muted {project}.")
    else:
        store("alerts.muted", True)
        click.echo("Muted.")


@alerts.command()
@click.argument("project", required=False)
def unmute(project: str | None) -> None:
    """Let alerts through again. Whatever is still open comes as one alert."""
    if project and project not in read_settings(Home().settings).alerts.muted_projects:
        project = project_named(project)
    if project:
        store("alerts.muted_projects", _other_muted(project))
    else:
        store("alerts.muted", False)
    settings = read_settings(Home().settings).alerts
    if settings.muted:
        click.echo("Unmuted. Still muted: all alerts.")
    elif settings.muted_projects:
        click.echo(f"Unmuted. Still muted: {', '.join(settings.muted_projects)}.")
    else:
        click.echo("Unmuted.")


@alerts.command()
@click.argument("switch", type=click.Choice(("on", "off"), case_sensitive=False))
def presenting(switch: str) -> None:
    """Hide previews while you share your screen."""
    store("alerts.presenting", switch == "on")
    click.echo("Previews are hidden." if switch == "on" else "Previews are shown.")


@alerts.command()
@click.argument(
    "fields", nargs=-1, metavar="[FIELDS]...", type=click.Choice(get_args(AlertField), case_sensitive=False)
)
def preview(fields: tuple[str, ...]) -> None:
    """Print an example alert, with these FIELDS or the saved ones."""
    alert = Client().call("alerts.preview", fields=fields or None)
    click.secho(alert["title"], bold=True)
    for line in (alert["body"], alert["facts"]):
        if line:
            click.echo(line)


@alerts.command()
def test() -> None:
    """Send an example alert through each channel."""
    channels = Client().call("alerts.test")
    click.echo("\n".join(_channels(channels, "sent")))
    if any(channel["on"] and channel["error"] for channel in channels):
        raise JarvisError("A channel failed.")
    if not any(channel["on"] for channel in channels):
        raise JarvisError("No channel is on. Run `jarvis tray`, or set alerts.native or alerts.push_url.")


def _other_muted(project: str) -> list[str]:
    return [
        name for name in read_settings(Home().settings).alerts.muted_projects if name.casefold() != project.casefold()
    ]


def _channels(channels: list[dict[str, Any]], good_state: str) -> list[str]:
    """Return a table of the channels, followed by the reason for each failure."""
    rows = []
    reasons = []
    for channel in channels:
        state = good_state
        if not channel["on"]:
            state = "off"
        elif channel["error"]:
            state = "failed"
            reasons.append(plain(f"{channel['name']}: {channel['error']}"))
        rows.append((channel["name"], channel["place"], state))
    return [*table(("CHANNEL", "PLACE", "STATE"), rows), *reasons]
