"""A harness calls a turn a success when the model stops talking. A run has to show more."""

import json
import re
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from jarvis.harness.conversation import clipped
from jarvis.harness.model import Message, Request
from jarvis.harness.runner import Ending, Reporter
from jarvis.runs.model import Orders, Proof
from jarvis.workspace import sandbox

_FENCE = re.compile(r"\A```\w*\n(.*)\n```\Z", re.DOTALL)
_OBJECT = re.compile(r"""\{\s*["']""")


async def judge(ending: Ending, orders: Orders, denials: list[str], reporter: Reporter) -> Ending:
    proof = orders.proof
    if ending.outcome == "success" and denials and not proof.survives_denials:
        return Ending("denied", f"It was denied {', '.join(dict.fromkeys(denials))}. {ending.text}".strip())
    if ending.outcome == "success" and orders.job.schema:
        ending = _fitted(ending, orders.job.schema)
    if ending.outcome == "success" and (lack := _lack(proof, orders.job.cwd)):
        return Ending("failed", lack)
    if ending.outcome == "success" and proof.check:
        return await _failed_check(proof.check, orders, reporter) or ending
    return ending


def _fitted(ending: Ending, schema: dict[str, Any]) -> Ending:
    import jsonschema

    try:
        value = answer_in(ending.text, schema) if ending.structured is None else ending.structured
        jsonschema.validate(value, schema)
    except (ValueError, jsonschema.ValidationError) as error:
        return Ending("malformed", f"The answer does not fit the schema: {getattr(error, 'message', error)}")
    return replace(ending, structured=value)


def answer_in(text: str, schema: dict[str, Any]) -> Any:
    """The JSON in a model's words. With prose around it, it counts only if nothing else there could be the answer."""
    decoder, text = json.JSONDecoder(object_pairs_hook=_each_key_once), _FENCE.sub(r"\1", text.strip())
    try:
        return decoder.decode(text)
    except json.JSONDecodeError:
        if not (first := _OBJECT.search(text)):
            raise
    value, end = decoder.raw_decode(text, first.start())
    if _OBJECT.search(text, end):
        raise ValueError("it holds more than one object")
    if text[end:].partition("\n")[0].strip("`. \t\r"):
        raise ValueError("its object is in the middle of a sentence")
    prose = _words(f"{text[: first.start()]} {text[end:]}")
    for name, shape in schema.get("properties", {}).items():
        chosen = _words(value.get(name))
        for other in map(_words, shape.get("enum", ()) if isinstance(shape, dict) else ()):
            if other != chosen and other in (prose.replace(chosen, " ") if other in chosen else prose):
                raise ValueError(f"the words around its object name another {name}")
    return value


def _each_key_once(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(value := dict(pairs)) < len(pairs):
        raise ValueError("it gives a key twice")
    return value


def _words(text: object) -> str:
    """Spaced so that only whole words match, and `no_go` matches "No-go"."""
    return " ".join(("", *re.findall(r"[^\W_]+", str(text).casefold()), ""))


def _lack(proof: Proof, cwd: str) -> str | None:
    if not proof.artifact:
        return None
    path = Path(cwd, proof.artifact)
    text = path.read_text(errors="replace").casefold() if path.is_file() else ""
    if not text.strip():
        return f"It did not write {proof.artifact}."
    return next((f"{proof.artifact} lacks {part!r}." for part in proof.contains if part.casefold() not in text), None)


async def _failed_check(check: str, orders: Orders, reporter: Reporter) -> Ending | None:
    from jarvis.workspace.checking import run_check

    if not (sandboxed := sandbox.is_available()):
        reason = f"{sandbox.MISSING} This check would run the agent's code without one."
        request = Request(key="check", kind="permission", summary=check, detail=check, format="command", reason=reason)
        if (await reporter.ask(request)).choice == "deny":
            return Ending("refused", f"The check `{check}` was not run. {sandbox.MISSING}")
    reporter.say(Message(role="tool", tool="Check", text=check, call="check", detail=check, format="command"))
    status, output = await run_check(check, orders.job.cwd, orders.sandbox if sandboxed else None)
    reporter.say(Message(role="result", text=clipped(output), call="check", failed=bool(status)))
    return Ending("failed", f"The check `{check}` exited with {status}.\n{output[-1000:]}".strip()) if status else None
