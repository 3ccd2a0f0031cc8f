"""What the daemon and its audio process say to each other, as lines of JSON."""

from typing import Literal

from msgspec import Struct

from jarvis.core.settings import Settings
from jarvis.voice.transcript import Transcript

Task = Literal[
    "prepare", "speak", "render", "overhear", "transcribe", "record", "listen", "watch", "enrol", "type", "download"
]
Amendment = Literal["expect", "understood", "finish", "cancel"]


class JobRequest(Struct, frozen=True, kw_only=True):
    """Starts a job, or amends a running one.

    An amendment gives it `names` to expect, says that `text` is a whole command, or has it finish or stop.
    """

    id: int = 0
    do: Task | Amendment
    text: str = ""
    path: str | None = None
    audio: bytes = b""
    rate: int | None = None
    model: str | None = None
    names: tuple[str, ...] = ()
    seconds: float = 0
    settings: Settings | None = None


class JobReport(Struct, frozen=True, omit_defaults=True):
    """News of a job. The last report is `done`, with the result or an error."""

    id: int = 0
    stage: Literal["open", "woke", "transcribing"] | None = None
    level: float | None = None
    words: str | None = None
    progress: tuple[int, int] | None = None
    warning: str | None = None
    ignored: float | None = None
    """The likeness of a voice that was not taken for the user's."""
    pcm: bytes = b""
    """More of a dictation's sound, so that the daemon has it if this process fails."""
    done: bool = False
    transcript: Transcript | None = None
    audio: bytes = b""
    unread: bool = False
    """The transcript does not cover all of `audio`."""
    error: str | None = None
    code: str = ""

    @property
    def heard(self) -> Transcript:
        assert self.transcript
        return self.transcript
