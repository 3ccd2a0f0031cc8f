"""Running checks on one commit: on a clean bench, freshly installed, in the sandbox."""

import asyncio
import contextlib
import os
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence

from jarvis.core import confinement
from jarvis.core.errors import JarvisError
from jarvis.core.home import Home
from jarvis.core.settings import Settings
from jarvis.fleet.judging.guarded import changes_more_than_dependencies, guarded_among
from jarvis.fleet.judging.passes import Passes
from jarvis.fleet.tickets.model import Checked, Stage, Ticket
from jarvis.fleet.working.workspaces import workspace_for_checks
from jarvis.workspace.benches import Bench, free_bench
from jarvis.workspace.folders import store_of
from jarvis.workspace.git import git, succeeds
from jarvis.workspace.outputs import note_outputs
from jarvis.workspace.workspace import Failure


class Checker:
    """Checks `commit`, which is the target `base` or has the changes of `tickets` on top of it. Making one blocks."""

    def __init__(
        self, home: Home, settings: Settings, bench: Bench, base: str, commit: str, tickets: Sequence[Ticket]
    ) -> None:
        self.bench = bench
        self.workspace = workspace_for_checks(home, settings, tickets[0], bench.folder, commit)
        self.home = home
        self._settings = settings
        self._base = base
        self._commit = commit
        self._tickets = tickets
        self.is_set_up = False
        self._guarded = self._changed_definitions()

        store = store_of(home, bench.repository)
        self._needs_login = store / "needs-login"
        conditions = (git(bench.repository, "rev-parse", f"{commit}^{{tree}}"), self.workspace.fingerprint())
        self.passes = Passes(store, *conditions)
        self._guarded_passes = Passes(store, *conditions, base, *self._guarded)

    async def check(self, commands: Sequence[str], *, again: bool = False) -> Checked:
        """Run the commands that have not passed here lately, or with `again` all of them.

        Where a worker has changed what defines a check, the target's own version of it must pass as well.
        """
        pending = [command for command in commands if again or not self.passes.has(command)]
        failed = None
        if pending or again:
            failed = await self.set_up()
        failed = failed or await self._run(pending, self.passes, "check")
        if pending and self._commit == self._base:
            await asyncio.to_thread(note_outputs, self.home, self.bench)

        pending = [command for command in commands if again or not self._guarded_passes.has(command)]
        if self._guarded and pending and not failed:
            failed = await self.set_up()
            if not failed:
                await asyncio.to_thread(self.bench.restore, self._base, self._guarded)
                self.is_set_up = False
                note = f"\nThis was with the target's own {', '.join(self._guarded)}."
                failed = await self._run(pending, self._guarded_passes, "target's version", note)
        return failed or Checked(self._commit, True, "; ".join(commands))

    async def set_up(self) -> Checked | None:
        """Check the commit out and install it, unless that is done. Return how it failed."""
        if self.is_set_up:
            return None
        is_target = self._commit == self._base
        failure = await self._install(signs_in=is_target or self._needs_login.exists())
        if failure and not is_target and await self._learn_of_login():
            failure = await self._install(signs_in=True)
        if failure:
            return self.failed(failure, "set-up")
        await asyncio.to_thread(self._undo_changes_to_checks)
        self.is_set_up = True
        return None

    def failed(self, failure: Failure, stage: Stage, note: str = "") -> Checked:
        output = failure.output.replace(f"{self.bench.folder}/", "") + note
        return Checked(self._commit, False, failure.command, output, stage, timed_out=failure.status is None)

    async def _install(self, *, signs_in: bool) -> Failure | None:
        await asyncio.to_thread(self._check_out)
        is_target = self._commit == self._base
        return await self.workspace.set_up_for_check(self.bench, is_target=is_target, signs_in=signs_in)

    async def _learn_of_login(self) -> bool:
        """Return whether the target itself installs only when it is signed in, however warm the cache, as with pip."""
        if self._needs_login.exists() or not self.workspace.has_logins():
            return False
        async with checker_for(self.home, self._settings, self._base, self._base, self._tickets) as target:
            if not await target._install(signs_in=False) or await target._install(signs_in=True):
                return False
        self._needs_login.touch()
        return True

    async def _run(self, commands: Sequence[str], passes: Passes, stage: Stage, note: str = "") -> Checked | None:
        for command in commands:
            failure = await self.workspace.run(command)
            if failure:
                passes.remove(command)
                return self.failed(failure, stage, note)
            passes.add(command)
        return None

    def _check_out(self) -> None:
        self.bench.check_out(self._commit, kept=self.workspace.recipe.build_caches)
        self.bench.touch_manifests()
        self.bench.open_for_commands(self._commit, self._tickets[0].target)

    def _changed_definitions(self) -> list[str]:
        """Return the changed files that define a check. The user's own approval accepts such a change."""
        repository = self.bench.repository
        changed = git(repository, "diff", "-z", "--name-only", "--no-renames", self._base, self._commit, "--")
        files = set(changed.split("\0")[:-1])
        approved = {name for ticket in self._tickets if ticket.is_approved_by_user for name in ticket.files}
        unapproved = {name for ticket in self._tickets if not ticket.is_approved_by_user for name in ticket.files}
        files -= approved - unapproved
        guarded = {name for ticket in self._tickets for name in guarded_among(files, ticket)}

        # A check may name a script that the target does not have yet.
        named = {os.path.normpath(word) for each in self._tickets for check in each.checks for word in check.split()}
        new = {name for name in guarded & named if not succeeds(repository, "cat-file", "-e", f"{self._base}:{name}")}
        return sorted(
            name for name in guarded - new if changes_more_than_dependencies(repository, self._base, self._commit, name)
        )

    def _undo_changes_to_checks(self) -> None:
        """Restore the files that define a check, as a set-up command runs the worker's code and could rewrite them."""
        changed = self.bench.paths("diff", "--name-only", "--no-renames", self._commit, "--")
        files = sorted({name for ticket in self._tickets for name in guarded_among(changed, ticket)})
        if files:
            self.bench.restore(self._commit, files)


@contextlib.asynccontextmanager
async def checker_for(
    home: Home, settings: Settings, base: str, commit: str, tickets: Sequence[Ticket]
) -> AsyncIterator[Checker]:
    """Lend a checker on a free bench, which is a folder that is kept for running checks."""
    await require_sandbox()
    with free_bench(home, tickets[0].repository) as bench:
        yield await asyncio.to_thread(Checker, home, settings, bench, base, commit, tickets)


async def check(
    home: Home,
    settings: Settings,
    base: str,
    commit: str,
    tickets: Sequence[Ticket],
    commands: Sequence[str],
    *,
    again: bool = False,
) -> Checked:
    """Run commands on one commit, and return the first failure or else a pass."""
    async with checker_for(home, settings, base, commit, tickets) as checker:
        return await checker.check(commands, again=again)


async def confirm(failure: Checked, rerun: Callable[[], Awaitable[Checked]]) -> Checked:
    """Return whether a check that has failed once really fails. It is taken for flaky if it then passes twice."""
    if failure.timed_out:
        return failure
    second = await rerun()
    if not second.passed:
        return second
    return await rerun()


async def require_sandbox() -> None:
    if not await asyncio.to_thread(confinement.is_available):
        raise JarvisError(f"{confinement.MISSING} The fleet runs no worker's code without one.")
