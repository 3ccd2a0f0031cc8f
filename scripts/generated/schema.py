"""Reading the OpenAPI description."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

Schema = dict[str, Any]


class Operation(NamedTuple):
    name: str
    summary: str
    risk: str
    params: Schema
    result: Schema


def operations(document: Schema) -> Iterator[Operation]:
    for path in document["paths"].values():
        post = path.get("post")
        if post:
            params, result = (
                part["content"]["application/json"]["schema"]
                for part in (post["requestBody"], post["responses"]["200"])
            )
            yield Operation(post["operationId"], post["summary"], post["x-risk"], params, result)


def events(document: Schema) -> Schema:
    stream: Schema = document["paths"]["/api/events"]["get"]["responses"]["200"]["content"]["text/event-stream"]
    return dict(stream["schema"])


def is_input(shape: Schema) -> bool:
    """Return whether a type is an input, which may leave out fields with a default. Outputs carry every field."""
    return shape.get("additionalProperties") is False


def type_of(schema: Schema) -> str:
    """Return a type in TypeScript's notation, which the reference uses too."""
    match schema:
        case {"$ref": reference}:
            return str(reference.rpartition("/")[2])
        case {"enum": values}:
            return " | ".join(map(json.dumps, values))
        case {"anyOf": options}:
            return " | ".join(dict.fromkeys(map(type_of, options)))
        case {"prefixItems": items}:
            return f"[{', '.join(map(type_of, items))}]"
        case {"type": "array"}:
            item = type_of(schema.get("items") or {})
            return f"({item})[]" if "|" in item else f"{item}[]"
        case {"type": "object"}:
            return f"Record<string, {type_of(schema.get('additionalProperties') or {})}>"
        case {"type": name}:
            return "number" if name == "integer" else str(name)
    return "unknown"
