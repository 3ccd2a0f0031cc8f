"""One link for each account, as each `CODEX_HOME` has a shared daemon of its own."""

import asyncio
from collections.abc import Callable
from pathlib import Path

from jarvis.core.errors import JarvisError
from jarvis.core.reading import real_path
from jarvis.harness.codex import config_dirs
from jarvis.harness.codex.link import Link

_LOOK_SECONDS = 3


class Links:
    def __init__(self, make: Callable[[Path], Link]) -> None:
        self._make = make
        self._links: dict[Path, Link] = {}

    def hosts(self, session_id: str) -> bool:
        return any(link.hosts(session_id) for link in self._links.values())

    def of(self, session_id: str) -> Link:
        for link in self._links.values():
            if link.hosts(session_id):
                return link
        raise JarvisError("Jarvis has lost its connection to Codex's daemon. Nothing was sent.")

    async def run(self) -> None:
        self._links.clear()  # after a fault it is run again, and the links' tasks have ended
        async with asyncio.TaskGroup() as tasks:
            while True:
                for folder in {Path(real_path(folder)) for folder in config_dirs()} - self._links.keys():
                    self._links[folder] = self._make(folder)
                    tasks.create_task(self._links[folder].run())
                await asyncio.sleep(_LOOK_SECONDS)
