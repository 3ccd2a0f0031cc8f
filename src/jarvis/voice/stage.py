"""What the voice features share: the audio process, who has the floor, and the phase that follows from that."""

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
from jarvis.voice.messages import Order, Report
from jarvis.voice.shelf import Shelf

_PRECEDENCE: tuple[Phase, ...] = ("listening", "transcribing", "speaking", "dormant", "off")
_MOST_NAMES = 30


class Stage:
    def __init__(self, context: Context, tracker: Tracker) -> None:
        self._context, self._tracker = context, tracker
        self.audio = AudioProcess(context)
        self.failures: dict[str, str] = {}
        self.showing = VoicePhase("off")
        self.key_bound = self.cut_short = False
        self.last_ignored: float | None = None
        self._phases: dict[str, VoicePhase] = {}

    @property
    def shelf(self) -> Shelf:
        return Shelf(self._context.home, self._context.settings.current())

    @property
    def user_talks(self) -> bool:
        return self.showing.phase in ("listening", "transcribing")

    def is_on(self, actor: str) -> bool:
        return actor in self._phases

    def names(self) -> tuple[str, ...]:
        """Of the sessions, for the recogniser to expect."""
        return tuple(dict.fromkeys(filter(None, (state.session.project for state in self._tracker.live()))))[
            :_MOST_NAMES
        ]

    def show(self, actor: str, phase: Phase | None, text: str = "") -> None:
        """None takes the actor off the stage."""
        self._phases.update({actor: VoicePhase(phase, text)}) if phase else self._phases.pop(actor, None)
        showing = min(self._phases.values(), key=lambda p: _PRECEDENCE.index(p.phase), default=VoicePhase("off"))
        if showing != self.showing:
            self.showing = showing
            self.flash(showing)

    def interrupt(self) -> None:
        self.flash(VoiceHushed())

    def relay(self, actor: str, report: Report) -> None:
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
        self, order: Order, on_news: Callable[[Report], None] | None = None, finish: asyncio.Event | None = None
    ) -> Report:
        """Run a job that ends in a transcript, and note whether a server had to be stood in for."""
        report = await self.audio.do(order, on_news, finish)
        if order.model == SERVER.name and (report.heard.text or report.heard.warning):
            self.note("recogniser", report.heard.warning)
        return report

    def flash(self, event: Event) -> None:
        self._context.journal.flash(event)

    def note(self, part: str, failure: str | None) -> None:
        """How a part last fared, for `jarvis voice` and `jarvis doctor`."""
        if failure and failure != self.failures.get(part):
            self._context.journal.report(f"{part.capitalize()}: {failure}")
            self._context.journal.commit()
        self.failures.update({part: failure}) if failure else self.failures.pop(part, None)

    @contextlib.contextmanager
    def alarm(self, also: Callable[[Event], bool] = lambda event: False) -> Iterator[asyncio.Event]:
        """It is set whenever the settings or the models change."""
        changed = asyncio.Event()

        def on_event(event: Event) -> None:
            if isinstance(event, SettingsChanged | ModelsChanged) or also(event):
                changed.set()

        stop = self._context.journal.listen(on_event)
        try:
            yield changed
        finally:
            stop()
