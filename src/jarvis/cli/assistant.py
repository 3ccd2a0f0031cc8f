"""`jarvis ask`, `assistant` and `intent`."""

import json
import os
import sys
import time
from collections.abc import Iterator
from typing import Any

import click

from jarvis.cli.arguments import FREE_TEXT
from jarvis.cli.output import json_option, plain, print_result
from jarvis.client import Client
from jarvis.core.errors import InvalidError, JarvisError
from jarvis.core.git import root_of
from jarvis.core.home import Home

_here = click.option("--here", is_flag=True, help="Only the current project's.")


@click.command(context_settings=FREE_TEXT)
@click.option("--speak", is_flag=True, help="Also say the answer aloud.")
@click.argument("words", nargs=-1, required=True)
def ask(words: tuple[str, ...], speak: bool) -> None:
    """Say something to the assistant. Answer its question with another `jarvis ask`."""
    client = Client()
    voice = "speaker" if speak else "none"
    events = client.events()
    next(events)  # subscribe first, so that no part of the answer is missed
    turn = client.call("assistant.say", utterance=" ".join(words), voice=voice, project=_project())["id"]
    staged = False
    answered = False
    unspoken = 0
    problems: set[str] = set()
    try:
        for _, event in events:
            if event["type"] == "assistant.said" and event["turn"] == turn:
                if event["failed"]:
                    raise JarvisError(event["text"])
                click.echo(plain(event["text"]))
                if event["voice"] == "speaker":
                    unspoken += 1
            elif event["type"] == "assistant.spoken" and event["turn"] == turn:
                unspoken -= 1
                if event["problem"] and event["problem"] not in problems:
                    problems.add(event["problem"])
                    click.echo(f"Not said aloud: {plain(event['problem'])}", err=True)
            elif event["type"] == "assistant.heard" and event["turn"] != turn and staged:
                raise JarvisError("Something else was said meanwhile. `jarvis assistant history` shows the outcome.")
            elif event["type"] == "assistant.pending":
                was_staged = staged
                staged = bool(event["pending"]) and event["pending"]["kind"] == "staged"
                if staged and event["pending"]["until"]:
                    click.echo("Ctrl-C cancels it.", err=True)
                elif was_staged and event["pending"] and not staged:
                    raise JarvisError("It was held, and now waits to be confirmed: `jarvis ask yes`.")
            elif event["type"] == "assistant.answered" and event["exchange"]["id"] == turn and not staged:
                answered = True
            if answered and not unspoken:
                return
    except KeyboardInterrupt:
        client.call("assistant.stop")
        raise
    raise JarvisError("The daemon stopped before it had answered.")


@click.group()
def assistant() -> None:
    """Show or erase what the assistant remembers."""


@assistant.command()
@click.option("--search", default="", help="Only what holds these words.")
@click.option("--limit", type=click.IntRange(1, 1000), default=20, show_default=True)
@_here
@json_option
def history(search: str, limit: int, here: bool, as_json: bool) -> None:
    """Show its notes, and your latest conversations."""
    recalled = Client().call("assistant.history", search=search, limit=limit, project=_this_project(here))
    print_result(recalled, _describe_history, as_json)


def _describe_history(recalled: dict[str, Any]) -> Iterator[str]:
    for note in reversed(recalled["notes"]):
        yield f"{note['id']}  {'note':16}  {plain(note['text'])}"
    for exchange in reversed(recalled["exchanges"]):
        when = time.strftime("%Y-%m-%d %H:%M", time.localtime(exchange["at"]))
        yield f"{exchange['id']}  {when}  > {plain(exchange['heard'])}"
        yield f"{'':28}{plain(exchange['answer'])}"
    if not any(recalled.values()):
        yield "Nothing is remembered."


@assistant.command()
@click.argument("name", metavar="[ID]", required=False)
@_here
@click.option("--all", "everything", is_flag=True, help="Every conversation and note.")
def forget(name: str | None, here: bool, everything: bool) -> None:
    """Erase one exchange or note, a project's, or all."""
    given = [choice for choice in (name, here, everything) if choice]
    if len(given) != 1:
        raise click.UsageError("Give an ID, --here or --all.")
    gone = Client().call("assistant.forget", id=name, project=_this_project(here), everything=everything)
    click.echo(f"Forgot {gone}.")


@assistant.command()
def persona() -> None:
    """Print the path of the file that holds its character."""
    from jarvis.assistant.persona import persona_file

    home = Home()
    home.claim()
    click.echo(persona_file(home))


@click.command(context_settings={"allow_extra_args": True})
@click.option("--session", "sessions", metavar="NAME...", multiple=True, help="The sessions that may be named.")
@click.pass_context
def intent(ctx: click.Context, sessions: tuple[str, ...]) -> None:
    """Print the intent of each line on stdin, and perform nothing."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    import msgspec

    from jarvis.assistant.router.router import Router
    from jarvis.assistant.routing import model_folder
    from jarvis.voice.model_store import ModelStore

    router = Router(model_folder(ModelStore.of(Home())), patient=True)
    warning = router.take_warning()
    if warning:
        click.echo(plain(warning), err=True)
    for line in sys.stdin.buffer:
        found = router.route(line.decode("utf-8-sig", "replace"), (*sessions, *ctx.args))
        click.echo(json.dumps(msgspec.to_builtins(found), ensure_ascii=False))


def _project() -> str | None:
    root = root_of(os.getcwd())
    if not root:
        return None
    return os.path.realpath(root)


def _this_project(here: bool) -> str | None:
    if not here:
        return None
    project = _project()
    if not project:
        raise InvalidError("This folder is in no repository.")
    return project
