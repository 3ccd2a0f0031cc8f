"""Trying a ticket's set-up and checks on the target as it is, before any model is called."""

import asyncio
import functools
import re
from collections import defaultdict

from msgspec.structs import replace

from jarvis.core.home import Home
from jarvis.core.settings import Settings
from jarvis.fleet.diagnosis import why_it_cannot_run
from jarvis.fleet.engine import checks, trials
from jarvis.fleet.engine.checks import Checker
from jarvis.fleet.model import Checked, Ticket
from jarvis.workspace.git import paths
from jarvis.workspace.hooks import hooks_folder, run_hooks

_ALSO_TRIED = "signing and hooks"
_ABOUT_A_FAILURE = re.compile(r"(?i)\b(fail(s|ing|ures?)|broken|red|green|pass(es|ing)?|fix\b.*\b(tests?|build))\b")
_RUNS_THE_PROJECT = re.compile(r"\b(python[\d.]*|pytest|tox|uv|poetry|node|np[mx]|pnpm|yarn|bun|cargo|go|mvnw?)\b")

_turns: defaultdict[tuple[str, str], asyncio.Lock] = defaultdict(asyncio.Lock)


async def try_target(home: Home, settings: Settings, ticket: Ticket, target: str, scope: str) -> Checked | None:
    """Return a pass, or the failure that must stop the ticket. With None, a check fails that the ticket may mend."""
    failures = await _failures(home, settings, ticket, target, scope)
    if not failures:
        return Checked(target, True, "; ".join(ticket.checks))
    if ticket.fixes_target:
        return None
    for failed in failures:
        is_own = failed.stage == "check" and failed.command != ticket.rules.check
        failed = replace(failed, problem=await _diagnose(failed, ticket, target, scope if is_own else ""))
        if failed.stage == "set-up":
            return replace(failed, is_needless=await _needs_no_install(home, settings, ticket, target))
        if failed.stage == "hook" or (is_own and failed.problem):
            return failed
        if is_own:
            continue
        if ticket.check_is_detected and ticket.check and not ticket.chief and not ticket.files:
            return replace(failed, is_needless=True)  # the user has named a check, and may be mending this failure
        if failed.problem:
            return failed
        # A check that Jarvis chose may fail for want of something in the sandbox, which no worker could mend.
        if ticket.check_is_detected and not _ABOUT_A_FAILURE.search(scope):
            rerun = functools.partial(
                checks.check, home, settings, target, target, [ticket], [failed.command], again=True
            )
            confirmed = await checks.confirm(failed, rerun)
            if not confirmed.passed:
                return confirmed
    return None


async def _failures(home: Home, settings: Settings, ticket: Ticket, target: str, scope: str) -> list[Checked]:
    async with checks.checker_for(home, settings, target, target, [ticket]) as checker:
        # Tickets that start together wait for the first one's result, and then need not run that check themselves.
        async with _turns[ticket.repository, ticket.checks[0]]:
            is_new = not checker.passes.has(_ALSO_TRIED) or checker.workspace.lacks_snapshot()
            failed = await checker.set_up() if is_new else None
            if failed:
                return [failed]
            results = [await checker.check(ticket.checks[:1])]
            failed = await _try_committing(checker, ticket, target, scope) if is_new else None
        if failed:
            return [failed]
        results += [await checker.check([command]) for command in ticket.checks[1:]]
    return [checked for checked in results if not checked.passed]


async def _needs_no_install(home: Home, settings: Settings, ticket: Ticket, target: str) -> bool:
    """Return whether the user's own check, such as a `grep`, does without the install that Jarvis chose."""
    commands = [each for each in ticket.checks if each == ticket.check or not ticket.check_is_detected]
    if ticket.rules.setup or not commands or _RUNS_THE_PROJECT.search(" ".join(commands)):
        return False
    checked = await checks.check(home, settings, target, target, [replace(ticket, skips_install=True)], commands)
    return checked.passed or checked.output == "It exited with 1."


async def _try_committing(checker: Checker, ticket: Ticket, target: str, scope: str) -> Checked | None:
    """Find out whether a commit could be signed, and whether the user's pre-commit hook can run."""
    await asyncio.to_thread(trials.try_signing, checker.home, ticket, target)
    hooks = await asyncio.to_thread(hooks_folder, ticket.repository)
    if hooks:
        failure = (await run_hooks(checker.workspace, checker.bench, hooks, target, None)).failure
        if failure:
            failed = checker.failed(failure, "hook")
            problem = await _diagnose(failed, ticket, target, scope)
            if problem and not ticket.fixes_target:
                return replace(failed, problem=problem)
    checker.passes.add(_ALSO_TRIED)
    return None


async def _diagnose(failed: Checked, ticket: Ticket, target: str, scope: str) -> str | None:
    files = await asyncio.to_thread(paths, ticket.repository, "ls-tree", "-r", "--name-only", target)
    if ticket.subfolder:
        files += [name.removeprefix(f"{ticket.subfolder}/") for name in files]
    return why_it_cannot_run(failed.output, " ".join((scope, *ticket.files)), files)
