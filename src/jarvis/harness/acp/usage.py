"""The usage of the assistant on an ACP agent. There is no transcript to read, so each turn leaves a receipt."""

import contextlib
import os
import uuid
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime

import msgspec

from jarvis.harness.runner import Job, Tokens
from jarvis.harness.usage import UNNAMED, Billing, Moment, Reading


class _Receipt(msgspec.Struct):
    """One model's part in one turn. It holds none of the words."""

    id: str
    at: Moment
    session: str
    cwd: str
    billing: Billing
    model: str
    input: int
    output: int
    cost_usd: float | None


def write_receipts(job: Job, session: str, used: Sequence[Tokens], cost_usd: float | None) -> None:
    """Record a turn of a dialogue. If the agent told no tokens, the turn is still counted as a request."""
    if not job.dialogue or not job.dialogue.receipts:
        return
    billing: Billing = "api" if job.billing == "api" else "subscription"
    with contextlib.suppress(OSError):  # a full disk must not cost the user the answer
        os.makedirs(job.dialogue.receipts, mode=0o700, exist_ok=True)
        with open(f"{job.dialogue.receipts}/acp.jsonl", "ab") as file:
            for tokens in used or [Tokens("", 0, 0)]:
                receipt = _Receipt(
                    id=uuid.uuid4().hex,
                    at=datetime.now(UTC),
                    session=session,
                    cwd=job.cwd,
                    billing=billing,
                    model=tokens.model,
                    input=tokens.input,
                    output=tokens.output,
                    cost_usd=cost_usd,
                )
                file.write(msgspec.json.encode(receipt) + b"\n")


def read(lines: Iterable[bytes], reading: Reading) -> None:
    for receipt in reading.rows(lines, bytes.isspace, _Receipt):
        source = (receipt.session, receipt.cwd, "", receipt.model, "")
        reading.add(receipt.id, UNNAMED, receipt.at, source, (receipt.input, receipt.output, 0, 0, 0, 0))
        reading.billing[receipt.session] = receipt.billing
        if receipt.cost_usd is not None:
            reading.reported_cost[receipt.session] = receipt.cost_usd
