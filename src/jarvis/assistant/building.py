"""The build that the assistant started: it is shown as it works, then announced and opened."""

import asyncio

from jarvis.assistant.events import AssistantBuild, AssistantBuilding
from jarvis.assistant.turn import Call, Turn
from jarvis.core.commands import browse
from jarvis.core.errors import InvalidError, JarvisError
from jarvis.core.feature import Context
from jarvis.runs.builds.feature import Build


class Building:
    def __init__(self, context: Context, call: Call) -> None:
        self._context = context
        self._call = call
        self.shown: AssistantBuild | None = None
        self._turn: Turn | None = None

    async def start(self, turn: Turn, primitive: str, answers: dict[str, str]) -> Build:
        if self._turn:
            raise InvalidError("A build is under way. Another can start when it is over.")
        self._turn = turn
        try:
            build: Build = await self._call(
                "builds.start", primitive=primitive, answers=answers, project=turn.exchange.project
            )
        except BaseException:
            self._turn = None
            raise
        self._show(AssistantBuild(build))
        await self.follow(build)
        return build

    async def follow(self, build: Build) -> None:
        """Show a change in the assistant's build, and announce and open the build once it is over."""
        turn = self._turn
        if not turn or not self.shown or self.shown.build.id != build.id:
            return
        if not build.ended_at:
            self._show(AssistantBuild(build))
            return
        self._turn = None
        url = None
        try:
            if build.tree.status == "done":
                url = await self._call("builds.open", id=build.id)
                turn.tell("built")
                if not turn.on_page:
                    await asyncio.to_thread(browse, url)
            elif not build.cancelled:
                turn.tell("build failed", build.tree.note[:300])
        except JarvisError as error:
            turn.fail(error)
        self._show(AssistantBuild(build, url))

    def _show(self, building: AssistantBuild) -> None:
        self.shown = building
        self._context.journal.flash(AssistantBuilding(building))
