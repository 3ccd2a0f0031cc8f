"""Counts a run's usage from the agent's own transcripts, with the reader that `jarvis usage` uses, so the two agree."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Iterable

from jarvis.harness.runner import Ending, Job, Reporter, Tokens
from jarvis.harness.transcripts import open_transcript
from jarvis.harness.usage import Reading, usage_reader_of

_POLL_SECONDS = 0.5
_SETTLED_POLLS = 4
_KINDS_OF_TOKEN = 5


class Meter:
    def __init__(self, harness: str, transcripts: Callable[[], Iterable[str]], job: Job, reporter: Reporter) -> None:
        self._harness = harness
        self._transcripts = transcripts
        self._job = job
        self._reporter = reporter
        self._counted: dict[int, list[int]] = {}
        self._polls_left = 0

    def stir(self) -> None:
        """Note that the agent has done something, so that its transcript is read again over the next moments."""
        self._polls_left = _SETTLED_POLLS

    async def during(self, work: Awaitable[Ending]) -> Ending:
        """Count until the work ends, and return its ending, or until the job has had all its turns."""
        task = asyncio.ensure_future(work)
        try:
            while not task.done():
                await asyncio.wait([task], timeout=_POLL_SECONDS)
                if self._polls_left and not task.done():
                    self._polls_left -= 1
                    await self.count()
                    if self._job.max_turns and len(self._counted) > self._job.max_turns:
                        return Ending("budget", f"It has had its {self._job.max_turns} turns.")
            return task.result()
        finally:
            task.cancel()

    async def count(self) -> None:
        """Report what has not been reported yet. The harness's own total stands in if a model has no price."""
        readings = await asyncio.to_thread(self._read)
        dollars = 0.0
        if not all(self._reporter.has_price(source[3]) for reading in readings for source in reading.sources):
            dollars = sum(cost for reading in readings for cost in reading.reported_cost.values())
        for reading in readings:
            models = {number: source[3] for source, number in reading.sources.items()}
            for key, _, _, source, *amounts in reading.requests:
                is_new = key not in self._counted
                now = amounts[:_KINDS_OF_TOKEN]
                before = self._counted.get(key, [0] * _KINDS_OF_TOKEN)
                self._counted[key] = [max(pair) for pair in zip(now, before, strict=True)]
                added = [total - earlier for total, earlier in zip(self._counted[key], before, strict=True)]
                if any(added) and not dollars:
                    self._reporter.used(Tokens(models[source], *added), is_response=is_new)
        if dollars:
            self._reporter.cost(dollars)

    def _read(self) -> list[Reading]:
        readings = []
        for path in self._transcripts():
            reading = Reading(self._harness, path, None)
            with contextlib.suppress(OSError), open_transcript(path, self._harness) as lines:  # it may not exist yet
                usage_reader_of(self._harness).read(lines, reading)
                readings.append(reading)
        return readings
