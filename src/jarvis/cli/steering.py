"""Commands that steer a session, or open one."""

import os
import sys
from collections.abc import Callable
from typing import Any

import click

from jarvis.cli.arguments import FREE_TEXT, optional_session_argument, session_argument
from jarvis.cli.output import plain
from jarvis.client import Client
from jarvis.core.errors import JarvisError
from jarvis.harness import offering

_INSTALL_SECONDS = 7200

detach_option = click.option("--detach", is_flag=True, help="Open it in a new terminal instead of this one.")


@click.command(context_settings=FREE_TEXT)
@session_argument
@click.argument("words", metavar="TEXT", nargs=-1, required=True)
def reply(session: str, words: tuple[str, ...]) -> None:
    """Send a message to a session, as your own words.

    Prints `delivered` once the model has it, or `queued` while a turn, a dialog or a draft is in the way.
    With - as TEXT, the message is read from standard input.
    """
    if words[0] == "--" and len(words) > 1:
        words = words[1:]
    text = " ".join(words)
    if words == ("-",):
        text = sys.stdin.buffer.read().decode(errors="surrogateescape")
    click.echo(Client().call("sessions.reply", session=session, text=text))


@click.command()
@session_argument
def interrupt(session: str) -> None:
    """Stop the turn that is under way, as Esc does."""
    click.echo(Client().call("sessions.interrupt", session=session))


@click.command()
@session_argument
@click.argument("name", required=False)
def model(session: str, name: str | None) -> None:
    """Change one session's model, or list the choices."""
    _configure(session, "model", name)


@click.command()
@session_argument
@click.argument("level", required=False)
def effort(session: str, level: str | None) -> None:
    """Change one session's effort, or list the choices."""
    _configure(session, "effort", level)


@click.command(context_settings=FREE_TEXT)
@session_argument
@click.argument("words", metavar="[/COMMAND [ARGUMENTS]]", nargs=-1)
def command(session: str, words: tuple[str, ...]) -> None:
    """Run a slash command in a session, or list them."""
    if words:
        click.echo(plain(Client().call("sessions.command", session=session, command=" ".join(words))))
        return
    for found in Client().call("sessions.menu", session=session)["commands"]:
        click.echo(plain(f"/{found['name']:24} {' '.join(found['description'].split())[:90]}"))


@click.command()
@session_argument
def jump(session: str) -> None:
    """Bring a session's terminal to the front."""
    click.echo(plain(Client().call("sessions.jump", session=session)))


@click.command()
@click.argument("folder", default=".", type=click.Path(exists=True, file_okay=False, resolve_path=True))
@click.option(
    "--harness", type=click.Choice(offering("watcher"), case_sensitive=False), help="Default: the first one installed."
)
@click.option("--prompt", help="Its first message.")
@click.option("--worktree", metavar="NAME", help="Start it in a workspace of its own. NAME then names the session.")
@detach_option
def start(folder: str, harness: str | None, prompt: str | None, worktree: str | None, detach: bool) -> None:
    """Start a session in a folder."""
    if worktree is not None:
        if sys.stderr.isatty():
            click.echo("Preparing the workspace...", err=True)
        call = Client(timeout=_INSTALL_SECONDS).call
        launch("workspaces.start", detach, call, name=worktree, cwd=folder, harness=harness, prompt=prompt)
        return
    launch("sessions.start", detach, cwd=folder, harness=harness, prompt=prompt)


@click.command()
@session_argument
@detach_option
def reopen(session: str, detach: bool) -> None:
    """Resume a session that has ended."""
    launch("sessions.reopen", detach, session=session)


@click.command()
@optional_session_argument
def clear(session: str | None) -> None:
    """Take ended sessions off the list."""
    click.echo(f"Cleared {len(Client().call('sessions.clear', session=session))}.")


def _configure(session: str, setting: str, value: str | None) -> None:
    """Change a session's model or effort, or list the choices if no value is given."""
    if not value:
        _list_choices(session, setting)
        return
    client = Client()
    chosen = client.call("sessions.configure", session=session, **{setting: value})[setting]
    choices = client.call("sessions.menu", session=session)[f"{setting}s"]
    click.echo(plain(f"The {setting} of this session is now {chosen}. Your defaults are unchanged."))
    if chosen not in choices:  # a gateway's own names are in no list
        click.echo(plain(f"It is not a listed {setting}. If it is misspelt, the next turn will fail."), err=True)


def _list_choices(session: str, setting: str) -> None:
    client = Client()
    choices = client.call("sessions.menu", session=session)[f"{setting}s"]
    if not choices:
        hint = client.call("sessions.get", session=session)["abilities"]["configure"]["hint"]
        raise JarvisError(f"This session offers no {setting} to choose. {hint or ''}".strip())
    click.echo(plain("\n".join(choices)))


def launch(action: str, detach: bool, call: Callable[..., Any] | None = None, **params: Any) -> None:
    """Open a session by an action. In a terminal, and unless detached, the agent replaces this process."""
    here = not detach and sys.stdin.isatty() and sys.stdout.isatty()
    opened = (call or Client().call)(action, here=here, **params)
    if here:
        if opened["message"]:
            click.echo(plain(opened["message"]), err=True)
        os.chdir(opened["cwd"])
        variables = {name: value for name, value in (os.environ | opened["variables"]).items() if value is not None}
        os.execvpe(opened["command"][0], opened["command"], variables)
    click.echo(plain(opened["message"]))
