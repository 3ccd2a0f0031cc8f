"""Finding out whether a change's tests prove anything, by running them without the rest of the change."""

import asyncio
import tempfile
from pathlib import PurePosixPath

from jarvis.core.home import Home
from jarvis.core.settings import Settings
from jarvis.fleet.judging import checks
from jarvis.fleet.judging.guarded import is_test_file
from jarvis.fleet.tickets.model import NewTests, Ticket
from jarvis.workspace.generated import LOCK_FILES, MANIFESTS
from jarvis.workspace.git import git, git_with, identity, paths

_PROSE = (".md", ".rst", ".adoc")
_MOST_NAMED = 20


async def try_new_tests(home: Home, settings: Settings, ticket: Ticket, target: str, commit: str) -> NewTests | None:
    """Run the project's check on the target with only the tests of `commit`. Return None if that shows nothing.

    It shows nothing for a change that has no test files or nothing else, or if the check fails on the target anyway.
    """
    changed = await asyncio.to_thread(paths, ticket.repository, "diff-tree", "-r", "--name-only", target, commit)
    tests = [name for name in changed if is_test_file(name)]
    kept = [name for name in changed if is_test_file(name) or _is_needed_to_run(name)]
    source = [name for name in set(changed).difference(kept) if not name.endswith(_PROSE)]
    if not tests or not source or not ticket.commit:
        return None

    commands = ticket.checks[:1]
    if not (await checks.check(home, settings, target, target, [ticket], commands)).passed:
        return None
    tests_only = await asyncio.to_thread(_commit_with_only, ticket.repository, target, commit, kept)
    checked = await checks.check(home, settings, target, tests_only, [ticket], commands)
    if not checked.passed and (checked.stage != "check" or checked.timed_out):
        return None
    return NewTests(ticket.commit, tuple(tests[:_MOST_NAMED]), commands[0], fail_without_source=not checked.passed)


def _is_needed_to_run(name: str) -> bool:
    """Return whether a file lists dependencies. Tests that failed for want of a new one would prove nothing."""
    file = PurePosixPath(name).name
    return file in MANIFESTS or file in LOCK_FILES or file.startswith("requirements")


def _commit_with_only(repository: str, target: str, commit: str, files: list[str]) -> str:
    """Return a commit of the target with these files as `commit` has them. It blocks."""
    with tempfile.TemporaryDirectory() as scratch:
        index = {"GIT_INDEX_FILE": f"{scratch}/index"}
        plain = {"core_splitIndex": "false", "core_sparseCheckout": "false", "index_sparse": "false"}
        git_with(index, repository, "read-tree", target, **plain)
        fields = paths(repository, "diff-tree", "-r", "--raw", target, commit)
        entries = []
        for description, name in zip(fields[::2], fields[1::2], strict=True):
            _, mode, _, blob, _ = description.split()
            if name in files:
                entries.append(f"{mode} {blob}\t{name}\0")  # a mode of zero deletes the file
        git_with(index, repository, "update-index", "-z", "--index-info", stdin="".join(entries), **plain)
        tree = git_with(index, repository, "write-tree", **plain)
    return git(repository, "commit-tree", tree, f"-p{target}", stdin="The tests alone\n", **identity(repository))
