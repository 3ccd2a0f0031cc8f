"""The key that is held to dictate. It is taken from other programs only while dictation can work."""

import asyncio
import json
from collections.abc import Callable

from jarvis.core.display import find_display, has_global_keys, is_managed
from jarvis.core.errors import JarvisError
from jarvis.core.feature import pause_for
from jarvis.core.jsonlines import ChildError, JsonLinesProcess, python_module
from jarvis.core.settings.desktop import Hotkey, parse_hotkey
from jarvis.voice.coordinator import Coordinator
from jarvis.voice.extra import require_extra

_LONGEST_PAUSE = 60


async def follow_key(coordinator: Coordinator, on_key: Callable[[bool], None]) -> None:
    """Keep the hold key bound as the settings and the desktop change. `on_key` gets whether the key is down."""
    bound: Hotkey | None = None
    pause = 1.0
    with coordinator.changes() as changed:
        async with asyncio.TaskGroup() as tasks:
            listener: asyncio.Task[None] | None = None
            while True:
                changed.clear()
                key = _key(coordinator)
                awaits_desktop = key is not None and not await asyncio.to_thread(find_display) and is_managed()
                wanted = key if has_global_keys() else None
                if wanted != bound or (listener and listener.done()):
                    if listener:
                        listener.cancel()
                        await asyncio.wait([listener])
                    coordinator.note("dictation", None)
                    bound = wanted
                    listener = None
                    if wanted:
                        listener = tasks.create_task(_listen(wanted, coordinator, on_key))
                if awaits_desktop:
                    await pause_for(changed, pause)
                    pause = min(pause * 1.5, _LONGEST_PAUSE)
                else:
                    await changed.wait()
                    pause = 1.0


def _key(coordinator: Coordinator) -> Hotkey | None:
    try:
        coordinator.models.recogniser()
        require_extra()
    except JarvisError:
        return None
    return parse_hotkey(coordinator.models.settings.voice.dictation.key)


async def _listen(key: Hotkey, coordinator: Coordinator, on_key: Callable[[bool], None]) -> None:
    command = python_module("jarvis.desktop.keys", json.dumps({"talk": key}))
    listener = await JsonLinesProcess.start("Its listener", command)
    try:
        while True:
            event, _ = await listener.receive(tuple[str, str])
            if event in ("press", "release"):
                on_key(event == "press")
            elif event == "bound":
                coordinator.key_bound = True
            elif event == "taken":
                coordinator.note(
                    "dictation", "Another program has the hold key. Set voice.dictation.key to a free one."
                )
    except ChildError as error:
        coordinator.note("dictation", f"The hold key stopped working, but `jarvis dictate` does. {error}")
    finally:
        coordinator.key_bound = False
        on_key(False)
        await listener.stop()
