"""All that is stored about one session, and the inbox items that follow from it."""

import hashlib

from msgspec import Struct
from msgspec.structs import replace

from jarvis.core.previews import closing_question
from jarvis.core.processes import Process
from jarvis.harness.model import Choice, Request, Session, Status
from jarvis.rules.requests import label_of
from jarvis.sessions.events import InboxItem

_URGENCY = {"permission": 0, "question": 0, "plan": 0, "failure": 1, "result": 2}
_STATUS_ORDER = ("waiting", "error", "limit", "done", "working", "idle", "ended")


class Open(Struct, frozen=True):
    """An open request and when it opened. A failure or a result is stored in the same form."""

    request: Request
    at: float


class State(Struct):
    session: Session
    process: Process | None = None
    first_cwd: str | None = None
    """Where the session began. A harness looks for it there when asked to resume it."""
    phase: Status = "idle"
    """The status, leaving requests aside."""
    active_at: float = 0
    """The newest sign of work. An ending older than this belongs to an earlier turn."""
    settled_at: float = 0
    """The newest ending. Work older than this belongs to an earlier turn."""
    resolved_at: float = 0
    outcome: str = ""
    """Names the newest result or failure, so that hearing of it again does not raise it again."""
    dialog: bool = False
    closed_by_user: bool = False
    calls: tuple[tuple[str, str], ...] = ()
    """The id and signature of each tool call under way."""
    finished_calls: tuple[str, ...] = ()
    requests: tuple[Open, ...] = ()
    notices: tuple[Open, ...] = ()
    edits: tuple[tuple[str, float], ...] = ()


def digest(*parts: str, length: int = 8) -> str:
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:length]


def item_id(state: State, request: Request) -> str:
    return digest(state.session.id, request.key)


def fingerprint(request: Request) -> str:
    return digest(request.summary, request.detail, request.cwd or "", length=16)


def choices_for(request: Request) -> tuple[Choice, ...]:
    """Return the ways in which Jarvis can answer a request."""
    if request.kind in ("failure", "result"):
        return ("dismiss",)
    if not request.blocking:  # nothing tells Jarvis when one of these is waved away in the terminal
        if not request.remote:
            return ("dismiss",)
        if request.kind == "question":
            return ("answer", "dismiss")
        return ("approve", "deny", "dismiss")
    if not request.remote:
        return ()
    if request.kind == "question":
        return ("answer", "deny")
    if request.session_scope:
        return ("approve", "approve_session", "deny")
    return ("approve", "deny")


def items_of(state: State) -> list[InboxItem]:
    session = state.session
    return [
        replace(
            item_of(entry, session.id, session.harness, session.project, session.cwd, state.first_cwd),
            title=session.title,
        )
        for entry in (*state.requests, *state.notices)
    ]


def item_of(
    entry: Open, owner: str, harness: str, project: str | None, cwd: str | None, first_cwd: str | None = None
) -> InboxItem:
    """Return the inbox item for a request. `first_cwd` is given for a watched session, which rules apply to."""
    request = entry.request
    item = InboxItem(
        id=digest(owner, request.key),
        session=owner,
        kind=request.kind,
        summary=request.summary,
        harness=harness,
        project=project,
        opened_at=entry.at,
        choices=choices_for(request),
        detail=request.detail,
        format=request.format,
        tool=request.tool,
        reason=request.reason,
        cwd=request.cwd or cwd,
        questions=request.questions,
        session_scope=request.session_scope,
        note=None if request.remote else "Answer in the terminal.",
        asks=request.kind == "result" and closing_question(request.detail) is not None,
        fingerprint=fingerprint(request),
    )
    if request.kind != "permission":
        return item
    if not cwd:
        return replace(item, risk="unknown")
    label = label_of(request, first_cwd or cwd, request.cwd or cwd)
    item = replace(item, risk=label.risk, risk_reason=label.why)
    if label.end and label.risk not in ("read", "check"):
        item = replace(item, risk_span=(label.start, label.end))
    if label.understood and request.remote:
        item = replace(item, project_folder=first_cwd)
    return item


def by_urgency(item: InboxItem) -> tuple[int, float]:
    return _URGENCY["question" if item.asks else item.kind], item.opened_at


def by_need(session: Session) -> tuple[int, float]:
    """Return a session's sort key. Within a status the newest change comes first, except that the longest wait does."""
    rank = _STATUS_ORDER.index(session.status)
    if session.status == "waiting":
        return rank, session.since
    return rank, -session.since


def has_unread(state: State) -> bool:
    """Return whether forgetting the session would lose a failure that is unread, or a reply that is undelivered."""
    return bool(state.session.queued) or any(entry.request.kind == "failure" for entry in state.notices)
