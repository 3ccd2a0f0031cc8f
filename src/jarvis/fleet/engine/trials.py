"""Trying merges and running checks, in a worktree that is on no branch."""

import asyncio
import os
from collections.abc import Sequence

from jarvis.core.errors import JarvisError
from jarvis.core.home import Home
from jarvis.core.settings import Settings
from jarvis.fleet.engine.worktrees import add_worktree
from jarvis.fleet.guarded import guarded_among
from jarvis.fleet.jobs import Trial
from jarvis.fleet.model import Checked, Ticket
from jarvis.fleet.orders import ports_of
from jarvis.runs.bounds import sandbox_for
from jarvis.sessions.state import digest
from jarvis.workspace import submodules
from jarvis.workspace.checking import run_check
from jarvis.workspace.git import changed_files, common_folder, contains, git, identity, paths, succeeds
from jarvis.workspace.sandbox import MISSING, is_available

_OUTPUT_CHARACTERS = 4000


def stack(home: Home, trial: Trial) -> tuple[dict[str, str], dict[str, str]]:
    """Return each ticket's merge commit, one on top of the other, and the tickets that conflict with the target."""
    bench, merges, conflicts = _clean_bench(home, trial.tickets[0], trial.base), dict[str, str](), {}
    author = identity(bench)
    for ticket in trial.tickets:
        assert ticket.commit
        assert ticket.go
        if merges and contains(bench, "HEAD", ticket.commit):
            continue
        message = f"Merge {ticket.title}\n\nTicket: {ticket.id}\nJudged-by: {ticket.go.judge}"
        try:
            git(bench, "merge", "--quiet", "--no-ff", "--no-log", "-m", message, ticket.commit, **author)
            merges[ticket.id] = git(bench, "rev-parse", "HEAD")
        except JarvisError as error:
            files = ", ".join(paths(bench, "diff", "--name-only", "--diff-filter=U")) or str(error)
            git(bench, "reset", "--quiet", "--hard")
            if not merges:  # any other may conflict only with one that will not land
                conflicts[ticket.id] = files
    return merges, conflicts


async def check(
    home: Home,
    settings: Settings,
    base: str,
    commit: str,
    tickets: Sequence[Ticket],
    commands: Sequence[str],
    purpose: str = "checks",
) -> Checked:
    """Where a worker has changed what defines a check, the target's own version of it must pass as well."""
    first = tickets[0]
    bench = await asyncio.to_thread(_clean_bench, home, first, commit, purpose)
    await asyncio.to_thread(submodules.fill, first.repository, bench)
    for setup in dict.fromkeys(filter(None, (ticket.rules.setup for ticket in tickets))):
        if output := await failure_of(setup, bench, home, settings, first, network=True):
            return Checked(commit, False, setup, output)
        await asyncio.to_thread(_undo_changes_to_checks, bench, commit, tickets)
    guarded = await asyncio.to_thread(_guarded, bench, base, tickets) if commit != base else []
    for note in ["", f"This was with the target's own {', '.join(guarded)}.\n"][: 1 + bool(guarded)]:
        if note:
            await asyncio.to_thread(git, bench, "reset", "--quiet", "--hard")
            await asyncio.to_thread(_restore, bench, base, guarded)
        for command in commands:
            if output := await failure_of(command, bench, home, settings, first):
                return Checked(commit, False, command, note + output)
    return Checked(commit, True, "; ".join(commands))


async def failure_of(
    command: str, cwd: str, home: Home, settings: Settings, ticket: Ticket, *, network: bool = False
) -> str | None:
    """The end of the output, if the command failed in its sandbox."""
    if not await asyncio.to_thread(is_available):
        raise JarvisError(f"{MISSING} The fleet runs no worker's code without one.")
    sandbox = sandbox_for(cwd, home, settings.runs, await asyncio.to_thread(common_folder, cwd), network=network)
    try:
        async with asyncio.timeout(limit := settings.fleet.check_timeout_seconds):
            status, output = await run_check(command, cwd, sandbox, ports_of(ticket))
    except TimeoutError:
        return f"It did not finish within {limit:g} s."
    return f"{output[-_OUTPUT_CHARACTERS:]}\nIt exited with {status}.".strip() if status else None


def _clean_bench(home: Home, ticket: Ticket, commit: str, purpose: str = "checks") -> str:
    """Nothing that an earlier check left may help a later one."""
    bench = str(home.root.resolve() / "worktrees" / f"{purpose}-{digest(ticket.repository, ticket.base_ref)}")
    add_worktree(home, ticket.repository, bench, "--detach", commit)
    git(bench, "reset", "--quiet", "--hard", commit)
    git(bench, "clean", "-ffdxq")
    submodules.empty(bench, force=True)  # `clean` passes them over
    return bench


def _guarded(bench: str, base: str, tickets: Sequence[Ticket]) -> list[str]:
    """The user's own GO accepts a change to a check. A check that the target does not have yet may be new."""
    judged = [ticket for ticket in tickets if ticket.commit and ticket.go and ticket.go.judge != "user"]
    files = {file for ticket in judged for file in changed_files(bench, base, ticket.commit or "")}
    found = {file for ticket in tickets for file in guarded_among(files, ticket)}
    named = {os.path.normpath(word) for ticket in tickets for command in ticket.checks for word in command.split()}
    return sorted(file for file in found if file not in named or succeeds(bench, "cat-file", "-e", f"{base}:{file}"))


def _undo_changes_to_checks(bench: str, commit: str, tickets: Sequence[Ticket]) -> None:
    """A set-up command runs the worker's code, which could rewrite a check that the diff leaves alone."""
    changed = paths(bench, "diff", "--name-only", "--no-renames", commit, "--")
    if files := sorted({file for ticket in tickets for file in guarded_among(changed, ticket)}):
        _restore(bench, commit, files)


def _restore(bench: str, base: str, files: list[str]) -> None:
    git(bench, "--literal-pathspecs", "restore", f"--source={base}", "--staged", "--worktree", "--", *files)
