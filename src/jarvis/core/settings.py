"""The user's settings, `settings.json` in Jarvis's home."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Literal, get_args

import msgspec
from msgspec import Meta

from jarvis.core.errors import InvalidError
from jarvis.core.jsonfile import read_json

ClockTime = Annotated[str, Meta(pattern=r"^([01]?\d|2[0-3]):[0-5]\d$")]
Dollars = Annotated[float, Meta(gt=0)]
Segment = Literal["model", "effort", "branch", "context", "cost", "quota", "waiting"]
AlertKind = Literal["permission", "question", "plan", "failure", "quota", "budget", "conflict", "result"]
AlertField = Literal["branch", "model", "effort", "tokens", "duration"]


class Group(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    pass


class QuotaSettings(Group, frozen=True):
    thresholds: Annotated[
        tuple[Annotated[float, Meta(gt=0, le=100)], ...],
        Meta(description="Percentages of a quota window that each raise one event."),
    ] = (80, 95, 100)


class BudgetSettings(Group, frozen=True):
    day: Annotated[Dollars | None, Meta(description="Raise an event when today costs this many dollars.")] = None
    week: Annotated[Dollars | None, Meta(description="The same for the week, from Monday.")] = None
    month: Annotated[Dollars | None, Meta(description="The same for the calendar month.")] = None


class ResumeSettings(Group, frozen=True):
    enabled: Annotated[bool, Meta(description="Resume sessions when their usage limit has reset.")] = False
    stop_at: Annotated[
        ClockTime | None, Meta(description="Resume nothing once this local time, such as `07:00`, has come round.")
    ] = None
    delay_seconds: Annotated[
        float, Meta(ge=0, description="The wait after a reset, which lets a harness resume by itself first.")
    ] = 180
    stagger_seconds: Annotated[float, Meta(ge=0, description="The least time between two resumes.")] = 120
    message: Annotated[str, Meta(min_length=1, max_length=2000, description="What a resumed session is told.")] = (
        "The usage limit has reset. Carry on from where you stopped."
    )


class StatuslineSettings(Group, frozen=True):
    segments: Annotated[tuple[Segment, ...], Meta(description="What the statusline shows, in order.")] = get_args(
        Segment
    )
    period: Annotated[Literal["session", "day", "week", "month"], Meta(description="What its cost covers.")] = "session"


class AlertSettings(Group, frozen=True):
    muted: Annotated[bool, Meta(description="Hold back every alert.")] = False
    muted_projects: Annotated[tuple[str, ...], Meta(description="Projects whose alerts are held back.")] = ()
    presenting: Annotated[bool, Meta(description="Hide previews and speech, for sharing a screen.")] = False
    quiet_from: Annotated[ClockTime | None, Meta(description="When quiet hours begin, such as `22:00`.")] = None
    quiet_until: Annotated[ClockTime | None, Meta(description="When they end. They need both times.")] = None
    kinds: Annotated[tuple[AlertKind, ...], Meta(description="What raises an alert.")] = get_args(AlertKind)
    fields: Annotated[tuple[AlertField, ...], Meta(description="What an alert says of its session, in order.")] = (
        "branch",
        "duration",
    )
    batch_seconds: Annotated[float, Meta(ge=0, description="How long results gather before one alert.")] = 5
    native: Annotated[bool, Meta(description="Use the system's notifications when the tray is not running.")] = True
    push_url: Annotated[
        str | None, Meta(description="An Apprise address for your phone, such as `ntfys://HOST/TOPIC`.")
    ] = None
    phone_after_seconds: Annotated[
        float, Meta(ge=0, description="How long an alert goes unanswered at the desk before it goes to the phone.")
    ] = 60
    phone_kinds: Annotated[tuple[AlertKind, ...], Meta(description="What may go to the phone.")] = get_args(AlertKind)[
        :4
    ]


class PowerSettings(Group, frozen=True):
    while_working: Annotated[bool, Meta(description="Keep the machine awake while an agent works.")] = False
    linger_seconds: Annotated[float, Meta(ge=0, description="And for this long after the last one has stopped.")] = 120
    closed_lid: Annotated[
        bool, Meta(description="Also with the lid closed, down to 15% of battery. On a Mac, run `jarvis lid on` first.")
    ] = False


class Settings(Group, frozen=True):
    language: Annotated[Literal["auto", "en", "ru"], Meta(description="Of the panel, the tray and alerts.")] = "auto"
    port: Annotated[
        int, Meta(ge=0, le=65535, description="The panel's port on 127.0.0.1, read at start. If taken, a free one.")
    ] = 7717
    agents_may: Annotated[
        tuple[str, ...], Meta(description="Control actions that agents may call, such as `sessions.reply`.")
    ] = ()
    keep_ended_hours: Annotated[float, Meta(ge=0, description="How long an ended session stays in the list.")] = 24
    search_tool_output: Annotated[bool, Meta(description="Also search what tools printed. The index grows.")] = False
    search_keeps_deleted: Annotated[
        bool, Meta(description="Keep a conversation searchable after its transcript has been deleted.")
    ] = True
    alerts: AlertSettings = AlertSettings()
    power: PowerSettings = PowerSettings()
    quota: QuotaSettings = QuotaSettings()
    budgets: BudgetSettings = BudgetSettings()
    resume: ResumeSettings = ResumeSettings()
    statusline: StatuslineSettings = StatuslineSettings()


def read_settings(path: Path) -> Settings:
    return read_json(path, Settings) or Settings()


class SettingsFile:
    """Follows edits to the file. A mistake is reported, and the last good values stay."""

    def __init__(self, path: Path, report: Callable[[str], None]) -> None:
        self.path = path
        self._report = report
        self._settings = Settings()
        self._read_at: int | None = None
        self.error: str | None = None

    def current(self) -> Settings:
        try:
            changed_at = (stat := self.path.stat()).st_mtime_ns + stat.st_ino + stat.st_size
        except OSError:
            changed_at = None
        if changed_at != self._read_at:
            self._read_at = changed_at
            try:
                self._settings, self.error = read_settings(self.path), None
            except InvalidError as error:
                self.error = str(error)
                self._report(f"{error} The last good settings stay in use.")
        return self._settings
