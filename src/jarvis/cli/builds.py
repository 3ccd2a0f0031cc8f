"""`jarvis build`."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

import click

from jarvis.cli.following import Json, detach_option, events, lane_option, pairs, started_client, warn
from jarvis.cli.output import age, json_option, plain, print_json, print_result, table
from jarvis.client import Client
from jarvis.core.errors import JarvisError

_MARKS = {"pending": "·", "running": "▸", "done": "✓", "failed": "✗"}


@click.group()
def build() -> None:
    """Make a page, a README or your own kind of thing, in a fresh folder."""


@build.command()
@json_option
def primitives(as_json: bool) -> None:
    """List the building blocks: the kinds of thing that can be built."""
    found = started_client().call("builds.primitives", project=_here())
    for file in found["broken"]:
        warn(file["message"])
    for block in found["primitives"]:
        for warning in block["warnings"]:
            warn(f"{block['file']}: {warning}")
    print_result(found["primitives"], _blocks_table, as_json)


def _blocks_table(blocks: list[Json]) -> list[str]:
    rows = [
        (block["name"], ", ".join(question["name"] for question in block["questions"]), block["description"])
        for block in blocks
    ]
    return table(("NAME", "ASKS", "BUILDS"), rows)


@build.command()
@click.argument("primitive", metavar="BLOCK")
@click.argument("answers", nargs=-1, metavar="[NAME=ANSWER]...")
@lane_option
@detach_option
@json_option
def start(primitive: str, answers: tuple[str, ...], lane: str | None, detach: bool, as_json: bool) -> None:
    """Answer a building block's questions, and watch it build. It exits 0 only on success."""
    given = pairs(answers)
    client = started_client()
    if sys.stdin.isatty():
        for question in _questions_of(client, primitive):
            if question["name"] not in given:
                given[question["name"]] = click.prompt(plain(question["ask"]), question["default"], err=True)
    found = client.call("builds.start", project=_here(), primitive=primitive, answers=given, lane=lane)
    if not detach:
        found = _follow(client, found)
    if as_json:
        print_json(found)
    if found["tree"]["status"] == "failed":
        raise JarvisError(f"The build failed. {found['tree']['note']}")
    if as_json:
        return
    if detach:
        click.echo(found["id"])
    else:
        click.echo(plain(os.path.join(found["folder"], found["artifact"] or "")))
    click.echo(f"See it with `jarvis build open {found['id']}`.", err=True)


def _questions_of(client: Client, name: str) -> list[Json]:
    for block in client.call("builds.primitives", project=_here())["primitives"]:
        if block["name"].casefold() == name.casefold():
            return list(block["questions"])
    return []


@build.command("list")
@json_option
def list_builds(as_json: bool) -> None:
    """List the latest builds."""
    print_result(started_client().call("builds.list"), _builds_table, as_json)


def _builds_table(builds: list[Json]) -> list[str]:
    if not builds:
        return ["No builds yet."]
    rows = [
        (each["id"], each["tree"]["status"], age(each["started_at"]), each["primitive"], each["folder"])
        for each in builds
    ]
    return table(("ID", "STATUS", "AGE", "BUILDING BLOCK", "FOLDER"), rows, colour=1)


@build.command("open")
@click.argument("build_id", metavar="ID")
def open_build(build_id: str) -> None:
    """Show a finished build in the browser, and print its address."""
    from jarvis.core.commands import browse

    address = started_client().call("builds.open", id=build_id)
    click.echo(address)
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
    """Make a building block of your own from the template, for every project."""
    from jarvis.runs.starting import create_file

    home = Client().home
    home.claim()
    click.echo(create_file(home.root, "primitive", name))


def _here() -> str | None:
    """Return the current folder, unless it is the home folder, which is no project."""
    if Path.cwd() == Path.home().resolve():
        return None
    return os.getcwd()


def _follow(client: Client, found: Json) -> Json:
    """Show a build's steps on stderr, and return the build once it is over. Ctrl-C cancels it."""
    told: set[str] = set()
    doing: dict[str, str] = {}
    try:
        for event in events(client):
            run = event.get("run")
            if event["type"] == "snapshot":
                found = next(each for each in client.call("builds.list") if each["id"] == found["id"])
            elif event["type"] == "build.changed" and event["build"]["id"] == found["id"]:
                found = event["build"]
            elif run and run["subject"] == found["id"] and run["activity"]:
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
        if step["run"] in doing:
            yield path, f"{indent}    {doing[step['run']][:100]}"
    for number, inner in enumerate(step["steps"]):
        yield from _lines(inner, doing, f"{path}/{number}")
    if step["status"] in ("done", "failed"):
        yield path, f"{indent}{_MARKS[step['status']]} {step['title']}"
