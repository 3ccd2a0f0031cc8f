"""The pages under docs/reference."""

import json
from collections.abc import Iterator

import click
import msgspec

from generated.schema import Schema, events, is_input, operations, type_of
from jarvis.cli.main import jarvis
from jarvis.core.settings import Settings

_NOTICE = "<!-- Written by `make generate`. Do not edit. -->"
_API = """\
Run an action with `POST /api/actions/NAME` and a JSON object; a `read` action also takes `GET` with a query. A failure
is `{"error": MESSAGE, "code": CODE}`. `GET /api/openapi.json` describes all of this page. Times are seconds since the
epoch, and null means unknown.

```sh
curl --unix-socket ~/.jarvis/run.sock http://jarvis/api/actions/sessions.list
```

The socket needs no token. On the TCP port, send the token in `jarvis url`'s address as a bearer token to
`POST /api/sign-in`, and then the token that it returns with each request.

An action's risk is `read` (changes nothing), `control` (an agent may call it only if `agents_may` lists it) or
`private` (for the user alone)."""
_EVENTS = """\
`GET /api/events` is a stream of server-sent events that starts with a `snapshot`. To resume, send the last event's id
as `Last-Event-ID` or `?after=`. A position that is too old gets a new snapshot."""


def api(document: Schema) -> str:
    shapes = dict(document["components"]["schemas"])
    parts = ["# HTTP API", _API, "## Actions"]
    described = set()
    for action in operations(document):
        name = type_of(action.params)
        described.add(name)
        returns = f"Risk: {action.risk}. Returns `{type_of(action.result)}`."
        parts += [f"### {action.name}", f"{action.summary} {returns}", _fields(shapes[name])]
    parts += ["## Events", _EVENTS]
    for name in map(type_of, events(document)["anyOf"]):
        described.add(name)
        parts += _section(shapes[name]["properties"]["type"]["enum"][0], shapes[name])
    parts.append("## Types")
    for name in sorted(shapes.keys() - described):
        parts += _section(name, shapes[name])
    return _page(parts)


def settings() -> str:
    shapes = msgspec.json.schema(Settings)["$defs"]
    parts = [
        "# Settings",
        "Settings live in `settings.json` in Jarvis's home: `~/.jarvis`, or the folder that `JARVIS_HOME` names.\n"
        "Edits apply at once, unless noted. A mistake is reported, and the last good values stay.",
        "The daemon does not start while the file has one, as it would then know none of your limits.",
        _fields(shapes.pop("Settings")),
    ]
    return _page(parts + [part for name, shape in shapes.items() for part in _section(name, shape, "##")])


def cli() -> str:
    return _page(["# Commands", *_help(jarvis, "jarvis", None)])


def _help(command: click.Command, name: str, parent: click.Context | None) -> Iterator[str]:
    context = click.Context(command, parent, name, terminal_width=100, **command.context_settings)
    yield f"## {context.command_path}\n\n```text\n{command.get_help(context)}\n```"
    if isinstance(command, click.Group):
        for child in command.list_commands(context):
            found = command.get_command(context, child)
            if found and not found.hidden:
                yield from _help(found, child, context)


def _section(title: str, shape: Schema, level: str = "###") -> list[str]:
    return [f"{level} {title}", shape.get("description", ""), _fields(shape)]


def _fields(shape: Schema) -> str:
    rows = [["Field", "Type", "Default", "Meaning"], ["---"] * 4]
    for name, schema in shape.get("properties", {}).items():
        default = f"`{json.dumps(schema.get('default', {}))}`"
        if name in shape["required"]:
            default = "required"
        meaning = next(
            (part["description"] for part in (schema, *schema.get("anyOf", ())) if "description" in part), ""
        )
        rows.append([f"`{name}`", f"`{type_of(schema)}`".replace("|", r"\|"), default, meaning])
    if len(rows) == 2:
        return ""
    columns = 4 if is_input(shape) else 2
    return "\n".join(f"| {' | '.join(row[:columns])} |" for row in rows)


def _page(parts: list[str]) -> str:
    return "\n\n".join(part for part in (_NOTICE, *parts) if part) + "\n"
