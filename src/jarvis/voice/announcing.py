"""Names the destination of a dictation in a system notification, for when the tray's voice strip is not there."""

import asyncio
import contextlib
from collections.abc import AsyncIterator

from jarvis.alerts.model import Alert, Channel
from jarvis.alerts.native import native_notifications
from jarvis.core.errors import JarvisError
from jarvis.core.feature import Context
from jarvis.core.languages import Phrases, choose_language
from jarvis.core.locks import is_held
from jarvis.voice.events import DictationAimed


@contextlib.asynccontextmanager
async def announce(context: Context, destination: DictationAimed) -> AsyncIterator[None]:
    """Show the destination for the length of the block, which does not end before the notification has been sent."""
    settings = context.settings.current()
    if settings.desktop.hud and is_held(context.home.desktop_lock):
        yield
        return
    phrase = Phrases("desktop", choose_language(settings.language))
    title = f"{phrase('listening')}: {destination.in_words(phrase)}"
    alert = Alert(id="dictation", place="desk", kind="result", title=title, discreet=True)
    async with contextlib.AsyncExitStack() as resources:
        channel = native_notifications(context, lambda alert, button: None, resources)
        showing = asyncio.create_task(_show(channel, alert))  # the microphone must not wait for it
        try:
            yield
        finally:
            handle = await showing
            if handle:
                with contextlib.suppress(JarvisError):
                    await channel.withdraw(handle)


async def _show(channel: Channel, alert: Alert) -> str | None:
    try:
        return await channel.show(alert)
    except JarvisError:  # this desktop has no notifications
        return None
