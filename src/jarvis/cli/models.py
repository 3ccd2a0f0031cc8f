"""`jarvis models`. None of it needs the daemon."""

import contextlib

import click

from jarvis.cli.output import json_option, print_result, table
from jarvis.cli.settings import store
from jarvis.client import Client
from jarvis.core.errors import JarvisError
from jarvis.core.home import Home
from jarvis.voice import catalog
from jarvis.voice.extra import require_extra
from jarvis.voice.model_store import ModelStore, ModelView


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def models(ctx: click.Context, as_json: bool) -> None:
    """List, download, choose or delete voice models."""
    if not ctx.invoked_subcommand:
        print_result(ModelStore.of(Home()).listing(), _table, as_json)


@models.command()
@click.argument("names", nargs=-1, required=True)
def download(names: tuple[str, ...]) -> None:
    """Download models, or go on with a download. A kind, such as `speech`, stands for its configured model."""
    model_store = ModelStore.of(Home())
    for model in [model_store.named(name) for name in names]:
        if not model_store.has(model):
            _fetch(model_store, model)
            _tell_daemon()
        click.echo(f"{model.name} is ready ({model.licence}).")


@models.command()
@click.argument("name")
def use(name: str) -> None:
    """Switch to a downloaded model. Nothing needs a restart."""
    model_store = ModelStore.of(Home())
    model = model_store.named(name)
    store(model_store.setting_for(model), model.name)
    click.echo(f"Using {model.name}.")


@models.command()
@click.argument("name")
def delete(name: str) -> None:
    """Delete a model's files."""
    model_store = ModelStore.of(Home())
    model = model_store.named(name)
    model_store.delete(model)
    _tell_daemon()
    click.echo(f"Deleted {model.name}.")


def _table(views: list[ModelView]) -> list[str]:
    rows = []
    for view in views:
        state = f"{view.state}, in use" if view.in_use else view.state
        rows.append((view.name, view.kind, f"{view.megabytes} MB", view.licence, state))
    return table(("NAME", "KIND", "SIZE", "LICENCE", "STATE"), rows)


def _fetch(model_store: ModelStore, model: catalog.Model) -> None:
    require_extra()
    from rich.console import Console
    from rich.progress import BarColumn, DownloadColumn, Progress, TimeRemainingColumn

    from jarvis.voice.download import download as fetch

    Home().claim()
    console = Console(stderr=True)
    columns = (model.name, BarColumn(), DownloadColumn(), TimeRemainingColumn())
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("", total=None)
        fetch(model, model_store.folder(model), lambda done, total: bar.update(task, completed=done, total=total))


def _tell_daemon() -> None:
    with contextlib.suppress(JarvisError):
        Client().call("models.rescan")
