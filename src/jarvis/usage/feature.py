"""Usage in the daemon. All the work happens in a short-lived child, so the daemon stays small and never waits."""

import asyncio
import contextlib
import os
import sys

import msgspec

from jarvis.core.actions import Params, action
from jarvis.core.errors import InvalidError, JarvisError
from jarvis.core.feature import Context, Feature
from jarvis.usage.report import Grouping, Report

_FIRST_REFRESH_SECONDS = 5
_REFRESH_SECONDS = 4 * 3600


class ReportParams(Params, frozen=True):
    by: Grouping = "day"
    since: str | float | None = None
    until: str | float | None = None
    tz: str | None = None
    harness: str | None = None
    project: str | None = None
    branch: str | None = None
    model: str | None = None
    session: str | None = None


class Usage(Feature):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._one_at_a_time = asyncio.Lock()

    async def run(self) -> None:
        """Keep the ledger ahead of the harnesses, which delete old transcripts."""
        await asyncio.sleep(_FIRST_REFRESH_SECONDS)
        while True:
            try:
                await self._in_child(b"")
            except JarvisError as error:
                self.context.journal.report(f"The usage ledger was not brought up to date. {error}")
                self.context.journal.commit()
            await asyncio.sleep(_REFRESH_SECONDS)

    @action("usage.report", "read")
    async def report(self, params: ReportParams) -> Report:
        """Tokens and cost, grouped by day, week, month, block, session, project, branch, model or harness."""
        return msgspec.json.decode(await self._in_child(msgspec.json.encode(params)), type=Report)

    async def _in_child(self, query: bytes) -> bytes:
        """A thread running `commands.run` could not be cancelled, and would hold up the daemon's exit."""
        pipe = asyncio.subprocess.PIPE
        command = (sys.executable, "-P", "-m", "jarvis.usage", self.context.home.root)
        async with self._one_at_a_time:
            child = await asyncio.create_subprocess_exec(*command, stdin=pipe, stdout=pipe, stderr=pipe)
            try:
                output, complaint = await child.communicate(query)
            finally:
                with contextlib.suppress(ProcessLookupError):
                    child.kill()
                await child.wait()
        if child.returncode:
            reason = complaint.decode(errors="replace").strip()[-500:] or f"It ended with status {child.returncode}."
            raise (InvalidError if child.returncode == os.EX_DATAERR else JarvisError)(reason)
        return output
