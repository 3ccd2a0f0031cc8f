"""What a ticket's commit must pass before a judge is paid to read it."""

import asyncio
import functools
import os
import tempfile
import textwrap
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from msgspec.structs import replace

from jarvis.core.errors import JarvisError
from jarvis.core.home import Home
from jarvis.core.settings import Settings
from jarvis.fleet.judging import baseline, checks
from jarvis.fleet.judging.concerns import concerns_of
from jarvis.fleet.judging.diagnosis import why_it_cannot_run
from jarvis.fleet.judging.new_tests import try_new_tests
from jarvis.fleet.merging import trials
from jarvis.fleet.merging.messages import message_for
from jarvis.fleet.tickets.model import Checked, Ticket
from jarvis.fleet.tickets.results import Verified
from jarvis.fleet.working import worktrees
from jarvis.workspace import changes
from jarvis.workspace.benches import Bench, free_bench
from jarvis.workspace.generated import LOCK_FILES, MANIFESTS
from jarvis.workspace.git import git, identity
from jarvis.workspace.hooks import hooks_folder, run_hooks

_QUOTED_LINES = 12


class _Hooked(NamedTuple):
    failed: Checked | None
    message: str
    has_rewritten: bool = False
    """A formatter or an installer changed the ticket's files, and its worktree now has those changes."""


async def verify(home: Home, settings: Settings, ticket: Ticket, *, may_rewrite: bool = True) -> Verified:
    """Check the ticket's change on the target as it is now, run the user's hooks, and find what needs a person."""
    assert ticket.commit
    target = await asyncio.to_thread(worktrees.target_of, home, ticket)
    message = await asyncio.to_thread(message_for, ticket, target)
    commit, conflicts = await asyncio.to_thread(_on_target, home, ticket, target, message)
    result = Verified(ticket.commit, ticket.files)
    if conflicts:
        return replace(result, conflicts=tuple(conflicts))

    checked, hooked = await _check(home, settings, ticket, target, commit, message, may_rewrite)
    if hooked.has_rewritten:
        work = await asyncio.to_thread(worktrees.commit, home, ticket, [])
        rewritten = replace(ticket, commit=work.commit, files=work.files, go=None)
        return await verify(home, settings, rewritten, may_rewrite=False)

    found = await asyncio.to_thread(concerns_of, ticket, target, commit, hooked.message)
    concerns = [*found.secrets, *found.others]
    if checked.stage == "target's version":
        concerns.append(_changed_check(checked))
    elif not checked.passed:
        return replace(
            result, checked=checked, target_failure=await _target_failure(home, settings, ticket, target, checked)
        )
    if hooked.failed and not await _hook_fails_on_target(home, settings, ticket, target):
        return replace(result, checked=hooked.failed)
    if hooked.failed:
        concerns.append(f"Your {hooked.failed.command} fails, also without this change.\n\n{_quoted(hooked.failed)}")
    new_tests = None
    if checked.passed and not found.secrets and not ticket.current_new_tests and not ticket.is_plain_revert:
        new_tests = await try_new_tests(home, settings, ticket, target, commit)
    return replace(
        result,
        checked=checked,
        new_tests=new_tests,
        is_sound=True,
        message=hooked.message,
        concerns=tuple(concerns),
        has_secret=bool(found.secrets),
    )


def _changed_check(failed: Checked) -> str:
    return (
        f"It passes `{failed.command}` only with its own changes to that check, as when a test needs a new fixture. "
        f"Approve it if those changes are sound.\n\n{_quoted(failed)}"
    )


def _quoted(failed: Checked) -> str:
    return textwrap.indent("\n".join(failed.output.splitlines()[-_QUOTED_LINES:]), "    ")


def _on_target(home: Home, ticket: Ticket, target: str, message: str) -> tuple[str, list[str]]:
    """Return a commit of the ticket's change on the target, and the files that conflict."""
    with free_bench(home, ticket.repository, "merge") as bench:
        merged = trials.merge_of(bench, ticket, target)
    author = identity(ticket.repository)
    return git(ticket.repository, "commit-tree", merged.tree, f"-p{target}", stdin=message, **author), merged.conflicts


