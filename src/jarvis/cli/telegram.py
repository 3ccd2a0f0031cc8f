"""`jarvis telegram`."""

import sys
import time

import click

from jarvis.cli.following import Json, started_client
from jarvis.cli.output import json_option, plain, print_result
from jarvis.client import Client
from jarvis.core.errors import JarvisError


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def telegram(ctx: click.Context, as_json: bool) -> None:
    """Get requests on your phone, and answer them, through a bot of your own."""
    if ctx.invoked_subcommand is None:
        print_result(Client().call("telegram.state"), _described, as_json)


@telegram.command()
@click.option("--no-wait", is_flag=True, help="Print the code and leave.")
def pair(no_wait: bool) -> None:
    """Pair your account. It asks for the bot's token, or reads it from stdin."""
    client = started_client()
    if sys.stdin.isatty():
        question = "The token from @BotFather (empty keeps the last)"
        token = click.prompt(question, "", hide_input=True, show_default=False)
    else:
        token = sys.stdin.readline()
    invitation = client.call("telegram.pair", token=token.strip().removeprefix("\ufeff") or None)
    bot = plain(invitation["bot"])
    code = invitation["code"]
    click.echo(f"Within ten minutes, open https://t.me/{bot}?start={code}\nor send @{bot} this code: {code}")
    if no_wait:
        return
    while (state := client.call("telegram.state"))["pairing"]:
        time.sleep(0.3)
    if not state["paired_with"]:
        raise JarvisError(f"Nobody was paired. {state['problem'] or 'The code ran out.'}")
    click.echo(_described(state))


@telegram.command()
def unpair() -> None:
    """Forget the account and the bot's token."""
    click.echo(_described(started_client().call("telegram.unpair")))


def _described(state: Json) -> str:
    if not state["paired_with"]:
        return "Nobody is paired. Run `jarvis telegram pair`."
    text = plain(f"@{state['bot']} is paired with {state['paired_with']}.")
    if state["problem"]:
        text += f" Degraded: {state['problem']}"
    return text
