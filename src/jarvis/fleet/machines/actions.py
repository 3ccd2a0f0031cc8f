"""The actions that make this machine one of a fleet's workers, and show the others."""

from typing import Annotated

from msgspec import Meta, Struct

from jarvis.core.actions import Params, action
from jarvis.core.errors import InvalidError
from jarvis.core.feature import Context, Feature
from jarvis.core.preferences import announce_setting, change_setting
from jarvis.fleet.machines.hosts import WorkerHosts
from jarvis.fleet.tickets.board import Board


class Serve(Params, frozen=True):
    value: Annotated[str | None, Meta(description="The PostgreSQL URL. By default, `fleet.database_url`.")] = None
    on: bool = True


class Machines(Struct, frozen=True):
    """The other machines of this fleet, and its runs on them. `others` is null until the database has answered."""

    serving: bool
    others: tuple[str, ...] | None
    runs: int
    cost_usd: float


class MachineActions(Feature):
    def __init__(self, context: Context, board: Board, hosts: WorkerHosts) -> None:
        super().__init__(context)
        self._board = board
        self._hosts = hosts

    @action("fleet.machines", "read")
    async def machines(self, params: Params) -> Machines:
        """Whether this machine serves a shared queue, and which others do. Those are known only while it has work."""
        serves = self.context.settings.current().fleet.serves
        runs = self._hosts.runs()
        others = None
        if self._hosts.live is not None:
            others = tuple(status.name for status in self._hosts.live.values())
        return Machines(serves, others, len(runs), sum(run.cost_usd or 0 for run in runs))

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
