"""The OpenAPI description of the actions and events, from which the TypeScript types and the reference are made."""

from collections.abc import Iterable
from typing import Any

import msgspec

from jarvis import __version__
from jarvis.core.actions import Action
from jarvis.core.events import Event


def describe(actions: Iterable[Action]) -> dict[str, Any]:
    listed = sorted(actions, key=lambda action: action.name)
    events = sorted(Event.__subclasses__(), key=lambda event: str(event.__struct_config__.tag))
    shapes = [*(shape for action in listed for shape in (action.params, action.result)), *events]
    schemas, components = msgspec.json.schema_components(shapes, ref_template="#/components/schemas/{name}")
    paths: dict[str, Any] = {
        f"/api/actions/{action.name}": {
            "post": {
                "operationId": action.name,
                "summary": action.summary,
                "x-risk": action.risk,
                "requestBody": {"content": {"application/json": {"schema": params}}},
                "responses": {"200": {"description": "Done", "content": {"application/json": {"schema": result}}}},
            }
        }
        for action, params, result in zip(listed, schemas[::2], schemas[1::2], strict=False)
    }
    stream = {"text/event-stream": {"schema": {"anyOf": list(schemas[2 * len(listed) :])}}}
    paths["/api/events"] = {
        "get": {"operationId": "events", "responses": {"200": {"description": "The event stream", "content": stream}}}
    }
    return {
        "openapi": "3.1.0",
        "info": {"title": "Jarvis", "version": __version__},
        "paths": paths,
        "components": {"schemas": components},
    }
