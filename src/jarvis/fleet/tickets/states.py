"""The states of a ticket, and the named sets of them that the rest of the fleet asks about.

`transitions` moves a ticket between them. CONTRIBUTING.md says how to add one.
"""

from typing import Literal, assert_never, get_args

TicketState = Literal[
    "queued",  # It waits for a worker.
    "working",  # A worker has it.
    "waiting",  # It waits for an answer, a grant or a person's verdict.
    "judging",  # Its commit is being checked by itself, and then read by a judge.
    "ready",  # It is approved, and waits in the merge queue.
    "checking",  # The merge queue is checking it together with others.
    "review",  # Its pull request is open.
    "merged",
    "parked",  # It is set aside, with its work kept, until someone retries it.
    "cancelled",
]

Phase = Literal["in progress", "in merge queue", "set aside", "closed"]


def phase_of(state: TicketState) -> Phase:
    """Return the part of a ticket's life to which a state belongs."""
    match state:
        case "queued" | "working" | "waiting" | "judging":
            return "in progress"
        case "ready" | "checking" | "review":
            return "in merge queue"
        case "parked":
            return "set aside"
        case "merged" | "cancelled":
            return "closed"
        case _:
            assert_never(state)


def _states_in(*phases: Phase) -> frozenset[TicketState]:
    return frozenset(state for state in get_args(TicketState) if phase_of(state) in phases)


IN_MERGE_QUEUE = _states_in("in merge queue")

CLOSED = _states_in("closed")
"""Nothing more is expected of the ticket."""

ENDED = _states_in("set aside", "closed")
"""The fleet does nothing more by itself. Scripts rely on exactly these three."""

KEEPS_APPROVAL: frozenset[TicketState] = IN_MERGE_QUEUE | {"merged"}
"""A ticket that moves to any other state loses its approval."""
