"""The API's types, for the panel."""

import json

from generated.schema import Schema, events, is_input, operations, type_of
from jarvis.harness import BUILT_IN


def module(document: Schema) -> str:
    actions = "".join(
        f'  "{action.name}": {{ params: {type_of(action.params)}; result: {type_of(action.result)} }};\n'
        for action in operations(document)
    )
    parts = [
        "// Written by `make generate` from the daemon's actions and events. Do not edit.",
        f"export const HARNESSES: Record<string, string> = {json.dumps(BUILT_IN)};",
        f"export interface Actions {{\n{actions}}}",
        f"export type StreamEvent = {type_of(events(document))};",
        *(_declaration(name, shape) for name, shape in sorted(document["components"]["schemas"].items())),
    ]
    return "\n\n".join(parts) + "\n"


def _declaration(name: str, shape: Schema) -> str:
    if "properties" not in shape:
        return f"export type {name} = {type_of(shape)};"
    fields = ""
    for field, schema in shape["properties"].items():
        if is_input(shape) and field not in shape["required"]:
            field += "?"
        fields += f"  {field}: {type_of(schema)};\n"
    return f"export interface {name} {{\n{fields}}}"
