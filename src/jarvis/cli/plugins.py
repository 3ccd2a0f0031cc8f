"""`jarvis plugins`."""

import click

from jarvis.cli.output import json_option, print_json, table
from jarvis.client import Client
from jarvis.core.home import Home
from jarvis.install.plugins import Plugin, find_plugins, switch
from jarvis.lifecycle.restart import restarted


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def plugins(ctx: click.Context, as_json: bool) -> None:
    """List the plugins that are installed beside Jarvis."""
    if ctx.invoked_subcommand:
        return
    found = find_plugins(Home())
    if as_json:
        print_json([plugin._asdict() for plugin in found])
    elif found:
        rows = [(p.name, p.version or "not installed", "on" if p.enabled else "off", _adds(p)) for p in found]
        click.echo("\n".join(table(("PLUGIN", "VERSION", "STATE", "ADDS"), rows)))
    else:
        click.echo("No plugin is installed beside Jarvis.")


@plugins.command()
@click.argument("name")
def enable(name: str) -> None:
    """Turn a plugin on. It runs with all of your rights."""
    plugin = _switch(name, on=True)
    click.echo(f"{plugin.name} is on. It adds {_adds(plugin)}.")
    if "harnesses" in plugin.adds:
        click.echo("Run `jarvis setup` to connect its agent.")


@plugins.command()
@click.argument("name")
def disable(name: str) -> None:
    """Turn a plugin off, and take its hooks out of its agent's files."""
    click.echo(f"{_switch(name, on=False).name} is off.")


def _switch(name: str, *, on: bool) -> Plugin:
    client = Client()
    with restarted(client):
        return switch(client.home, name, on=on)


def _adds(plugin: Plugin) -> str:
    return "; ".join(f"{kind}: {', '.join(names)}" for kind, names in plugin.adds.items())
