"""Alerts, as channels and clients get them."""

from typing import Literal, Protocol

from msgspec import Struct

from jarvis.core.events import Event
from jarvis.core.settings.alerts import AlertKind

Place = Literal["desk", "phone"]


class Alert(Struct, frozen=True, kw_only=True):
    """One message for the user. Its text is plain, redacted and in the user's language."""

    id: str
    place: Place
    kind: AlertKind
    """The kind of the most urgent need in it."""
    title: str
    body: str = ""
    facts: str = ""
    """The fields that the user chose, on one line."""
    count: int = 1
    session: str | None = None
    item: str | None = None
    """The inbox item, when the alert is about just one."""
    items: tuple[str, ...] = ()
    """Every inbox item that it is about."""
    approvable: bool = False
    """The body is the whole command, so it may be approved from the alert."""
    deniable: bool = False
    since: float | None = None
    """When the inbox item opened."""
    discreet: bool = False
    """The screen is being shared: nothing of the work is in the text, and nothing may be spoken."""

    @property
    def details(self) -> str:
        """The body and the facts, on a line each."""
        return "\n".join(text for text in (self.body, self.facts) if text)


class AlertRaised(Event, frozen=True, tag="alert.raised"):
    """The policy wants the user told, at the alert's place."""

    alert: Alert


class AlertChanged(Event, frozen=True, tag="alert.changed"):
    """An active alert was reworded, as part of it was answered or its request changed. It is no new interruption."""

    alert: Alert


class AlertWithdrawn(Event, frozen=True, tag="alert.withdrawn"):
    """What an alert was about no longer needs the user."""

    id: str


class AlertTested(Event, frozen=True, tag="alert.tested"):
    """A test alert went through at least one channel."""


class Channel(Protocol):
    name: str
    place: Place

    def is_on(self) -> bool: ...

    async def show(self, alert: Alert) -> str | None:
        """Deliver an alert, and return a handle for `withdraw` if it has one. Raise JarvisError on a failure."""

    async def withdraw(self, handle: str) -> None: ...
