"""What can be done with past dictations. All of it is for the user alone."""

import re
from collections import Counter
from datetime import date, datetime
from itertools import groupby, islice
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from jarvis.core.actions import Params, action
from jarvis.core.errors import InvalidError, JarvisError
from jarvis.core.feature import Context, Feature
from jarvis.voice.coordinator import Coordinator
from jarvis.voice.dictation_store import Dictated, DictationStore
from jarvis.voice.events import DictationsChanged
from jarvis.voice.messages import JobRequest
from jarvis.voice.transcript import tidied

DictationId = Annotated[int, Meta(ge=1, lt=1 << 53)]


class FindDictations(Params, frozen=True):
    search: Annotated[str, Meta(description="Words that must all be in it.")] = ""
    day: date | None = None
    before: Annotated[int | None, Meta(description="An id, for the next page.")] = None
    limit: Annotated[int, Meta(ge=1, le=1000)] = 50


class OneDictation(Params, frozen=True):
    id: DictationId


class Retranscribe(OneDictation, frozen=True):
    model: str | None = None


class DeleteDictations(Params, frozen=True):
    ids: tuple[DictationId, ...] = ()
    all: bool = False


class ExportDictations(Params, frozen=True):
    format: Literal["markdown", "json"] = "markdown"


class DictationStatistics(Struct, frozen=True):
    count: int
    words: int
    minutes: float
    words_a_minute: float
    words_by_day: dict[str, int]


class DictationHistory(Feature):
    def __init__(self, context: Context, coordinator: Coordinator, dictation_store: DictationStore) -> None:
        super().__init__(context)
        self._coordinator = coordinator
        self._store = dictation_store

    @action("dictation.history", "private")
    async def history(self, params: FindDictations) -> list[Dictated]:
        """List past dictations, newest first."""
        words = params.search.casefold().split()
        found = (
            entry
            for entry in self._store.entries()
            if (not params.day or entry.day == params.day.isoformat())
            and (params.before is None or entry.id < params.before)
            and all(word in f"{entry.text} {entry.original}".casefold() for word in words)
        )
        return list(islice(found, params.limit))

    @action("dictation.statistics", "private")
    async def statistics(self, params: Params) -> DictationStatistics:
        """Show how much has been dictated, in all and by day."""
        entries = list(self._store.entries())
        by_day = Counter[str]()
        for entry in entries:
            by_day[entry.day] += len(entry.text.split())
        words = by_day.total()
        minutes = sum(entry.seconds for entry in entries) / 60
        pace = words / minutes if minutes else 0
        return DictationStatistics(len(entries), words, minutes, pace, dict(by_day))

    @action("dictation.tidy", "private")
    async def tidy(self, params: OneDictation) -> Dictated:
        """Take fillers and stutters out of a transcript. `original` keeps the first wording."""
        entry = self._store.get(params.id)
        return self._reword(entry, tidied(entry.text) or entry.text, entry.model)

    @action("dictation.retranscribe", "private")
    async def retranscribe(self, params: Retranscribe) -> Dictated:
        """Transcribe a recent dictation again, with any recogniser. Nothing is sent."""
        entry = self._store.get(params.id)
        if not entry.has_audio:
            raise JarvisError("Its sound is no longer kept. The setting voice.dictation.keep_audio says how many are.")
        path = str(self._store.recording(entry.id))
        model = self._coordinator.models.recogniser(params.model).name
        report = await self._coordinator.hear(
            JobRequest(do="transcribe", path=path, model=model, names=self._coordinator.names())
        )
        if not report.heard.text:
            raise JarvisError(f"{model} heard no words in it, so it was left as it is.")
        return self._reword(entry, report.heard.text, model)

    @action("dictation.export", "private")
    async def export(self, params: ExportDictations) -> str:
        """Export every dictation, oldest first."""
        entries = list(self._store.entries())[::-1]
        if params.format == "json":
            return msgspec.json.encode(entries).decode()
        parts = ["# Dictations"]
        for day, group in groupby(entries, lambda entry: entry.day):
            parts.append(f"## {day}")
            for entry in group:
                parts.append(f"**{datetime.fromtimestamp(entry.at):%H:%M}** {_escaped(entry.text)}")
        return "\n\n".join(parts)

    @action("dictation.delete", "private")
    async def delete(self, params: DeleteDictations) -> int:
        """Delete dictations and their sound, and return how many."""
        if bool(params.ids) == params.all:
            raise InvalidError("Give either `ids` or `all`.")
        if params.all:
            ids = {entry.id for entry in self._store.entries()}
        else:
            ids = {self._store.get(number).id for number in params.ids}
        self._store.delete(ids)
        self._coordinator.flash(DictationsChanged())
        return len(ids)

    def _reword(self, entry: Dictated, text: str, model: str) -> Dictated:
        entry = self._store.reword(entry.id, text, model)
        self._coordinator.flash(DictationsChanged())
        return entry


def _escaped(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<&]", r"\\\g<0>", text)
