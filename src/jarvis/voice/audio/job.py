"""One request of the daemon's, while it is carried out."""

import contextlib
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any

from jarvis.voice.messages import JobReport, JobRequest
from jarvis.voice.model_store import ModelStore
from jarvis.voice.transcript import names_jarvis

_OFTEN_SECONDS = 0.09
_ECHO_SECONDS = 0.3
_NAME_SECONDS = 1.5


class CancelledError(Exception):
    pass


class Job:
    def __init__(self, request: JobRequest, models: ModelStore, send: Callable[[JobReport], None]) -> None:
        self.request = request
        self.models = models
        self._send = send
        self.finishing = threading.Event()
        self.cancelled = threading.Event()
        self.names = request.names
        self.understood: str | None = None
        self.metered = False
        self._told_at = 0.0

    def amend(self, request: JobRequest) -> None:
        if request.do == "expect":
            self.names = request.names
            return
        if request.do == "understood":
            self.understood = request.text
            return
        if request.do == "cancel":
            self.cancelled.set()
        self.finishing.set()

    def check(self) -> None:
        if self.cancelled.is_set():
            raise CancelledError

    def tell(self, **news: Any) -> None:
        self._send(JobReport(self.request.id, **news))

    def tell_often(self, **news: Any) -> None:
        """JobReport something that changes all the time, at most ten times a second. A cancelled job stops here."""
        self.check()
        if self._is_due():
            self.tell(**news)

    def meter(self, pcm: bytes) -> None:
        """JobReport the microphone's level. It is called from that thread, to stay smooth while a model runs."""
        if self.metered and self._is_due():
            from jarvis.voice.audio import sound

            self.tell(level=sound.level(sound.from_pcm(pcm)))

    def _is_due(self) -> bool:
        now = time.monotonic()
        if now - self._told_at < _OFTEN_SECONDS:
            return False
        self._told_at = now
        return True


class OwnVoice:
    """Tracks when the microphone may be hearing Jarvis itself."""

    def __init__(self) -> None:
        self._until = 0.0
        self._name_until = 0.0
        self._sounding: list[JobRequest] = []

    @contextlib.contextmanager
    def sounding(self, request: JobRequest) -> Iterator[None]:
        self._sounding.append(request)
        try:
            yield
        finally:
            self._until = time.monotonic() + _ECHO_SECONDS
            self.expect(request.text)
            self._sounding.remove(request)

    def expect(self, text: str, seconds: float = 0) -> None:
        """Note that Jarvis may be heard to say this text within that time."""
        if names_jarvis(text):
            self._name_until = max(self._name_until, time.monotonic() + seconds + _NAME_SECONDS)

    @property
    def in_browser(self) -> bool:
        return any(request.do == "overhear" for request in tuple(self._sounding))

    def is_audible(self) -> bool:
        return bool(self._sounding) or time.monotonic() < self._until

    def says_its_name(self) -> bool:
        return (
            any(names_jarvis(request.text) for request in tuple(self._sounding)) or time.monotonic() < self._name_until
        )


own_voice = OwnVoice()
