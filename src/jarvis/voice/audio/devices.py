"""The microphone and the speaker. It imports nothing heavy, so that a cold start misses few words."""

import contextlib
import queue
import threading
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any

from jarvis.core.errors import JarvisError
from jarvis.voice.audio import FRAME, RATE
from jarvis.voice.audio.echo import echo
from jarvis.voice.audio.job import CancelledError, Job

if TYPE_CHECKING:
    from jarvis.voice.audio.sound import Clip

_STALL_SECONDS = 5
_LATE_BLOCKS = 2
_BLOCKS_A_SECOND = 10
_opening = threading.Lock()
_users: set[object] = set()


@contextlib.contextmanager
def portaudio(device: str) -> Iterator[Any]:
    """Yield the PortAudio library, and turn its errors into ones that name the device."""
    user = object()
    try:
        import sounddevice
    except OSError as error:
        raise JarvisError("Sound needs PortAudio. Install libportaudio2 with your package manager.") from error
    with _opening:
        if not _users and sounddevice.query_hostapis(0)["name"] == "Core Audio":
            sounddevice._terminate()  # there it keeps the devices that it started with, and misses a new headset
            sounddevice._initialize()
        _users.add(user)
    try:
        yield sounddevice
    except sounddevice.PortAudioError as error:
        raise JarvisError(f"Cannot use the {device}: {error.args[0]}. Check the system's sound settings.") from error
    finally:
        _users.discard(user)


@contextlib.contextmanager
def _started(make: Callable[..., Any], **options: Any) -> Iterator[Any]:
    """Open and start a stream for the length of the block. PortAudio must not open or close two at once."""
    with _opening:
        stream = make(channels=1, dtype="int16", **options)
    try:
        stream.start()
        yield stream
    finally:
        with _opening:
            stream.close()


@contextlib.contextmanager
def microphone(
    job: Job, frames: int = 1, clean: Callable[[bytes], bytes] = bytes, copy: Callable[[bytes], None] | None = None
) -> Iterator[Callable[[], bytes]]:
    """Open the microphone, and yield a function that waits for sound and returns all that has come, as 16-bit PCM.

    `copy` gets each block as soon as it comes.
    """
    blocks: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    late = 0

    def take() -> bytes:
        try:
            return blocks.get(timeout=_STALL_SECONDS) + b"".join(blocks.get() for _ in range(blocks.qsize()))
        except queue.Empty as error:
            raise JarvisError("The microphone stopped sending sound. Check that it is connected.") from error

    def keep(data: Any, *_: object) -> None:
        nonlocal late
        if job.finishing.is_set():
            late += 1
        pcm = clean(bytes(data))
        if late > _LATE_BLOCKS:  # what is said after the release is not for Jarvis
            blocks.put(b"")
        else:
            blocks.put(pcm)
            if copy:
                copy(pcm)
        job.meter(pcm)

    options = {"samplerate": RATE, "blocksize": FRAME * frames, "callback": keep}
    with portaudio("microphone") as library, _started(library.RawInputStream, **options):
        yield take


def play(clips: Iterable["Clip"], on_level: Callable[[float], None]) -> None:
    """Play clips, and return when all have been heard. `on_level` may raise, to stop at once."""
    from jarvis.voice.audio import sound

    with portaudio("speaker") as library:
        for clip in clips:
            hushed = False
            options = {"samplerate": clip.rate, "latency": 1 / _BLOCKS_A_SECOND}
            with _started(library.RawOutputStream, **options) as stream, echo.of(clip):
                size = clip.rate // _BLOCKS_A_SECOND
                for start in range(0, len(clip.samples), size):
                    block = clip.samples[start : start + size]
                    try:
                        on_level(sound.level(block))
                    except CancelledError:
                        hushed = echo.ends_at(start / clip.rate)
                        if not hushed:
                            raise
                        break
                    stream.write(sound.to_pcm(block))
                stream.write(bytes(2 * size))  # some systems drop what is in the buffer when a stream stops
                stream.stop()
            if hushed:
                raise CancelledError
