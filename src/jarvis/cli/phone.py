"""`jarvis phone`."""

import time
from collections.abc import Iterator

import click

from jarvis.cli.following import Json, started_client
from jarvis.cli.output import json_option, plain, print_result
from jarvis.client import Client
from jarvis.core.errors import JarvisError


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def phone(ctx: click.Context, as_json: bool) -> None:
    """Use the panel on your phone: list, pair and revoke devices."""
    if ctx.invoked_subcommand is None:
        print_result(Client().call("phone.state"), _describe, as_json)


@phone.command()
@click.option("--no-wait", is_flag=True, help="Print the code and leave.")
def pair(no_wait: bool) -> None:
    """Show a QR code that pairs one device."""
    import segno

    client = started_client()
    known = {device["id"] for device in client.call("phone.state")["devices"]}
    invitation = client.call("phone.pair")
    rows = [list(row) for row in segno.make_qr(invitation["url"]).matrix_iter(border=2)]
    for upper, lower in zip(rows[::2], [*rows[1::2], [0] * len(rows)], strict=True):
        # Its own colours, as some cameras cannot read light on dark.
        click.secho("".join(" ▄▀█"[2 * a + b] for a, b in zip(upper, lower, strict=True)), fg=16, bg=231)
    click.echo(f"Within five minutes, scan this or open {invitation['url']}\nThe code is {invitation['code']}")
    if no_wait:
        return
    while (state := client.call("phone.state"))["pairing"]:
        time.sleep(0.3)
    new = [device for device in state["devices"] if device["id"] not in known]
    if not new:
        raise JarvisError("Nothing was paired. The code ran out, or was mistyped five times.")
    click.echo(plain(f"Paired {new[-1]['name']}."))


@phone.command()
@click.argument("device")
def revoke(device: str) -> None:
    """Shut a device out at once, by its id or its name."""
    print_result(started_client().call("phone.revoke", device=device), _describe, as_json=False)


def _describe(state: Json) -> Iterator[str]:
    if state["origin"]:
        yield f"Devices get in at {state['origin']}"
    else:
        yield "Remote access is off."
    for device in state["devices"]:
        since = time.strftime("%Y-%m-%d", time.localtime(device["paired_at"]))
        notified = "on" if device["notified"] else "off"
        yield plain(f"{device['id']}  {device['name']}  paired {since}, notifications {notified}")
    if not state["devices"]:
        yield "No device is paired. Run `jarvis phone pair`."
