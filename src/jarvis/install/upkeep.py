"""Keeps the hooks in step with the installed versions of the agents and of Jarvis."""

import asyncio
import os
import sys

from jarvis.core import commands
from jarvis.core.errors import JarvisError
from jarvis.core.feature import Feature
from jarvis.install.record import Record, read_record

_LOOK_SECONDS = 60
_FOLLOW_SECONDS = 180


class Upkeep(Feature):
    async def run(self) -> None:
        journal = self.context.journal
        tried: list[str] = []
        while True:
            try:
                stamps = await asyncio.to_thread(self._new_stamps)  # it searches PATH, which may hold a dead mount
                if stamps and stamps != tried:  # a failure is told once; `jarvis doctor` keeps showing its effect
                    tried = stamps
                    await asyncio.to_thread(self._follow)
            except (JarvisError, OSError) as error:
                journal.report(f"Could not update the hooks after an upgrade; run `jarvis setup`. {error}")
                journal.commit()
            await asyncio.sleep(_LOOK_SECONDS)

    def _new_stamps(self) -> list[str]:
        """Return the stamp of each agent whose program, or Jarvis itself, was installed anew since its setup."""
        home = self.context.home
        record = read_record(home) or Record()
        stamps = []
        for target in record.targets:
            stamp = target.current_stamp(home)
            if stamp != target.stamp:
                stamps.append(stamp)
        return stamps

    def _follow(self) -> None:
        """Repeat setup in a process of its own, so that the daemon never loads the installers."""
        environment = {**os.environ, "JARVIS_HOME": str(self.context.home.root)}
        commands.run(sys.executable, "-P", "-m", "jarvis.install.follow", timeout=_FOLLOW_SECONDS, env=environment)
