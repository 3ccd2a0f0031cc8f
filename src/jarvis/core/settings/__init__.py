"""The user's settings, `settings.json` in Jarvis's home."""

import contextlib
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta

from jarvis.core.errors import InvalidError, JarvisError
from jarvis.core.files import write_text
from jarvis.core.jsonfile import read_json
from jarvis.core.languages import LanguageSetting
from jarvis.core.settings.alerts import AlertSettings
from jarvis.core.settings.assistant import AssistantSettings
from jarvis.core.settings.desktop import DesktopSettings
from jarvis.core.settings.fleet import FleetSettings
from jarvis.core.settings.group import Group
from jarvis.core.settings.phone import PhoneSettings
from jarvis.core.settings.power import PowerSettings
from jarvis.core.settings.quota import BudgetSettings, QuotaSettings, ResumeSettings, StatuslineSettings
from jarvis.core.settings.runs import RunSettings
from jarvis.core.settings.telegram import TelegramSettings
from jarvis.core.settings.voice import VoiceSettings


class Settings(Group, frozen=True):
    language: Annotated[LanguageSetting, Meta(description="Of the panel, the tray and alerts.")] = "auto"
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
    desktop: DesktopSettings = DesktopSettings()
    power: PowerSettings = PowerSettings()
    quota: QuotaSettings = QuotaSettings()
    budgets: BudgetSettings = BudgetSettings()
    resume: ResumeSettings = ResumeSettings()
    statusline: StatuslineSettings = StatuslineSettings()
    runs: RunSettings = RunSettings()
    fleet: FleetSettings = FleetSettings()
    telegram: TelegramSettings = TelegramSettings()
    phone: PhoneSettings = PhoneSettings()
    voice: VoiceSettings = VoiceSettings()
    assistant: AssistantSettings = AssistantSettings()


def read_settings(path: Path) -> Settings:
    """Return the settings in the file, or the defaults if there is none."""
    try:
        settings = read_json(path, Settings)
    except InvalidError as error:
        if not isinstance(error.__cause__, msgspec.ValidationError):
            raise
        from jarvis.core.inputs import in_words

        raise InvalidError(f"{path}: {in_words(error.__cause__, Settings)}") from error
    if settings is None:
        check_not_emptied(path)
        return Settings()
    return settings


def check_not_emptied(path: Path) -> None:
    """Raise an error if the file was cut to nothing. Taking that for the defaults would drop the user's limits."""
    copy = _last_good_copy(path)
    if path.is_file() and path.stat().st_size == 0 and read_json(copy, Settings) not in (None, Settings()):
        raise InvalidError(
            f"{path} is empty. Copy {copy} over it for your last settings, or delete it for the defaults."
        )


def _last_good_copy(path: Path) -> Path:
    return path.parent / "private" / "last-good-settings.json"


class SettingsFile:
    """The settings, which follow edits to the file. A mistake is reported, and the last good values stay.

    The daemon's own keeps a copy of those, for a process that starts while the file has a mistake.
    """

    def __init__(self, path: Path, report: Callable[[str], None], *, keeps_copy: bool = False) -> None:
        self.path = path
        self._report = report
        self._copy = _last_good_copy(path)
        self._keeps_copy = keeps_copy
        self._settings = Settings()
        self._read_at: int | None = -1
        self.error: str | None = None

    def current(self) -> Settings:
        try:
            stat = self.path.stat()
            changed_at = stat.st_mtime_ns + stat.st_ino + stat.st_size
        except OSError:
            changed_at = None
        if changed_at != self._read_at:
            self._read_at = changed_at
            try:
                self._settings = read_settings(self.path)
            except InvalidError as error:
                self.error = str(error)
                self._report(f"{error} The last good settings stay in use.")
                self._read_copy()
            else:
                self.error = None
                self._write_copy()
        return self._settings

    def _read_copy(self) -> None:
        if not self._keeps_copy:
            with contextlib.suppress(InvalidError):
                self._settings = read_json(self._copy, Settings) or self._settings

    def _write_copy(self) -> None:
        if self._keeps_copy:
            with contextlib.suppress(OSError, JarvisError):  # a full disk is no reason to refuse good settings
                self._copy.parent.mkdir(mode=0o700, exist_ok=True)
                write_text(self._copy, msgspec.json.encode(self._settings).decode())
