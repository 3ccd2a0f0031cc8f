"""Alerts, as channels and clients get them."""

from typing import Literal, Protocol

from msgspec import Struct

from jarvis.core.events import Event
from jarvis.core.settings.alerts import AlertKind

Place = Literal["desk", "phone"]


class Alert(Struct, frozen=True, kw_only=True):
    """Its text is plain, redacted and in the user's language."""

    id: str
    place: Place
    kind: AlertKind
    """Of the most urgent need in it."""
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
    discreet: bool = False
    """The screen is being shared: nothing of the work is in the text, and nothing may be spoken."""


class AlertRaised(Event, frozen=True, tag="alert.raised"):
    """The policy wants the user told, at the alert's place."""

    alert: Alert


class AlertChanged(Event, frozen=True, tag="alert.changed"):
    """A standing alert has new words, as part of it was answered or its request changed. It is no new interruption."""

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
        """Return what `withdraw` needs, if the alert can be withdrawn. Raises JarvisError if it was not delivered."""

    async def withdraw(self, handle: str) -> None: ...
