"""What the setup actions answer with."""

from typing import Literal

from msgspec import Struct


class Finding(Struct, frozen=True):
    """One of doctor's checks."""

    part: str
    status: Literal["ok", "warning", "broken"]
    detail: str
    fix: str | None


class FoundAgent(Struct, frozen=True):
    """An agent on this machine. `set_up` means that Jarvis's entries are all in place and up to date."""

    title: str
    folder: str
    set_up: bool


class SetupStatus(Struct, frozen=True):
    """The state of setup. `options` are those that are on for some agent."""

    agents: list[FoundAgent]
    options: list[str]
    service_installed: bool
    service_path: str
    checks: list[Finding]


class Place(Struct, frozen=True):
    path: str
    purpose: str


class SetupPreview(Struct, frozen=True):
    places: list[Place]
    diff: str
    backups: str
