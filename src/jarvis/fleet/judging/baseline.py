"""Trying a ticket's set-up and checks on the target as it is, before any model is called."""

import asyncio
import functools
import re
from collections import defaultdict
from pathlib import Path

from msgspec.structs import replace

from jarvis.core.home import Home
from jarvis.core.settings import Settings
from jarvis.fleet.judging import checks
from jarvis.fleet.judging.checks import Checker
from jarvis.fleet.judging.diagnosis import why_it_cannot_run
from jarvis.fleet.judging.passes import Passes
from jarvis.fleet.merging import trials
from jarvis.fleet.tickets.model import Checked, Ticket
from jarvis.workspace.folders import store_of
from jarvis.workspace.git import git, paths
from jarvis.workspace.hooks import hooks_folder, run_hooks, scripts_in

_ABOUT_A_FAILURE = re.compile(r"(?i)\b(fail(s|ing|ures?)|broken|red|green|pass(es|ing)?|fix\b.*\b(tests?|build))\b")
_RUNS_THE_PROJECT = re.compile(
    r"\b(python[\d.]*|pytest|tox|nox|uv|poetry|node|np[mx]|pnpm|yarn|bun|cargo|go|mvnw?|make|just|task|mise)\b"
)

_locks: defaultdict[tuple[str, str], asyncio.Lock] = defaultdict(asyncio.Lock)


async def try_target(home: Home, settings: Settings, ticket: Ticket, target: str, scope: str) -> Checked | None:
    """Return a pass, or the failure that must stop the ticket. With None, a check fails that the ticket may mend."""
    failures = await _failures(home, settings, ticket, target)
    if not failures:
        return Checked(target, True, "; ".join(ticket.checks))
    if ticket.fixes_target:
        return None
    diagnosed = []
    for failed in failures:
        is_own = failed.stage == "check" and failed.command != ticket.rules.check
        may_be_added = scope if is_own else ""  # what its own check lacks, the ticket may be there to add
        failed = replace(failed, problem=await _diagnose(failed, ticket, target, may_be_added))
        if failed.stage == "set-up":
            return replace(failed, is_needless=await _needs_no_install(home, settings, ticket, target))
        if failed.stage == "hook" or (is_own and failed.problem):
            return failed
        diagnosed.append(failed)

    failed = diagnosed[0]
    if failed.command != ticket.rules.check:
        return None
    if not ticket.check_is_detected and failed.problem:
        return failed
    if not ticket.check_is_detected:
        return None
    own_fails_too = len(diagnosed) > 1
    if not failed.problem and (own_fails_too or _ABOUT_A_FAILURE.search(scope)):
        return None

    # A check that Jarvis chose may fail for want of something in the sandbox, which no worker could mend.
    rerun = functools.partial(checks.check, home, settings, target, target, [ticket], [failed.command], again=True)
    if (await checks.confirm(failed, rerun)).passed:
        return None
    has_named_another = bool(ticket.check) and not ticket.chief and not ticket.files
    return replace(failed, is_needless=has_named_another)


async def _failures(home: Home, settings: Settings, ticket: Ticket, target: str) -> list[Checked]:
    """Return how the set-up, each check and the user's hooks fail on the target."""
    async with checks.checker_for(home, settings, target, target, [ticket]) as checker:
        # Tickets that start together wait for the first one's result, and then need not run that check themselves.
        async with _locks[ticket.repository, ticket.checks[0]]:
            if checker.workspace.lacks_snapshot():
                failed = await checker.set_up()
                if failed:
                    return [failed]
            results = [await checker.check(ticket.checks[:1])]
            if results[0].stage == "set-up":
                return results
            failed = await _try_committing(checker, ticket, target)
        if failed:
            return [failed]
        results += [await checker.check([command]) for command in ticket.checks[1:]]
    return [checked for checked in results if not checked.passed]


async def _needs_no_install(home: Home, settings: Settings, ticket: Ticket, target: str) -> bool:
    """Return whether the user's own check, such as a `grep`, does without the install that Jarvis chose."""
    if ticket.rules.setup or ticket.check_is_detected or _RUNS_THE_PROJECT.search(" ".join(ticket.checks)):
        return False
    checked = await checks.check(home, settings, target, target, [replace(ticket, skips_install=True)], ticket.checks)
    return checked.passed or checked.output == "It exited with 1."


async def _try_committing(checker: Checker, ticket: Ticket, target: str) -> Checked | None:
    """Find out whether a commit could be signed, and whether the user's hooks can run."""
    tried = Passes(store_of(checker.home, ticket.repository), checker.workspace.fingerprint())
    committer = await asyncio.to_thread(trials.Committer, checker.home, ticket.repository)
    if committer.signs and not tried.has("signing"):
        await asyncio.to_thread(committer.try_signing, target)
        tried.add("signing")

    hooks = await asyncio.to_thread(hooks_folder, ticket.repository)
    if not hooks or ticket.fixes_target or tried.has(scripts_in(hooks)):
        return None
    failed = await checker.set_up()
    if failed:
        return failed
    failed = await hook_failure_on_target(checker, hooks, target)
    if failed and await _diagnose(failed, ticket, target, ""):
        return failed
    tried.add(scripts_in(hooks))
    return None


async def hook_failure_on_target(checker: Checker, hooks: Path, target: str) -> Checked | None:
    """Run the user's hooks for no change, with the message of the target's latest commit that is no merge."""
    latest = ("log", "-1", "--no-merges", "--no-show-signature", "--format=%B", target, "--")
    message = await asyncio.to_thread(git, checker.bench.repository, *latest)
    failure = (await run_hooks(checker.workspace, checker.bench, hooks, target, message)).failure
    if not failure:
        return None
    return checker.failed(failure, "hook")


async def _diagnose(failed: Checked, ticket: Ticket, target: str, scope: str) -> str | None:
    files = await asyncio.to_thread(paths, ticket.repository, "ls-tree", "-r", "--name-only", target)
    if ticket.subfolder:
        files += [name.removeprefix(f"{ticket.subfolder}/") for name in files]
    return why_it_cannot_run(failed.output, " ".join((scope, *ticket.files)), files)
