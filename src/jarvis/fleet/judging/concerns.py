"""Finding what in a change only a person may let through, such as a secret. These functions block."""

import re
from collections import defaultdict
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from jarvis.core.errors import JarvisError
from jarvis.core.files import read_text
from jarvis.fleet.tickets.model import Ticket
from jarvis.workspace.detection import CONFIG_FILES
from jarvis.workspace.git import git, paths, succeeds

LARGE_BYTES = 5_000_000

_SECRETS = {
    "a private key": r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY",
    "an AWS key": r"\bA[KS]IA(?![A-Z0-9]{9}EXAMPLE)[A-Z0-9]{16}\b",
    "a GitHub or GitLab token": r"\b(gh[pousr]_[A-Za-z0-9]{36}|github_pat_\w{60}|glpat-[\w-]{20})",
    "a Slack token": r"\bxox[a-z]-[A-Za-z0-9-]{20}|hooks\.slack\.com/services/T\w+/B\w+/\w{20}",
    "an API key": r"\b(sk-(ant-|proj-)[\w-]{20}|sk-[A-Za-z0-9]{32}|[sr]k_live_[A-Za-z0-9]{16}|AIza[\w-]{35})",
    "a registry token": r"\b(npm_[A-Za-z0-9]{36}|pypi-Ag[\w-]{50}|hf_[A-Za-z]{34})",
    "a password in an address": r"://[\w.-]{1,60}:(?=[^\s/@]*\d)(?=[^\s/@]*[A-Za-z])[\w%+=.~-]{12,200}@[\w-]+\.\w",
}
_SECRET_FILES = (".env", ".env.local", ".env.prod*", ".netrc", ".pgpass", ".pypirc", "id_rsa", "id_ed25519", "*.p12")
_SECRET_SETTING = re.compile(r"(?im)^\W*[\w. ]*(?:secret|token|passw|key)\w*\W*?[=:][ \t\"']*([^\s\"']{8,})")
_MOST_NAMED = 5


class Concerns(NamedTuple):
    secrets: list[str]
    """No judge is shown a change that has one."""
    others: list[str]


def concerns_of(ticket: Ticket, base: str, commit: str, message: str) -> Concerns:
    """Return what is worrying about the change from `base` to `commit`, and about its commit message."""
    repository = ticket.repository
    written = paths(repository, "diff", "--name-only", "--no-renames", "--diff-filter=d", base, commit, "--")
    added = paths(repository, "diff", "--name-only", "--find-renames", "--diff-filter=A", base, commit, "--")
    secrets = [f"It adds {name}, which usually holds secrets." for name in added if _is_secret_file(name)]
    secrets += _secrets_in(ticket, base, commit, message)

    others = _large_files(repository, base, commit)
    ignored = _ignored(ticket.worktree, added)
    if ignored and not ticket.start:
        others.append(f"It adds {', '.join(ignored[:_MOST_NAMED])}, which git is set to ignore.")
    for name in written:
        if any(fnmatchcase(name, pattern) for pattern in CONFIG_FILES):
            others.append(f"It changes {name}, which says what later workspaces are given.")
    return Concerns(secrets[:_MOST_NAMED], others[:_MOST_NAMED])


def _is_secret_file(name: str) -> bool:
    return any(fnmatchcase(PurePosixPath(name).name, pattern) for pattern in _SECRET_FILES)


def _secrets_in(ticket: Ticket, base: str, commit: str, message: str) -> list[str]:
    """Name each place where the added lines hold a secret, and never the secret itself."""
    plain = ("--no-ext-diff", "--no-textconv", "--no-color", "--find-renames", "--src-prefix=a/", "--dst-prefix=b/")
    patch = git(ticket.repository, "diff", "--unified=0", *plain, base, commit, "--")
    if ticket.keeps_commits:  # what one of them added and another removed lands too
        patch += "\n" + git(
            ticket.repository, "log", "--format=", "--unified=0", *plain, f"{base}..{ticket.start}", "--"
        )
    added = defaultdict(str, {"The commit message": message})
    for part in re.split(r"(?m)^diff --git ", patch)[1:]:
        head, _, body = part.partition("\n@@")
        name = head.partition("\n+++ ")[2].strip('"\t').removeprefix("b/")
        added[name] += "".join(f"{line}\n" for line in body.split("\n") if line.startswith("+"))

    patterns = dict(_SECRETS)
    for name in ticket.recipe.copied:
        values = _SECRET_SETTING.findall(read_text(Path(ticket.repository, name)) or "")
        unpublished = [
            each for each in values if not succeeds(ticket.repository, "grep", "-qF", "-f-", base, stdin=each)
        ]
        if unpublished:
            patterns[f"a secret from your {name}"] = "|".join(map(re.escape, unpublished))
    return [
        f"{place} holds what looks like {kind}."
        for place, text in added.items()
        for kind, pattern in patterns.items()
        if re.search(pattern, text)
    ]


def _large_files(repository: str, base: str, commit: str) -> list[str]:
    """Name the files that have become large. One that was about as large before is no news."""
    fields = paths(repository, "diff-tree", "-r", "--raw", "--diff-filter=d", base, commit)
    blobs = [blob for description in fields[::2] for blob in description.split()[2:4]]
    answers = git(repository, "cat-file", "--batch-check=%(objectsize)", stdin="".join(f"{b}\n" for b in blobs))
    sizes = [int(line) if line.isdigit() else 0 for line in answers.splitlines()]
    return [
        f"{name} is large: {after / 1e6:.1f} MB."
        for name, before, after in zip(fields[1::2], sizes[::2], sizes[1::2], strict=True)
        if after > max(LARGE_BYTES, 2 * before)
    ]


def _ignored(worktree: str, names: list[str]) -> list[str]:
    try:
        return git(worktree, "check-ignore", "--no-index", "-z", "--stdin", stdin="\0".join(names)).split("\0")[:-1]
    except JarvisError:  # it fails when none is
        return []
