"""`jarvis build`."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

import click

from jarvis.cli.following import Json, detach_option, events, lane_option, pairs, started_client, warn_of
from jarvis.cli.output import age, json_option, plain, print_json, table
from jarvis.client import Client
from jarvis.core.errors import JarvisError

_MARKS = {"pending": "·", "running": "▸", "done": "✓", "failed": "✗"}


@click.group()
def build() -> None:
    """Make a page, a README or your own kind of thing, in a fresh folder."""


@build.command()
@json_option
def primitives(as_json: bool) -> None:
    """List the kinds of build."""
    shelf = started_client().call("builds.primitives", project=_here())
    warn_of(shelf["broken"] + [{"message": f"{p['file']}: {w}"} for p in shelf["primitives"] for w in p["warnings"]])
    rows = [(p["name"], ", ".join(q["name"] for q in p["questions"]), p["description"]) for p in shelf["primitives"]]
    print_json(shelf["primitives"]) if as_json else click.echo("\n".join(table(("NAME", "ASKS", "BUILDS"), rows)))


@build.command()
@click.argument("primitive")
@click.argument("answers", nargs=-1, metavar="[NAME=ANSWER]...")
@lane_option
@detach_option
@json_option
def start(primitive: str, answers: tuple[str, ...], lane: str | None, detach: bool, as_json: bool) -> None:
    """Answer a primitive's questions, and watch it build. It exits 0 only on success."""
    given, client = pairs(answers), started_client()
    for each in client.call("builds.primitives", project=_here())["primitives"] if sys.stdin.isatty() else ():
        for question in each["questions"] if each["name"].casefold() == primitive.casefold() else ():
            if question["name"] not in given:
                given[question["name"]] = click.prompt(plain(question["ask"]), question["default"], err=True)
    found = client.call("builds.start", project=_here(), primitive=primitive, answers=given, lane=lane)
    found = found if detach else _follow(client, found)
    if as_json:
        print_json(found)
    if found["tree"]["status"] == "failed":
        raise JarvisError(f"The build failed. {found['tree']['note']}")
    if not as_json:
        click.echo(found["id"] if detach else plain(os.path.join(found["folder"], found["artifact"] or "")))
        click.echo(f"See it with `jarvis build open {found['id']}`.", err=True)


@build.command("list")
@json_option
def list_builds(as_json: bool) -> None:
    """List the latest builds."""
    builds = started_client().call("builds.list")
    rows = [(b["id"], b["tree"]["status"], age(b["started_at"]), b["primitive"], b["folder"]) for b in builds]
    lines = table(("ID", "STATUS", "AGE", "PRIMITIVE", "FOLDER"), rows, colour=1) if rows else ["No builds yet."]
    print_json(builds) if as_json else click.echo("\n".join(lines))


@build.command("open")
@click.argument("build_id", metavar="ID")
def open_build(build_id: str) -> None:
    """Show a finished build in the browser, and print its address."""
    from jarvis.core.commands import browse

    click.echo(address := started_client().call("builds.open", id=build_id))
    if sys.stdout.isatty():
        browse(address)


@build.command()
@click.argument("build_id", metavar="ID")
def cancel(build_id: str) -> None:
    """Stop a build. Its folder stays."""
    Client().call("builds.cancel", id=build_id)
    click.echo("cancelled")


@build.command()
@click.argument("name")
def new(name: str) -> None:
    """Make a primitive of your own from the template, for every project."""
    from jarvis.runs.starting import create_file

    (home := Client().home).claim()
    click.echo(create_file(home.root, "primitive", name))


def _here() -> str | None:
    return None if Path.cwd() == Path.home().resolve() else os.getcwd()


def _follow(client: Client, found: Json) -> Json:
    told, doing = set[str](), dict[str, str]()
    try:
        for event in events(client):
            if event["type"] == "snapshot":
                found = next(each for each in client.call("builds.list") if each["id"] == found["id"])
            elif event["type"] == "build.changed" and event["build"]["id"] == found["id"]:
                found = event["build"]
            elif (run := event.get("run")) and run["subject"] == found["id"] and run["activity"]:
                doing[run["id"]] = run["activity"]
            for key, line in _lines(found["tree"], doing, ""):
                if key + line not in told:
                    told.add(key + line)
                    click.echo(plain(line), err=True)
            if found["ended_at"]:
                break
    except KeyboardInterrupt:
        found = client.call("builds.cancel", id=found["id"])
    return found


def _lines(step: Json, doing: dict[str, str], path: str) -> Iterator[tuple[str, str]]:
    indent = "  " * path.count("/")
    if step["status"] == "running":
        yield path, f"{indent}{_MARKS['running']} {step['title']}"
        yield from [(path, f"{indent}    {doing[step['run']][:100]}")] if step["run"] in doing else []
    for number, inner in enumerate(step["steps"]):
        yield from _lines(inner, doing, f"{path}/{number}")
    if step["status"] in ("done", "failed"):
        yield path, f"{indent}{_MARKS[step['status']]} {step['title']}"
