"""`jarvis upgrade`."""

import click

from jarvis.cli.consent import agree, yes_option
from jarvis.cli.output import plain
from jarvis.client import Client
from jarvis.core.installation import installation
from jarvis.lifecycle.origin import look
from jarvis.lifecycle.upgrade import upgrade_to


@click.command()
@click.option("--check", is_flag=True, help="Only say what the source has.")
@yes_option
def upgrade(check: bool, yes: bool) -> None:
    """Upgrade Jarvis from the source that it came from.

    Jarvis looks for a newer version only when you run this. Agents and runs carry on during the upgrade.
    """
    offer = look(installation())
    click.echo(plain(offer.message))
    if offer.url and not check:
        agree(yes, "Upgrade?", "upgrade", default=True)
        click.echo("Installing. This can take a few minutes.")
        click.echo(upgrade_to(offer, Client()))
