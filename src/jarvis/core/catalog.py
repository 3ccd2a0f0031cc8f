"""The action that tells a caller which actions it may call."""

from typing import Any

import msgspec

from jarvis.core.actions import Params, Risk, action
from jarvis.core.feature import Context, Feature
from jarvis.core.gate import Gate, current_caller


class Offer(msgspec.Struct, frozen=True):
    name: str
    risk: Risk
    summary: str
    input: dict[str, Any]
    """Its JSON Schema."""


class Catalog(Feature):
    def __init__(self, context: Context, gate: Gate) -> None:
        super().__init__(context)
        self._gate = gate

    @action("actions.mine", "read", roles=("chief", "worker", "assistant"))
    async def mine(self, params: Params) -> list[Offer]:
        """The actions that this caller may call."""
        allowed = (each for each in self._gate.actions.values() if not self._gate.refusal(each, current_caller()))
        return [
            Offer(each.name, each.risk, each.summary, _schema(each.params))
            for each in allowed
            if each.name != "actions.mine"
        ]


def _schema(shape: type) -> dict[str, Any]:
    """Return a type's JSON Schema with the object itself at the top, where MCP wants it."""
    whole = msgspec.json.schema(shape)
    own = whole["$defs"].pop(whole["$ref"].rpartition("/")[2])
    schema = {name: value for name, value in own.items() if name not in ("title", "description")}
    if whole["$defs"]:
        schema["$defs"] = whole["$defs"]
    return schema
