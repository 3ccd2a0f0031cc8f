"""Commands for the daemon itself."""

import json
import time
from typing import Any

import click

from jarvis.cli.output import json_option, print_json, print_result, table
from jarvis.client import Client
from jarvis.core.errors import InvalidError
from jarvis.core.home import Home


@click.command()
@click.option("--quiet", is_flag=True, help="Print nothing but errors.")
def daemon(quiet: bool) -> None:
    """Run the daemon in the foreground."""
    from jarvis.daemon.server import serve

    home = Home()

    def on_ready(_: object) -> None:
        if not quiet:
            click.echo(f"Jarvis is on {home.socket}. `jarvis url` leads to the panel.")

    serve(home, on_ready)


@click.command()
def stop() -> None:
    """Stop the daemon. Agents carry on."""
    click.echo("Stopped." if Client().stop_daemon() else "The daemon was not running.")


@click.command()
def url() -> None:
    """Print an address that signs a browser in to the panel."""
    click.echo(Client().call("daemon.url")["url"])


@click.command()
@click.option("--limit", default=30, show_default=True, help="How many entries.")
@json_option
def audit(limit: int, as_json: bool) -> None:
    """Show who approved, denied or sent what."""
    print_result(Client().call("daemon.audit", limit=limit), _audit_table, as_json)


def _audited_subject(entry: dict[str, Any]) -> str:
    about = entry.get("about")
    if not about:
        return str(entry["params"])
    return " · ".join(filter(None, (about["text"], about["project"], about["title"])))


def _audit_table(entries: list[dict[str, Any]]) -> list[str]:
    rows = [
        (
            time.strftime("%b %d %H:%M:%S", time.localtime(entry["at"])),
            f"{entry['caller']['role']} ({entry['caller']['via']})",
            entry["action"],
            entry["outcome"].partition(":")[0],
            _audited_subject(entry),
        )
        for entry in entries
    ]
    return table(("WHEN", "WHO", "ACTION", "OUTCOME", "INPUT"), rows)


@click.command()
@click.argument("action")
@click.argument("params", default="{}")
def call(action: str, params: str) -> None:
    """Run any action of the HTTP API, with PARAMS as JSON."""
    try:
        given = dict(json.loads(params))
    except (ValueError, TypeError) as error:
        raise InvalidError(f"PARAMS must be a JSON object: {error}") from error
    print_json(Client().send(action, given))


@click.command()
def mcp() -> None:
    """Offer Jarvis's actions to an MCP client, on stdio. It may only read, unless agents_may allows more."""
    import asyncio

    from jarvis.mcp.server import serve

    asyncio.run(serve())
