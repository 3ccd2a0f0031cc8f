"""`jarvis models`. None of it needs the daemon."""

import contextlib

import click
import msgspec

from jarvis.cli.output import json_option, print_json, table
from jarvis.cli.settings import store
from jarvis.client import Client
from jarvis.core.errors import JarvisError
from jarvis.core.home import Home
from jarvis.voice import catalog
from jarvis.voice.extra import require_extra
from jarvis.voice.shelf import Shelf


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def models(ctx: click.Context, as_json: bool) -> None:
    """List, download, choose or delete voice models."""
    if ctx.invoked_subcommand:
        return None
    listed = Shelf.of(Home()).listing()
    if as_json:
        return print_json(msgspec.to_builtins(listed))
    rows = [(m.name, m.kind, f"{m.megabytes} MB", m.licence, m.state + ", in use" * m.in_use) for m in listed]
    return click.echo("\n".join(table(("NAME", "KIND", "SIZE", "LICENCE", "STATE"), rows)))


@models.command()
@click.argument("names", nargs=-1, required=True)
def download(names: tuple[str, ...]) -> None:
    """Download models, or go on with a download. A kind, such as `speech`, stands for its configured model."""
    shelf = Shelf.of(Home())
    for model in [shelf.named(name) for name in names]:
        if not shelf.has(model):
            _fetch(shelf, model)
            _tell_daemon()
        click.echo(f"{model.name} is ready ({model.licence}).")


@models.command()
@click.argument("name")
def use(name: str) -> None:
    """Switch to a downloaded model. Nothing needs a restart."""
    model = (shelf := Shelf.of(Home())).named(name)
    store(shelf.setting_for(model), model.name)
    click.echo(f"Using {model.name}.")


@models.command()
@click.argument("name")
def delete(name: str) -> None:
    """Delete a model's files."""
    (shelf := Shelf.of(Home())).delete(model := shelf.named(name))
    _tell_daemon()
    click.echo(f"Deleted {model.name}.")


def _fetch(shelf: Shelf, model: catalog.Model) -> None:
    require_extra()
    from rich.console import Console
    from rich.progress import BarColumn, DownloadColumn, Progress, TimeRemainingColumn

    from jarvis.voice.download import download as fetch

    Home().claim()
    console, columns = Console(stderr=True), (model.name, BarColumn(), DownloadColumn(), TimeRemainingColumn())
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("", total=None)
        fetch(model, shelf.folder(model), lambda done, total: bar.update(task, completed=done, total=total))


def _tell_daemon() -> None:
    with contextlib.suppress(JarvisError):
        Client().call("models.rescan")
