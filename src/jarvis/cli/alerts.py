"""`jarvis alerts`."""

from typing import Any, get_args

import click

from jarvis.cli.output import json_option, plain, print_json, table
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
    if ctx.invoked_subcommand:
        return None
    state = Client().call("alerts.state")
    if as_json:
        return print_json(state)
    holds = {"muted": "Muted.", "quiet": "It is quiet hours.", "presenting": "Previews are hidden."}
    settings = read_settings(Home().settings).alerts
    projects = ", ".join(settings.muted_projects)
    notes = [*(text for name, text in holds.items() if state[name]), *([f"Muted: {projects}."] if projects else [])]
    if bool(settings.quiet_from) != bool(settings.quiet_until):
        notes.append("Quiet hours are off until both alerts.quiet_from and alerts.quiet_until are set.")
    return click.echo("\n".join([" ".join(notes) or "Alerts are on.", *_channels(state["channels"], "on")]))


@alerts.command()
@click.argument("project", required=False)
def mute(project: str | None) -> None:
    """Hold back all alerts, or one project's."""
    project = project and project_named(project)
    store("alerts.muted_projects", [*_other_muted(project), project]) if project else store("alerts.muted", True)
    click.echo(f"Muted {project}." if project else "Muted.")


@alerts.command()
@click.argument("project", required=False)
def unmute(project: str | None) -> None:
    """Let them through again. What is still open comes as one alert."""
    if project and project not in read_settings(Home().settings).alerts.muted_projects:
        project = project_named(project)
    store("alerts.muted_projects", _other_muted(project)) if project else store("alerts.muted", False)
    settings = read_settings(Home().settings).alerts
    still = "all alerts" if settings.muted else ", ".join(settings.muted_projects)
    click.echo(f"Unmuted. Still muted: {still}." if still else "Unmuted.")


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
    click.echo("\n".join(filter(None, (click.style(alert["title"], bold=True), alert["body"], alert["facts"]))))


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


def _channels(channels: list[dict[str, Any]], well: str) -> list[str]:
    rows = [(c["name"], c["place"], ("failed" if c["error"] else well) if c["on"] else "off") for c in channels]
    reasons = [plain(f"{c['name']}: {c['error']}") for c in channels if c["on"] and c["error"]]
    return [*table(("CHANNEL", "PLACE", "STATE"), rows), *reasons]
