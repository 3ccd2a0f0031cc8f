"""Freeing the disk that ended tickets and unused projects hold. A branch that is not merged is never deleted."""

import asyncio
import contextlib
import os
import time

from jarvis.core.errors import JarvisError
from jarvis.core.feature import Context, Feature, pause_for
from jarvis.core.home import Home
from jarvis.fleet.tickets.board import Board
from jarvis.fleet.tickets.branches import delete_branch
from jarvis.fleet.tickets.model import Ticket
from jarvis.fleet.tickets.states import ENDED
from jarvis.workspace import changes
from jarvis.workspace.folders import remove_tree, store_path
from jarvis.workspace.git import commit_of, common_folder, succeeds
from jarvis.workspace.worktrees import remove_dependencies, remove_worktree

IDLE_SECONDS = 7 * 86400

_LOOK_SECONDS = 6 * 3600


class Sweeper(Feature):
    """Sweeps every few hours. It holds the merge queue's lock, so that no ticket is retried as its worktree goes."""

    def __init__(self, context: Context, board: Board, lock: asyncio.Lock) -> None:
        super().__init__(context)
        self._board = board
        self._lock = lock
        self._cancelled = asyncio.Event()
        board.changed.connect(self._on_ticket_changed)

    async def run(self) -> None:
        while True:
            self._cancelled.clear()
            for name in [name for name, ticket in self._board.tickets.items() if _is_at_rest(ticket)]:
                async with self._lock:
                    ticket = self._board.tickets.get(name)
                    if ticket and _is_at_rest(ticket):
                        await asyncio.to_thread(sweep_ticket, self.context.home, ticket, time.time())
            in_use = {ticket.repository for ticket in self._board.open()}
            await asyncio.to_thread(sweep_stores, self.context.home, in_use, time.time())
            await pause_for(self._cancelled, _LOOK_SECONDS)

    def _on_ticket_changed(self, before: Ticket | None, ticket: Ticket) -> None:
        if ticket.state == "cancelled" and not ticket.job:
            self._cancelled.set()


def sweep_ticket(home: Home, ticket: Ticket, now: float) -> None:
    """Delete an ended ticket's dependencies unless it is parked, and after a week its worktree. It blocks."""
    with contextlib.suppress(JarvisError, OSError):  # its repository may be gone
        is_old = now - ticket.since > IDLE_SECONDS
        is_on_its_branch = commit_of(ticket.worktree, "HEAD") == commit_of(ticket.repository, ticket.branch)
        may_go = ticket.state == "merged" or all(name.endswith("/") for name in ticket.left_out)
        if is_old and is_on_its_branch and may_go and remove_worktree(home, ticket.repository, ticket.worktree):
            if ticket.state == "merged":
                delete_branch(ticket)
            return
        if is_old or (ticket.state != "parked" and changes.record_of(ticket.worktree).installed is not None):
            remove_dependencies(ticket.worktree, ticket.recipe.build_caches)


def sweep_stores(home: Home, in_use: set[str], now: float) -> None:
    """Delete the caches, snapshots and benches of each project that has had no ticket for a week. It blocks."""
    kept = {store_path(home, repository).name for repository in in_use}
    for store in home.root.glob("workspaces/*"):
        if store.name not in kept and now - store.stat().st_mtime > IDLE_SECONDS:
            remove_tree(store)
    # The first release checked in worktrees of the user's repository, one for each target.
    for folder in (*home.root.glob("worktrees/checks-*"), *home.root.glob("worktrees/preflight-*")):
        with contextlib.suppress(JarvisError):
            succeeds(common_folder(str(folder)), "worktree", "remove", "--force", "--force", str(folder))
        remove_tree(folder)


def _is_at_rest(ticket: Ticket) -> bool:
    return ticket.state in ENDED and not ticket.job and os.path.isdir(ticket.worktree)
