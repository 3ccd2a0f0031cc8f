"""What the ledger's projects are called in a report, where two repositories may have one name."""

import sqlite3
from collections import defaultdict

Labels = dict[tuple[str, str], str]
"""Each project's label, by its name and its repository."""


def labels_of(database: sqlite3.Connection) -> Labels:
    """Return each project's name, with enough of the folders above it to tell it from its namesakes."""
    namesakes = defaultdict(list)
    for name, repository in database.execute("SELECT DISTINCT project, repository FROM sources"):
        namesakes[name].append(repository)
    labels = {}
    for name, repositories in namesakes.items():
        known = [repository for repository in repositories if repository]
        places = _places(known)
        for repository in repositories:
            if len(known) > 1:
                labels[name, repository] = f"{name} ({places.get(repository, 'unknown')})"
            else:
                labels[name, repository] = name
    return labels


def labels_matching(labels: Labels, wanted: str) -> set[str]:
    """Return the labels of the projects with this name, label or main folder."""
    return {
        label
        for (name, repository), label in labels.items()
        if wanted.casefold() in (name.casefold(), label.casefold()) or wanted == repository
    }


def _places(repositories: list[str]) -> dict[str, str]:
    """Return for each repository as few of the folders above it as tell them all apart."""
    parents = {repository: repository.split("/")[:-1] for repository in repositories}
    for depth in range(1, max(map(len, parents.values()), default=0) + 1):
        places = {repository: "/".join(parts[-depth:]) for repository, parts in parents.items()}
        if len(set(places.values())) == len(places):
            return places
    return {repository: repository for repository in repositories}
