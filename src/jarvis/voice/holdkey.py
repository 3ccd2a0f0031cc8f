"""The key that is held to dictate. It is taken from other programs only while dictation can work."""

import asyncio
import contextlib
import json
import sys
from collections.abc import Callable

from jarvis.core.display import find_display, has_global_keys, is_managed
from jarvis.core.errors import JarvisError
from jarvis.core.settings.desktop import Hotkey, parse_hotkey
from jarvis.voice.extra import require_extra
from jarvis.voice.stage import Stage

_LONGEST_PAUSE = 60


async def follow_key(stage: Stage, on_key: Callable[[bool], None]) -> None:
    """`on_key` gets whether the key is down."""
    bound: Hotkey | None = None
    pause = 1.0
    with stage.alarm() as changed:
        async with asyncio.TaskGroup() as tasks:
            listener: asyncio.Task[None] | None = None
            while True:
                changed.clear()
                key = _key(stage)
                awaits_desktop = key is not None and not await asyncio.to_thread(find_display) and is_managed()
                if (wanted := key if has_global_keys() else None) != bound or (listener and listener.done()):
                    if listener:
                        listener.cancel()
                        await asyncio.wait([listener])
                    stage.note("dictation", None)
                    bound, listener = wanted, tasks.create_task(_listen(wanted, stage, on_key)) if wanted else None
                with contextlib.suppress(TimeoutError):
                    await asyncio.wait_for(changed.wait(), pause if awaits_desktop else None)
                pause = min(pause * 1.5, _LONGEST_PAUSE) if awaits_desktop else 1.0


def _key(stage: Stage) -> Hotkey | None:
    try:
        stage.shelf.recogniser()
        require_extra()
    except JarvisError:
        return None
    return parse_hotkey(stage.shelf.settings.voice.dictation.key)


async def _listen(key: Hotkey, stage: Stage, on_key: Callable[[bool], None]) -> None:
    command, pipe = (
        (sys.executable, "-P", "-m", "jarvis.desktop.keys", json.dumps({"talk": key})),
        asyncio.subprocess.PIPE,
    )
    listener = await asyncio.create_subprocess_exec(*command, stdin=pipe, stdout=pipe, stderr=asyncio.subprocess.STDOUT)
    assert listener.stdout
    said = ""
    try:
        async for line in listener.stdout:
            said = line.decode(errors="replace").strip()
            if said in ("press talk", "release talk"):
                on_key(said == "press talk")
            elif said == "bound talk":
                stage.key_bound = True
            elif said == "taken talk":
                stage.note("dictation", "Another program has the hold key. Set voice.dictation.key to a free one.")
        stage.note("dictation", f"The hold key stopped working, but `jarvis dictate` does. {said}")
    finally:
        stage.key_bound = False
        on_key(False)
        with contextlib.suppress(ProcessLookupError):
            listener.kill()
        await listener.wait()