async def _check(
    home: Home, settings: Settings, ticket: Ticket, target: str, commit: str, message: str, may_rewrite: bool
) -> tuple[Checked, _Hooked]:
    """Run the checks, again if they fail, and then the hooks."""
    commands = list(ticket.checks)
    checked = ticket.failure_in_queue
    if checked and checked.on_a_pass and checked.stage == "check" and checked.command not in commands:
        commands.append(checked.command)  # it broke the check of a ticket that merged just before it
    rerun = functools.partial(checks.check, home, settings, target, commit, [ticket], commands, again=True)

    async with checks.checker_for(home, settings, target, commit, [ticket]) as checker:
        checked = checked or await checker.check(commands)
        if checked.passed:
            return checked, await _hooks(checker, ticket, target, commit, message, may_rewrite)
    if checked.stage != "target's version" or ticket.failure_in_queue:
        checked = await checks.confirm(checked, rerun)
    if not checked.passed and checked.stage != "target's version":
        return checked, _Hooked(None, message)
    async with checks.checker_for(home, settings, target, commit, [ticket]) as checker:
        return checked, await _hooks(checker, ticket, target, commit, message, may_rewrite)


async def _hooks(
    checker: checks.Checker, ticket: Ticket, target: str, commit: str, message: str, may_rewrite: bool
) -> _Hooked:
    """Take in the lock files that the ticket has left stale, and run the user's hooks."""
    if ticket.keeps_commits:  # the user's own commits land as they are, and have been through the hooks
        return _Hooked(None, message)
    bench = checker.bench
    if may_rewrite and checker.is_set_up and await asyncio.to_thread(_take_lock_files, bench, ticket):
        return _Hooked(None, message, has_rewritten=True)

    hooks = await asyncio.to_thread(hooks_folder, ticket.repository)
    if not hooks:
        return _Hooked(None, message)
    failed = await checker.set_up()
    if failed:
        return _Hooked(failed, message)
    await asyncio.to_thread(bench.git, "checkout-index", "--all", "--force", "--index")  # a test may have rewritten one
    failure, message = await run_hooks(checker.workspace, bench, hooks, target, message)
    files = await asyncio.to_thread(bench.paths, "diff-tree", "-r", "--name-only", target, commit)
    has_rewritten = may_rewrite and await asyncio.to_thread(_take_rewrites, bench, ticket, files)
    if failure:
        return _Hooked(checker.failed(failure, "hook"), message, has_rewritten)
    return _Hooked(None, message, has_rewritten)


def _take_lock_files(bench: Bench, ticket: Ticket) -> bool:
    """Copy in the lock files that the install has updated for the ticket. Return whether there were any."""
    if not any(PurePosixPath(name).name in MANIFESTS for name in ticket.files) or not os.path.isdir(ticket.worktree):
        return False
    stale_before = changes.record_of(ticket.worktree).rewritten
    locks = (name for name in bench.paths("ls-files") if PurePosixPath(name).name in LOCK_FILES)
    return _take_rewrites(bench, ticket, [name for name in locks if name not in stale_before])


def _take_rewrites(bench: Bench, ticket: Ticket, files: list[str]) -> bool:
    """Apply what was done to these files on the bench in the ticket's worktree. Return whether there was anything."""
    rewritten = set(bench.paths("diff", "--name-only")).intersection(files)
    if not rewritten:
        return False
    with tempfile.TemporaryDirectory() as scratch:
        patch = Path(scratch, "patch")
        bench.git("--literal-pathspecs", "diff-files", "--patch", "--binary", f"--output={patch}", "--", *rewritten)
        try:
            git(ticket.worktree, "apply", "--whitespace=nowarn", str(patch))
        except JarvisError:  # the target has changed the lines around it
            return False
    return True


async def _target_failure(
    home: Home, settings: Settings, ticket: Ticket, target: str, failed: Checked
) -> Checked | None:
    """Return how the target fails without the change, if it should pass. Then the worker is not at fault."""
    should_pass = failed.stage == "set-up" or failed.command == ticket.rules.check or ticket.passed_on_target
    earlier = ticket.failure_in_queue
    if ticket.fixes_target or not should_pass or (earlier and earlier.on_a_pass):
        return None
    commands = []
    if failed.stage != "set-up":
        commands.append(failed.command)
    for _ in range(2):  # one failure may be a flaky test's
        checked = await checks.check(home, settings, target, target, [ticket], commands, again=True)
        if checked.passed:
            return None
    return checked


async def _hook_fails_on_target(home: Home, settings: Settings, ticket: Ticket, target: str) -> bool:
    hooks = await asyncio.to_thread(hooks_folder, ticket.repository)
    async with checks.checker_for(home, settings, target, target, [ticket]) as checker:
        if not hooks or await checker.set_up():
            return False
        failed = await baseline.hook_failure_on_target(checker, hooks, target)
    # A hook that reads the message may simply not like the target's latest.
    return failed is not None and (
        failed.command == "pre-commit hook" or bool(why_it_cannot_run(failed.output, "", []))
    )
