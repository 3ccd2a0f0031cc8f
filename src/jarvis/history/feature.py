"""History in the daemon. All but the note of which sessions are open happens in a short-lived child."""

from typing import Annotated

from msgspec import Meta

from jarvis.core.actions import Params, action
from jarvis.core.child import Child
from jarvis.core.errors import InvalidError
from jarvis.core.feature import Context, Feature
from jarvis.core.signals import Signal
from jarvis.harness import offering
from jarvis.harness.launch import Launch
from jarvis.history.erasures import ErasureFilter, write_erasures
from jarvis.history.reading import PastPage
from jarvis.history.reboots import Presence
from jarvis.history.shapes import Exported, Hit, IndexStatus, PastSession, Role
from jarvis.history.traces import Erased, RunEraser, erase_traces
from jarvis.sessions.steering import Here
from jarvis.sessions.tracker import Tracker
from jarvis.sessions.views import Position

PastName = Annotated[
    str, Meta(min_length=1, description="An id, a unique prefix, or a project for its latest session.")
]
ProjectName = Annotated[str, Meta(min_length=1, description="A project's name, or the full path of a folder.")]
Limit = Annotated[int, Meta(ge=1, le=1000)]

_FIRST_REFRESH_SECONDS = 20


class _Scoped(Params, frozen=True, kw_only=True):
    harness: str | None = None
    project: ProjectName | None = None

    def __post_init__(self) -> None:
        names = offering("transcripts")
        if self.harness is not None and self.harness not in names:
            raise InvalidError(f"There is no harness called {self.harness!r}. There are: {', '.join(names)}.")


class SearchHistory(_Scoped, frozen=True):
    """The fields of `Search`, which cannot be a Struct because the CLI would then wait for msgspec to load."""

    text: Annotated[str, Meta(description="Words that must all be in one message. Double quotes make a phrase.")]
    session: PastName | None = None
    role: Role | None = None
    since: str | float | None = None
    until: str | float | None = None
    every: Annotated[bool, Meta(description="Every matching message, not only the newest of each session.")] = False
    limit: Limit = 20


class ListHistory(_Scoped, frozen=True):
    before_reboot: Annotated[bool, Meta(description="Only those that were open when the machine last went down.")] = (
        False
    )
    sessions: Annotated[tuple[str, ...], Meta(max_length=1000, description="Only those with these ids.")] = ()
    limit: Limit = 20


class ReadPast(Params, frozen=True):
    session: PastName
    subagent: str | None = None
    before: Position | None = None
    after: Position | None = None
    around: Position | None = None
    limit: Limit = 200


class ExportPast(Params, frozen=True):
    session: PastName
    tools: Annotated[bool, Meta(description="Include tool calls, their output and subagents.")] = True


class ResumePast(Params, frozen=True):
    session: PastName
    here: Here = False


class OneProject(Params, frozen=True):
    project: ProjectName


class EraseHistory(Params, frozen=True):
    session: Annotated[str, Meta(min_length=1, description="An id, or a unique prefix.")] | None = None
    project: ProjectName | None = None
    everything: bool = False


class History(Feature):
    def __init__(self, context: Context, tracker: Tracker, erasures: ErasureFilter, erase_runs: RunEraser) -> None:
        super().__init__(context)
        self._tracker = tracker
        self._erase_runs = erase_runs
        self._erasures = erasures
        self.erased = Signal[[Erased]]()
        """Sent after an erasure, for the features that keep copies of a session's words."""
        self._child = Child(context, "jarvis.history")
        self._presence = Presence(context.journal)
        context.journal.listen(self._presence.hear)  # now, as the spool is read before any feature runs

    async def run(self) -> None:
        self._presence.mark(stopped=False)
        try:
            await self._child.keep_fresh("search index", _FIRST_REFRESH_SECONDS)
        finally:
            self._presence.mark(stopped=True)

    @action("history.search", "read")
    async def search(self, params: SearchHistory) -> list[Hit]:
        """Search past conversations. The newest match of each session, newest first."""
        return await self._child.ask(("search", params), list[Hit])

    @action("history.list", "read")
    async def sessions(self, params: ListHistory) -> list[PastSession]:
        """Past sessions, the most recently active first."""
        return await self._child.ask(("list", params), list[PastSession])

    @action("history.projects", "read")
    async def projects(self, params: Params) -> list[str]:
        """The name of every project that has a past conversation."""
        return await self._child.ask(("projects", params), list[str])

    @action("history.conversation", "read")
    async def conversation(self, params: ReadPast) -> PastPage:
        """A page of a past conversation: the newest, or the one before, after or around a position."""
        return await self._child.ask(("conversation", params), PastPage)

    @action("history.export", "read")
    async def export(self, params: ExportPast) -> Exported:
        """A past conversation as Markdown."""
        return await self._child.ask(("export", params), Exported)

    @action("history.resume", "control")
    async def resume(self, params: ResumePast) -> Launch:
        """Resume any past session, in the folder where its harness will find it."""
        return await self._child.ask(("resume", params), Launch, once=True)

    @action("history.status", "read")
    async def status(self, params: Params) -> IndexStatus:
        """What the search index holds, and what it leaves out."""
        return await self._child.ask(("status", params), IndexStatus)

    @action("history.exclude", "control")
    async def exclude(self, params: OneProject) -> IndexStatus:
        """Take a project out of the search index, and keep it out."""
        return await self._child.ask(("exclude", params), IndexStatus)

    @action("history.include", "control")
    async def include(self, params: OneProject) -> IndexStatus:
        """Index an excluded project again."""
        return await self._child.ask(("include", params), IndexStatus)

    @action("history.erase", "control")
    async def erase(self, params: EraseHistory) -> IndexStatus:
        """Erase a session with its forks, a project or all from search, runs and the daemon. Transcripts stay."""
        sessions = await self._child.ask(("erase", params), dict[str, float])
        erased = Erased(sessions, params.project, params.everything)
        tracker = self._tracker
        try:
            erase_traces(
                self.context.home,
                self.context.journal,
                erased,
                states=tracker.states.values(),
                editing=tracker.editing,
                sources=tracker.sources,
                erase_runs=self._erase_runs,
            )
        finally:
            self._erasures.reload()
        self.erased.send(erased)
        return await self.status(Params())

    @action("history.restore", "control")
    async def restore(self, params: Params) -> IndexStatus:
        """Index again what was erased, as far as its transcripts still exist."""
        status = await self._child.ask(("restore", params), IndexStatus)
        write_erasures(self.context.home, {})
        self._erasures.reload()
        return status
