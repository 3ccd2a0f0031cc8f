"""A ticket's workspaces, within the bounds that the user's settings give every run. Making one blocks."""

from msgspec.structs import replace

from jarvis.core.home import Home
from jarvis.core.settings import Settings
from jarvis.fleet.tickets.model import Ticket
from jarvis.runs.bounds import sandbox_for
from jarvis.workspace.workspace import Workspace


def workspace_for_worker(home: Home, settings: Settings, ticket: Ticket) -> Workspace:
    """Return the workspace of the ticket's own worktree."""
    return Workspace(
        home,
        ticket.project,
        ticket.worktree,
        f"refs/heads/{ticket.branch}",
        role="workers",
        bounds=sandbox_for(ticket.worktree, home, settings.runs, *settings.runs.may_read),
        port=ticket.port,
        timeout_seconds=settings.fleet.check_timeout_seconds,
    )


def workspace_for_checks(home: Home, settings: Settings, ticket: Ticket, folder: str, commit: str) -> Workspace:
    """Return the workspace in which a commit is checked. Nothing in it is used afterwards, so no file is guarded."""
    bounds = replace(sandbox_for(str(home.root), home, settings.runs), readable=settings.runs.may_read, pinned=())
    return Workspace(
        home,
        ticket.project,
        folder,
        commit,
        role="checks",
        bounds=bounds,
        port=ticket.port,
        timeout_seconds=settings.fleet.check_timeout_seconds,
    )
