"""The actions that make this machine one of a fleet's workers, and show the others."""

from typing import Annotated

from msgspec import Meta, Struct

from jarvis.core.actions import Params, action
from jarvis.core.errors import InvalidError
from jarvis.core.feature import Context, Feature
from jarvis.core.preferences import announce_setting, change_setting
from jarvis.fleet.jobs.client import Engine
from jarvis.fleet.machines.hosts import Outposts
from jarvis.fleet.tickets.board import Board


class Serve(Params, frozen=True):
    value: Annotated[str | None, Meta(description="The PostgreSQL URL. By default, `fleet.database_url`.")] = None
    on: bool = True


class Machines(Struct, frozen=True):
    """`others` is null until the shared database has answered. `runs` are this fleet's that are under way there."""

    serving: bool
    others: tuple[str, ...] | None
    runs: int
    cost_usd: float


class Sharing(Feature):
    def __init__(self, context: Context, board: Board, engine: Engine, outposts: Outposts) -> None:
        super().__init__(context)
        self._board = board
        self._engine = engine
        self._outposts = outposts

    @action("fleet.machines", "read")
    async def machines(self, params: Params) -> Machines:
        """Whether this machine serves a shared queue, and which others do. Those are known only while it has work."""
        serves, runs = self.context.settings.current().fleet.serves, self._outposts.runs()
        return Machines(serves, self._engine.hosts, len(runs), sum(run.cost_usd or 0 for run in runs))

    @action("fleet.serve", "private")
    async def serve(self, params: Serve) -> Machines:
        """Take tickets from a shared queue, from now on. Or stop taking them."""
        file = self.context.settings
        if params.on and not params.value and not file.current().fleet.database_url:
            raise InvalidError("Give the URL of the PostgreSQL database that the fleet shares.")
        if params.on and self._board.stopped:
            raise InvalidError("The fleet is stopped on this machine. Run `jarvis fleet start` first.")
        if params.value:
            change_setting(file.path, "fleet.database_url", params.value)
        announce_setting(self.context, "fleet.serves", params.on)
        return await self.machines(params)
