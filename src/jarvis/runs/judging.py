"""Deciding whether a run succeeded. A harness calls it a success when the model stops, but a run has to show more."""

import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from jarvis.core import confinement
from jarvis.harness.conversation import clipped
from jarvis.harness.model import Message, Request
from jarvis.harness.runner import Ending, Reporter
from jarvis.runs.model import Orders, Proof

_FENCE = re.compile(r"\A```\w*\n(.*)\n```\Z", re.DOTALL)
_OBJECT = re.compile(r"""\{\s*["']""")


async def judge(ending: Ending, orders: Orders, denials: list[str], reporter: Reporter) -> Ending:
    """Return the run's true ending, given its denials, its schema, its artifact and its check."""
    if ending.outcome != "success":
        return ending
    proof = orders.proof
    if denials and not proof.survives_denials:
        return Ending("denied", f"It was denied {', '.join(dict.fromkeys(denials))}. {ending.text}".strip())
    if orders.job.schema:
        ending = _fitted(ending, orders.job.schema)
        if ending.outcome != "success":
            return ending
    fault = _fault_in_artifact(proof, orders.job.cwd)
    if fault:
        return Ending("failed", fault)
    if proof.check:
        return await _failed_check(proof.check, orders, reporter) or ending
    return ending


def _fitted(ending: Ending, schema: dict[str, Any]) -> Ending:
    """Return the ending with its structured answer, or a failure if that does not fit the schema."""
    import jsonschema

    try:
        value = ending.structured
        if value is None:
            value = answer_in(ending.text, schema)
        jsonschema.validate(value, schema)
    except (ValueError, jsonschema.ValidationError) as error:
        return Ending("malformed", f"The answer does not fit the schema: {getattr(error, 'message', error)}")
    return replace(ending, structured=value)


def answer_in(text: str, schema: dict[str, Any]) -> Any:
    """Return the JSON in a model's words. Amid prose, it counts only if nothing else there could be the answer."""
    decoder = json.JSONDecoder(object_pairs_hook=_each_key_once)
    text = _FENCE.sub(r"\1", text.strip())
    try:
        return decoder.decode(text)
    except json.JSONDecodeError:
        first = _OBJECT.search(text)
        if not first:
            raise
    value, end = decoder.raw_decode(text, first.start())
    if _OBJECT.search(text, end):
        raise ValueError("it holds more than one object")
    if text[end:].partition("\n")[0].strip("`. \t\r"):
        raise ValueError("its object is in the middle of a sentence")
    prose = _words(f"{text[: first.start()]} {text[end:]}")
    for name, shape in schema.get("properties", {}).items():
        if isinstance(shape, dict) and _names_another(prose, value.get(name), shape.get("enum", ())):
            raise ValueError(f"the words around its object name another {name}")
    return value


def _names_another(prose: str, value: object, choices: Iterable[object]) -> bool:
    """Return whether the prose names one of the choices other than `value`."""
    chosen = _words(value)
    for other in map(_words, choices):
        if other == chosen:
            continue
        searched = prose
        if other in chosen:  # "go" inside "no go" is not another choice
            searched = prose.replace(chosen, " ")
        if other in searched:
            return True
    return False


def _each_key_once(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    value = dict(pairs)
    if len(value) < len(pairs):
        raise ValueError("it gives a key twice")
    return value


def _words(text: object) -> str:
    """Return a text's words with spaces around each, so that only whole words match, and `no_go` matches "No-go"."""
    return " ".join(("", *re.findall(r"[^\W_]+", str(text).casefold()), ""))


def _fault_in_artifact(proof: Proof, cwd: str) -> str | None:
    if not proof.artifact:
        return None
    path = Path(cwd, proof.artifact)
    text = ""
    if path.is_file():
        text = path.read_text(errors="replace").casefold()
    if not text.strip():
        return f"It did not write {proof.artifact}."
    for part in proof.contains:
        if part.casefold() not in text:
            return f"{proof.artifact} lacks {part!r}."
    return None


async def _failed_check(check: str, orders: Orders, reporter: Reporter) -> Ending | None:
    """Run the check, and return the run's ending unless it passes."""
    from jarvis.workspace.checking import run_check

    sandboxed = confinement.is_available()
    if not sandboxed:
        reason = f"{confinement.MISSING} This check would run the agent's code without one."
        request = Request(key="check", kind="permission", summary=check, detail=check, format="command", reason=reason)
        if (await reporter.ask(request)).choice == "deny":
            return Ending("refused", f"The check `{check}` was not run. {confinement.MISSING}")
    reporter.say(Message(role="tool", tool="Check", text=check, call="check", detail=check, format="command"))
    status, output = await run_check(check, orders.job.cwd, orders.sandbox if sandboxed else None)
    reporter.say(Message(role="result", text=clipped(output), call="check", failed=bool(status)))
    if status:
        return Ending("failed", f"The check `{check}` exited with {status}.\n{output[-1000:]}".strip())
    return None
