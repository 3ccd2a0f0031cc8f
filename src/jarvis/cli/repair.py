"""`jarvis repair`."""

import logging

import click

from jarvis.client import Client
from jarvis.core import store


@click.command()
def repair() -> None:
    """Rebuild each damaged database from what can still be read.

    The damaged file is kept beside the new one. If the daemon is running, it is restarted.
    """
    from jarvis.lifecycle.settle import STORES

    client = Client()
    client.home.check_ours()
    paths = {client.home.root / name: migrations for name, migrations in STORES.items()}
    damaged = [path for path in paths if store.damage_in(path)]
    if not damaged:
        click.echo("No database needs to be rebuilt.")
        return
    logging.disable()  # each notice is printed here, and not logged as well
    was_running = client.stop_daemon()
    try:
        for path in damaged:
            click.echo(store.repair(path, paths[path]))
    finally:
        if was_running:
            client.start_daemon()
