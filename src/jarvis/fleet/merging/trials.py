"""Making the commits that would land, away from any branch. These functions block."""

import os
from collections.abc import Sequence

from jarvis.core.errors import JarvisError
from jarvis.core.home import Home
from jarvis.fleet.jobs.protocol import Trial
from jarvis.fleet.merging.messages import message_for
from jarvis.fleet.tickets.branches import base_of
from jarvis.fleet.tickets.model import Ticket
from jarvis.workspace.benches import Bench, free_bench
from jarvis.workspace.git import contains, git, git_with, identity, user_setting
from jarvis.workspace.merging import Merged
from jarvis.workspace.owner import owner_environment
from jarvis.workspace.variables import matching


class Committer:
    """Makes commits as the user's own `git commit` would: in their name, and signed if they sign."""

    def __init__(self, home: Home, repository: str) -> None:
        self.signs = user_setting(repository, "commit.gpgSign", "bool") == "true"
        self._repository = repository
        self._author = identity(repository)
        owner = owner_environment(home, repository)
        self._variables = matching(("GIT_AUTHOR_*", "GIT_COMMITTER_*"), owner)
        if self.signs:
            agents = (name for name in ("SSH_AUTH_SOCK", "GNUPGHOME") if os.path.exists(owner.get(name, "")))
            self._variables |= {name: owner[name] for name in agents}
            self._variables["PATH"] = os.pathsep.join((owner.get("PATH", os.defpath), *os.get_exec_path()))

    def commit(self, tree: str, parents: Sequence[str], message: str) -> str:
        arguments = ["commit-tree", tree, *(f"-p{parent}" for parent in parents)]
        if self.signs:
            arguments.append("-S")
        return git_with(self._variables, self._repository, *arguments, stdin=message, **self._author)

    def try_signing(self, target: str) -> None:
        """Fail now if the commit that lands a ticket could not be signed."""
        try:
            self.commit(f"{target}^{{tree}}", [], "A trial of signing\n")
        except JarvisError as error:
            raise JarvisError(f"Your commits are signed, and signing failed. Unlock your key.\n{error}") from error


def merge_of(bench: Bench, ticket: Ticket, target: str) -> Merged:
    """Return the target's tree with the ticket's change, and nothing else of its branch."""
    assert ticket.commit
    return bench.merge(base=ticket.base or base_of(ticket, ticket.commit), change=ticket.commit, target=target)


def stack(home: Home, trial: Trial) -> tuple[dict[str, str], dict[str, str]]:
    """Return each ticket's commit, one on top of the other, and the tickets that conflict with the target."""
    repository = trial.tickets[0].repository
    committer = Committer(home, repository)
    commits: dict[str, str] = {}
    conflicts: dict[str, str] = {}
    top = trial.base
    with free_bench(home, repository, "merge") as bench:
        for ticket in trial.tickets:
            merged = merge_of(bench, ticket, top)
            is_there_already = merged.tree == git(repository, "rev-parse", f"{top}^{{tree}}")
            if not merged.conflicts and not is_there_already:
                top = _landing_commit(committer, ticket, merged.tree, top)
                commits[ticket.id] = top
            elif commits:  # it may clash only with one that will not land, so it waits for the next trial
                continue
            elif merged.conflicts:
                conflicts[ticket.id] = ", ".join(merged.conflicts)
            else:
                return {ticket.id: top}, conflicts
    return commits, conflicts


def _landing_commit(committer: Committer, ticket: Ticket, tree: str, top: str) -> str:
    """Return the commit that puts a ticket on `top`. The user's own commits are merged, and not squashed."""
    merge_message = f"Merge {ticket.title}\n\nTicket: {ticket.id}\n"
    if ticket.start and ticket.keeps_commits and contains(ticket.repository, top, ticket.base or top):
        if not ticket.rules.merges_locally and contains(ticket.repository, ticket.start, top):
            return ticket.start
        return committer.commit(tree, [top, ticket.start], merge_message)
    single = committer.commit(tree, [top], message_for(ticket, top))
    if ticket.rules.merge == "merge-commit":
        return committer.commit(tree, [top, single], merge_message)
    return single
