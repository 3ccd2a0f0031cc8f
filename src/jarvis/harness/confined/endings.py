"""The endings of runs on agents that can use any provider, and so tell of its errors mostly in words."""

import os
import re

from jarvis.harness.providers import bank_in
from jarvis.harness.runner import Ending, Job

_STATUS = r"(?:^|\b(?:API Error|Error|HTTP|status(?: ?code)?)\W{1,3})"
_LIMIT = re.compile(
    rf"{_STATUS}429\b|(?:rate|usage).?limit|too many requests|quota (?:exceeded|exhausted)|insufficient_quota|"
    r"exceeded your .{0,20}quota|resource_exhausted",
    re.IGNORECASE,
)
_OUTAGE = re.compile(
    rf"{_STATUS}5\d\d\b|overloaded|service unavailable|bad gateway|internal server error|fetch failed|"
    r"connection error|(?:cannot|could not|unable to) connect|ECONN(?:REFUSED|RESET)|ETIMEDOUT|ENOTFOUND|EAI_AGAIN",
    re.IGNORECASE,
)
TOO_LONG = Ending("failed", "The model's answer was cut off at the most tokens that one answer may have.")
"""It is no spent budget, so a ticket gets its next attempt."""


def failure(text: str, status: int | None = None) -> Ending:
    """Return the ending for a provider's error, given its HTTP status where the agent tells that."""
    if status is not None and 500 <= status <= 599:
        return Ending("failed", text, outage=True)
    if status == 429 or _LIMIT.search(text):
        return Ending("limit", text)
    return Ending("failed", text, outage=bool(_OUTAGE.search(text)))


def needs_subscription(job: Job) -> bool:
    """Return whether the lane forbids a key. One with a quota account may have the key of a flat plan."""
    return job.billing == "subscription" and not bank_in(os.environ)


def not_a_subscription(harness: str, what: str) -> Ending:
    return Ending(
        "refused",
        f"{what} is not signed in with a subscription, which this lane bills. Use the lane {harness}-api, or for a "
        "flat plan or a local model a lane with a `bank`.",
    )
