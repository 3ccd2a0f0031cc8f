"""A harness calls a turn a success when the model stops talking. A run has to show more."""

import json
import re
from pathlib import Path

from msgspec.structs import replace

from jarvis.harness.conversation import clipped
from jarvis.harness.model import Message, Request
from jarvis.harness.runner import Ending, Reporter
from jarvis.runs import sandbox
from jarvis.runs.model import Orders, Proof

_FENCE = re.compile(r"\A```\w*\n(.*)\n```\Z", re.DOTALL)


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


def _fitted(ending: Ending, schema: dict[str, object]) -> Ending:
    import jsonschema

    try:
        value = json.loads(_FENCE.sub(r"\1", ending.text.strip())) if ending.structured is None else ending.structured
        jsonschema.validate(value, schema)
    except (ValueError, jsonschema.ValidationError) as error:
        return Ending("malformed", f"The answer does not fit the schema: {getattr(error, 'message', error)}")
    return replace(ending, structured=value)


def _lack(proof: Proof, cwd: str) -> str | None:
    if not proof.artifact:
        return None
    path = Path(cwd, proof.artifact)
    text = path.read_text(errors="replace").casefold() if path.is_file() else ""
    if not text.strip():
        return f"It did not write {proof.artifact}."
    return next((f"{proof.artifact} lacks {part!r}." for part in proof.contains if part.casefold() not in text), None)


async def _failed_check(check: str, orders: Orders, reporter: Reporter) -> Ending | None:
    from jarvis.runs.checking import run_check

    if not (sandboxed := sandbox.is_available()):
        reason = f"{sandbox.MISSING} This check would run the agent's code without one."
        request = Request(key="check", kind="permission", summary=check, detail=check, format="command", reason=reason)
        if (await reporter.ask(request)).choice == "deny":
            return Ending("refused", f"The check `{check}` was not run. {sandbox.MISSING}")
    reporter.say(Message(role="tool", tool="Check", text=check, call="check", detail=check, format="command"))
    status, output = await run_check(check, orders.job.cwd, orders.sandbox if sandboxed else None)
    reporter.say(Message(role="result", text=clipped(output), call="check", failed=bool(status)))
    return Ending("failed", f"The check `{check}` exited with {status}.\n{output[-1000:]}".strip()) if status else None
