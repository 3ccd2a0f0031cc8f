"""`jarvis plugins`."""

import sys

import click

from jarvis.cli.calls import known_actions
from jarvis.cli.consent import yes_option
from jarvis.cli.output import json_option, plain, print_result
from jarvis.client import Client
from jarvis.core.calls import IN_MANIFEST, check_calls
from jarvis.core.errors import InvalidError
from jarvis.core.home import Home
from jarvis.install.plugins import Plugin, find_plugin, find_plugins, turn_off, turn_on
from jarvis.lifecycle.restart import restarted


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def plugins(ctx: click.Context, as_json: bool) -> None:
    """List the plugins that are installed beside Jarvis, and what each needs."""
    if ctx.invoked_subcommand:
        return
    found = find_plugins(Home())
    text = "\n\n".join(map(_described, found)) or "No plugin is installed beside Jarvis."
    print_result([plugin._asdict() for plugin in found], lambda _: text, as_json)


@plugins.command()
@click.argument("name")
@yes_option
def enable(name: str, yes: bool) -> None:
    """Turn a plugin on, or agree to what it needs after an update."""
    from jarvis.plugins.confinement import check_paths

    client = Client()
    plugin = find_plugin(client.home, name, installed=True)
    if not plugin.needs:
        raise InvalidError(plugin.held)
    if plugin.needs.manifest:
        check_paths(plugin.needs.manifest, client.home)
        check_calls(plugin.needs.manifest.calls, IN_MANIFEST, *known_actions(client.home))
    click.echo(_described(plugin))
    if not yes and sys.stdin.isatty():
        click.confirm("Enable it?", abort=True)
    with restarted(client):
        turn_on(client.home, plugin.name, plugin.needs)
    click.echo(f"{plugin.name} is on.")
    if "harnesses" in plugin.adds:
        click.echo("Run `jarvis setup` to connect its agent.")


@plugins.command()
@click.argument("name")
def disable(name: str) -> None:
    """Turn a plugin off, and take its hooks out of its agent's files."""
    client = Client()
    plugin = find_plugin(client.home, name, installed=False)
    with restarted(client):
        turn_off(client.home, plugin)
    click.echo(f"{plugin.name} is off.")


def _described(plugin: Plugin) -> str:
    if not plugin.enabled:
        state = "off"
    elif plugin.held:
        state = "held"
    else:
        state = "on"
    rows = [("Adds", f"{kind}: {', '.join(names)}") for kind, names in plugin.adds.items()]
    if plugin.needs:
        rows += [("Needs", need) for need in plugin.needs.listed() or ["nothing"]]
        if plugin.needs.manifest and plugin.adds.keys() - {"harnesses"}:
            rows.append(("Runs", "its actions and channels in a sandbox"))
    if plugin.held:
        rows.append(("Held", plugin.held))
    lines = (f"  {label:7}{text}" for label, text in rows)
    return plain("\n".join((f"{plugin.name} {plugin.version or '(not installed)'}: {state}", *lines)))
