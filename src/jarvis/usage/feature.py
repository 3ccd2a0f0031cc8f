"""Usage in the daemon. All the work happens in a short-lived child, so the daemon stays small and never waits."""

from jarvis.core.actions import Params, action
from jarvis.core.child import Child
from jarvis.core.feature import Context, Feature
from jarvis.usage.report import Grouping, Report, Stack

_FIRST_REFRESH_SECONDS = 5


class ReportParams(Params, frozen=True):
    """The fields of `Query`, which cannot be a Struct because the CLI would then wait for msgspec to load."""

    by: Grouping = "day"
    since: str | float | None = None
    until: str | float | None = None
    tz: str | None = None
    harness: str | None = None
    project: str | None = None
    branch: str | None = None
    model: str | None = None
    session: str | None = None
    stack: Stack | None = None


class Usage(Feature):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._child = Child(context, "jarvis.usage")

    async def run(self) -> None:
        await self._child.keep_fresh("usage ledger", _FIRST_REFRESH_SECONDS)

    @action("usage.report", "read")
    async def report(self, params: ReportParams) -> Report:
        """Tokens and cost, grouped by day, week, month, block, session, project, branch, model or harness."""
        return await self._child.ask(params, Report)
