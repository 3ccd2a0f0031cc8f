"""What the sessions feature puts on the event stream."""

from msgspec import Struct

from jarvis.core.events import Event
from jarvis.harness.model import Choice, Format, Kind, Question, Session
from jarvis.rules.model import CommandRisk


class InboxItem(Struct, frozen=True, kw_only=True):
    """A request, a failure or an unread result. `choices` is empty when only the terminal can answer."""

    id: str
    session: str
    kind: Kind
    summary: str
    harness: str
    project: str | None
    opened_at: float
    choices: tuple[Choice, ...]
    detail: str = ""
    format: Format = "text"
    tool: str | None = None
    reason: str | None = None
    cwd: str | None = None
    questions: tuple[Question, ...] = ()
    session_scope: str | None = None
    note: str | None = None
    run: str | None = None
    """Set when it is a run's, and not a listed session's. `session` then holds the run's id too."""
    host: str | None = None
    ticket: str | None = None
    """Set when it is a ticket's of the fleet."""
    title: str | None = None
    """The title of its session."""
    asks: bool = False
    """It is a result that ends with a question, and so it ranks as one. A reply to the session answers it."""
    fingerprint: str = ""
    """Changes whenever what is asked for does. `inbox.approve` takes it, to approve only what was shown."""
    risk: CommandRisk | None = None
    """The worst that a permission request would do."""
    risk_reason: str = ""
    risk_span: tuple[int, int] | None = None
    """Where the part that has this risk starts and ends in `detail`, counted in code points."""
    project_folder: str | None = None
    """Set when a rule could allow requests like it: the folder to give `rules.add` as the project."""


class Snapshot(Event, frozen=True, tag="snapshot"):
    """The whole state. It opens a stream that has no position to resume from, and replaces what the client holds."""

    sessions: list[Session]
    inbox: list[InboxItem]


class SessionChanged(Event, frozen=True, tag="session.changed"):
    """A session appeared or changed."""

    session: Session


class SessionRemoved(Event, frozen=True, tag="session.removed"):
    """An ended session left the list."""

    id: str


class InboxOpened(Event, frozen=True, tag="inbox.opened"):
    """Something needs the user."""

    item: InboxItem


class InboxChanged(Event, frozen=True, tag="inbox.changed"):
    """An open item has new content or choices. It is no new need."""

    item: InboxItem


class InboxClosed(Event, frozen=True, tag="inbox.closed"):
    """An item was answered, read or overtaken."""

    id: str


class FileConflict(Event, frozen=True, tag="file.conflict"):
    """Two live sessions have edited one file. Raised once for that pair and file."""

    path: str
    sessions: tuple[str, str]
