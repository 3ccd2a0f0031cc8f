"""What the voice features share: the audio process, who is using it, and the phase that follows from that."""

import asyncio
import contextlib
from collections.abc import Callable, Iterator

from jarvis.core.events import Event
from jarvis.core.feature import Context
from jarvis.core.preferences import SettingsChanged
from jarvis.sessions.tracker import Tracker
from jarvis.voice.catalog import SERVER
from jarvis.voice.events import ModelsChanged, Phase, VoiceHushed, VoiceIgnored, VoiceLevel, VoicePhase, VoiceWords
from jarvis.voice.link import AudioProcess
from jarvis.voice.messages import JobReport, JobRequest
from jarvis.voice.model_store import ModelStore

_PRECEDENCE: tuple[Phase, ...] = ("listening", "transcribing", "speaking", "dormant", "off")
_MOST_NAMES = 30


class Coordinator:
    def __init__(self, context: Context, tracker: Tracker) -> None:
        self._context = context
        self._tracker = tracker
        self.audio = AudioProcess(context)
        self.failures: dict[str, str] = {}
        self.showing = VoicePhase("off")
        self.key_bound = False
        self.cut_short = False
        self.last_ignored: float | None = None
        self._phases: dict[str, VoicePhase] = {}

    @property
    def models(self) -> ModelStore:
        return ModelStore(self._context.home, self._context.settings.current())

    @property
    def user_talks(self) -> bool:
        return self.showing.phase in ("listening", "transcribing")

    def is_on(self, actor: str) -> bool:
        return actor in self._phases

    def names(self) -> tuple[str, ...]:
        """Return the names of the sessions, for the recogniser to expect."""
        projects = [state.session.project for state in self._tracker.live() if state.session.project]
        return tuple(dict.fromkeys(projects))[:_MOST_NAMES]

    def show(self, actor: str, phase: Phase | None, text: str = "") -> None:
        """Set the phase of one activity, or end it with None. The phase that takes precedence is published."""
        if phase:
            self._phases[actor] = VoicePhase(phase, text)
        else:
            self._phases.pop(actor, None)
        showing = min(self._phases.values(), key=lambda p: _PRECEDENCE.index(p.phase), default=VoicePhase("off"))
        if showing != self.showing:
            self.showing = showing
            self.flash(showing)

    def interrupt(self) -> None:
        self.flash(VoiceHushed())

    def relay(self, actor: str, report: JobReport) -> None:
        """Pass on the news of a job that uses the microphone."""
        if report.level is not None:
            self.flash(VoiceLevel("microphone", report.level))
        if report.words is not None:
            self.flash(VoiceWords(report.words))
        if report.ignored is not None:
            self.last_ignored = report.ignored
            self.flash(VoiceIgnored(report.ignored))
        if report.stage == "transcribing":
            self.show(actor, "transcribing")

    async def hear(
        self,
        request: JobRequest,
        on_report: Callable[[JobReport], None] | None = None,
        finish: asyncio.Event | None = None,
    ) -> JobReport:
        """Run a job that ends in a transcript, and note whether a local model had to stand in for the server."""
        report = await self.audio.do(request, on_report, finish)
        if request.model == SERVER.name and (report.heard.text or report.heard.warning):
            self.note("recogniser", report.heard.warning)
        return report

    def flash(self, event: Event) -> None:
        self._context.journal.flash(event)

    def note(self, part: str, failure: str | None) -> None:
        """Record a part's latest failure, or None for a success, for `jarvis voice` and `jarvis doctor`."""
        if not failure:
            self.failures.pop(part, None)
        elif failure != self.failures.get(part):
            self.failures[part] = failure
            self._context.journal.report(f"{part.capitalize()}: {failure}")
            self._context.journal.commit()

    @contextlib.contextmanager
    def changes(self, also: Callable[[Event], bool] = lambda event: False) -> Iterator[asyncio.Event]:
        """Yield an event that is set whenever the settings or the models change, or `also` accepts an event."""
        changed = asyncio.Event()

        def on_event(event: Event) -> None:
            if isinstance(event, SettingsChanged | ModelsChanged) or also(event):
                changed.set()

        stop = self._context.journal.listen(on_event)
        try:
            yield changed
        finally:
            stop()
