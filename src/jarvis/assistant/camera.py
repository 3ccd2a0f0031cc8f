"""The camera: a request to the assistant's page, and its answer. No frame is stored."""

import asyncio
import secrets
from typing import Annotated

from msgspec import Meta, Struct

from jarvis.core.actions import Params, action
from jarvis.core.errors import ForbiddenError, InvalidError, JarvisError, NotFoundError
from jarvis.core.events import Event
from jarvis.core.feature import Context, Feature

_PERMISSION_SECONDS = 20  # the browser may first have to ask the user
_MOST_FRAMES = 8


class CameraRequest(Struct, frozen=True):
    """The page shows an indicator and the reason, takes `frames` spread over `seconds`, and calls `camera.answer`."""

    id: str
    reason: str
    seconds: float
    frames: int


class CameraChanged(Event, frozen=True, tag="camera.changed"):
    """The camera is wanted, or with null no longer is. Never stored."""

    request: CameraRequest | None


class CameraLook(Params, frozen=True):
    unaudited = ("reason",)
    reason: Annotated[str, Meta(min_length=1, description="Shown to the user while the camera is on.")]
    seconds: Annotated[float, Meta(description="0 for one frame, or 2 to 15 to watch.")] = 0


class CameraAnswer(Params, frozen=True):
    unaudited = ("images",)
    id: str
    images: Annotated[tuple[bytes, ...], Meta(max_length=_MOST_FRAMES, description="JPEG frames, in base64.")] = ()
    error: Annotated[str, Meta(max_length=500, description="Why there are none.")] = ""


class CameraFrames(Struct, frozen=True):
    """JPEG frames in order, spread evenly over `seconds`."""

    seconds: float
    images: tuple[bytes, ...]


class Camera(Feature):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.request: CameraRequest | None = None
        self._answer: asyncio.Future[CameraAnswer] | None = None

    @action("camera.look", "private", roles=("assistant",))
    async def look(self, params: CameraLook) -> CameraFrames:
        """See through the user's camera, only when they ask you to: one frame, or a few seconds."""
        if not self.context.settings.current().assistant.camera:
            raise ForbiddenError("The camera is turned off, in the setting assistant.camera.")
        if self.request:
            raise JarvisError("The camera is in use already.")
        seconds = 0.0
        if params.seconds > 0:
            seconds = min(max(params.seconds, 2), 15)
        self._answer = asyncio.get_running_loop().create_future()
        frames = min(round(seconds) + 1, _MOST_FRAMES)
        self._show(CameraRequest(secrets.token_hex(8), params.reason[:200], seconds, frames))
        try:
            answer = await asyncio.wait_for(self._answer, seconds + _PERMISSION_SECONDS)
        except TimeoutError as error:
            raise JarvisError("No page answered. The camera needs the assistant's page to be open.") from error
        finally:
            self._answer = None
            self._show(None)
        if not answer.images:
            raise JarvisError(f"The camera gave no picture. {answer.error}".strip())
        return CameraFrames(seconds, answer.images)

    @action("camera.answer", "private")
    async def answer(self, params: CameraAnswer) -> None:
        """Hand over the frames that were asked for, or say why there are none."""
        if not self.request or self.request.id != params.id or not self._answer or self._answer.done():
            raise NotFoundError("The camera is no longer wanted. The frames were dropped.")
        if not all(image.startswith(b"\xff\xd8\xff") for image in params.images):
            raise InvalidError("Frames must be JPEG images.")
        self._answer.set_result(params)

    def close(self) -> None:
        if self.request and self._answer and not self._answer.done():
            self._answer.set_result(CameraAnswer(self.request.id, error="The user interrupted."))

    def _show(self, request: CameraRequest | None) -> None:
        self.request = request
        self.context.journal.flash(CameraChanged(request))
