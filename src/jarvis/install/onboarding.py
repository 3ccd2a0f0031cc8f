"""Setup and doctor for the panel, and how far a new user has come. The installers load only in a child."""

from typing import Annotated, Literal, get_args

from msgspec import Meta, Struct

from jarvis.core.actions import Params, action
from jarvis.core.child import Child
from jarvis.core.events import Event
from jarvis.core.feature import Context, Feature
from jarvis.core.gate import Audit
from jarvis.core.records import Records
from jarvis.install.record import read_record
from jarvis.install.shapes import Finding, SetupPreview, SetupStatus

Milestone = Literal["set_up", "session", "answer", "alert"]

_EARNED_BY: dict[str, Milestone] = {
    "inbox.approve": "answer",
    "inbox.deny": "answer",
    "inbox.answer": "answer",
}
_AUDITS_READ = 500


class Progress(Struct, frozen=True):
    """How far a new user has come. `closed` means that they have put the guide away."""

    reached: dict[Milestone, bool]
    closed: bool


class SetUp(Params, frozen=True):
    options: Annotated[
        dict[str, bool], Meta(description="Options of `jarvis setup`, such as `statusline`. Others stay as they are.")
    ] = {}


class Onboarding(Feature):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._child = Child(context, "jarvis.install")
        self._noted = Records(context.journal, "onboarding", bool)
        context.journal.listen(self._hear)  # now, as the spool is read before any feature runs

    @action("setup.progress", "read")
    async def progress(self, params: Params) -> Progress:
        """Whether an agent has been set up, a session seen, a request answered and an alert tested."""
        if not self._noted.keys() >= set(_EARNED_BY.values()):
            for audit in self.context.journal.audits(Audit, _AUDITS_READ):
                if audit.outcome == "ok" and audit.action in _EARNED_BY:
                    self._note(_EARNED_BY[audit.action])
        record = read_record(self.context.home)
        reached = {name: name in self._noted for name in get_args(Milestone)}
        return Progress(reached | {"set_up": bool(record and record.targets)}, "closed" in self._noted)

    @action("setup.close", "private")
    async def close(self, params: Params) -> Progress:
        """Put the panel's guide away."""
        self._note("closed")
        return await self.progress(params)

    @action("setup.status", "private")
    async def status(self, params: Params) -> SetupStatus:
        """The agents that were found, what is set up, and the checks of `jarvis doctor`."""
        return await self._child.ask(("status", params), SetupStatus, once=True)

    @action("setup.preview", "private")
    async def preview(self, params: SetUp) -> SetupPreview:
        """What `setup.apply` would change. It changes nothing."""
        return await self._child.ask(("preview", params), SetupPreview, once=True)

    @action("setup.apply", "private")
    async def apply(self, params: SetUp) -> list[Finding]:
        """Connect the agents to Jarvis, as `jarvis setup --yes` does. Returns what needs attention."""
        return await self._child.ask(("apply", params), list[Finding], once=True)

    @action("setup.service", "private")
    async def service(self, params: Params) -> SetupStatus:
        """Install the login service. This daemon carries on, and the service takes over at the next login."""
        return await self._child.ask(("service", params), SetupStatus, once=True)

    def _hear(self, event: Event) -> None:
        if event.__struct_config__.tag == "session.changed":  # its class is in a layer above this one
            self._note("session")
        elif event.__struct_config__.tag == "alert.tested":
            self._note("alert")

    def _note(self, name: str) -> None:
        if name not in self._noted:
            self._noted.put(name, True)
            self.context.journal.commit()
