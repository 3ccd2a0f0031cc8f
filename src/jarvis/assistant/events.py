"""What the assistant puts on the event stream. None is stored, and only the user's own streams get them."""

from typing import Literal

from msgspec import Struct

from jarvis.core.events import Event
from jarvis.runs.builds.feature import Build

Phase = Literal["idle", "dormant", "listening", "thinking", "tooling", "speaking"]
Outlet = Literal["speaker", "browser", "none"]


class Exchange(Struct, frozen=True):
    """What the user said, and the answer. `intent` is `ask` when the brain gave it."""

    id: str
    at: float
    project: str | None
    heard: str
    answer: str = ""
    intent: str = ""
    failed: bool = False


class PendingOption(Struct, frozen=True):
    label: str
    detail: str = ""


class PendingSpan(Struct, frozen=True):
    """A stretch of what the brain proposes. With no `source` it is the user's, or the brain had read nothing.

    Unless it is `copied` from that source, it is wording that the user did not say, written after reading it.
    """

    text: str
    source: str | None = None
    copied: bool = False


class Pending(Struct, frozen=True):
    """What waits for `assistant.decide`. A `staged` send happens at `until`; a `picker` or `confirm` lapses then.

    `detail` is exactly what would be sent or approved. `until` is null while it is being read back.
    `spans` add up to `detail`, and are empty unless one of them has a source.
    """

    id: str
    kind: Literal["picker", "staged", "confirm"]
    title: str
    detail: str = ""
    options: tuple[PendingOption, ...] = ()
    until: float | None = None
    spans: tuple[PendingSpan, ...] = ()


class AssistantBuild(Struct, frozen=True):
    """`url` shows it, once it is done. What a step is doing comes as `run.changed`."""

    build: Build
    url: str | None = None


class AssistantLink(Struct, frozen=True):
    """A link to a `page` of the panel and an `id` on it, or else a button that says `say` for the user."""

    title: str
    page: str = ""
    id: str = ""
    say: str = ""


class AssistantPhase(Event, frozen=True, tag="assistant.phase"):
    """`dormant`: waiting for the wake word. A browser that plays the answer knows best when it speaks. Never stored."""

    phase: Phase
    tool: str | None = None


class AssistantHeard(Event, frozen=True, tag="assistant.heard"):
    """A turn began, from any surface. The rest of any earlier answer should go unsaid. Never stored."""

    turn: str
    text: str


class AssistantSaid(Event, frozen=True, tag="assistant.said"):
    """One sentence. If `voice` is `browser`, the page plays it through `voice.render`. Never stored.

    It can come after its turn has ended, as when a staged reply is sent or a build is done.
    """

    turn: str
    text: str
    voice: Outlet
    failed: bool = False


class AssistantLinked(Event, frozen=True, tag="assistant.linked"):
    """An answer gained a link or a button. With `opens`, the page that asked goes there. Never stored."""

    turn: str
    link: AssistantLink
    opens: bool


class AssistantSpoken(Event, frozen=True, tag="assistant.spoken"):
    """The speaker is done with one sentence. `problem` is why it was not said. Never stored."""

    turn: str
    problem: str | None


class AssistantAnswered(Event, frozen=True, tag="assistant.answered"):
    """A turn ended, or its answer grew afterwards. Never stored."""

    exchange: Exchange


class AssistantPending(Event, frozen=True, tag="assistant.pending"):
    """Something waits for the user, or no longer does. Never stored."""

    pending: Pending | None


class AssistantBuilding(Event, frozen=True, tag="assistant.building"):
    """The build that the assistant started has moved on, or is over. Never stored."""

    building: AssistantBuild


class AssistantMemoryChanged(Event, frozen=True, tag="assistant.memory"):
    """Something was remembered or forgotten. Never stored."""
