"""Tells whether a JSON Schema is in OpenAI's strict form. Codex sends any schema as one, and others are refused."""

from typing import Any

from jarvis.harness.codex.appserver import Json

_KEYWORDS = {
    *("type", "title", "description", "enum", "anyOf"),
    *("properties", "required", "additionalProperties", "items", "minItems", "maxItems", "minimum", "maximum"),
}
"""The keywords that OpenAI is known to take."""


def is_strict(schema: Json) -> bool:
    """Return whether the schema is of an object, and each object in it requires all its properties and no others."""
    return schema.get("type") == "object" and "anyOf" not in schema and _is_strict_part(schema)


def _is_strict_part(part: Any) -> bool:
    if not isinstance(part, dict) or not part.keys() <= _KEYWORDS:
        return False
    if "anyOf" in part:
        return part.keys() <= {"anyOf", "title", "description"} and all(map(_is_strict_part, part["anyOf"]))
    kinds = part.get("type")
    if not kinds:
        return False
    if isinstance(kinds, str):
        kinds = [kinds]
    if "array" in kinds and not _is_strict_part(part.get("items")):
        return False
    return "object" not in kinds or _is_closed(part)


def _is_closed(part: Json) -> bool:
    properties = part.get("properties")
    if properties is None or part.get("additionalProperties") is not False:
        return False
    return set(part.get("required", ())) == set(properties) and all(map(_is_strict_part, properties.values()))
