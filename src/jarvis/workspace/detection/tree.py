"""The tracked files of one commit. They are read from git, as the checkout may be sparse or on another branch."""

import posixpath
import re
import secrets
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from jarvis.workspace import git
from jarvis.workspace.documents import Parser, Table, leniently, plain

_LINK_MODE = "120000"
_ASIDE = re.compile(
    r"(?i)(^|/)(\.[^/]*|_[^/]*|([^/]*[-_])?(examples?|samples?|demos?|fixtures?|templates?|benchmarks?|fuzz|e2e)"
    r"|docs?|documentation|website|testdata|test[-_]data|bench|benches|playgrounds?"
    r"|vendor|vendored|third[-_]?party|node_modules)(/|$)"
)


def join(folder: str, name: str) -> str:
    """Join two relative paths. The root is the empty string."""
    path = posixpath.normpath(posixpath.join(folder, name))
    if path == ".":
        return ""
    return path


def is_within(path: str, folder: str) -> bool:
    return not folder or path == folder or path.startswith(f"{folder}/")


def relative(path: str, folder: str) -> str:
    return path.removeprefix(folder).removeprefix("/")


def is_aside(folder: str) -> bool:
    """Tell whether a folder holds examples, fixtures, docs or others' code, whose manifests are not the project's."""
    return bool(_ASIDE.search(folder))


def is_member_aside(folder: str, *, is_published: bool) -> bool:
    """Tell whether a workspace's member is an example or the like. A published one may be named `template`."""
    if is_published and "/" in folder:
        return is_aside(posixpath.dirname(folder))
    return is_aside(folder)


def _matches(folder: str, patterns: Iterable[str]) -> bool:
    """Tell whether a workspace's list of globs takes in a folder. A glob that starts with `!` leaves folders out."""
    taken = False
    for pattern in patterns:
        expression = re.escape(join("", pattern.removeprefix("!")))
        expression = expression.replace(r"/\*\*", "(/.+)?").replace(r"\*\*/", "(.+/)?").replace(r"\*\*", ".*")
        if re.fullmatch(expression.replace(r"\*", "[^/]*"), folder):
            if pattern.startswith("!"):
                return False
            taken = True
    return taken


class Tree:
    def __init__(self, checkout: Path, revision: str) -> None:
        self._checkout = str(checkout)
        self._revision = revision
        self._entries: dict[str, str] = {}
        self._folders: dict[str, list[str]] = defaultdict(list)
        self._texts: dict[str, str] = {}
        self._tables: dict[str, Table] = {}
        for line in git.paths(self._checkout, "ls-tree", "-r", "--full-tree", revision):
            entry, _, path = line.partition("\t")
            if " blob " in entry:
                self._entries[path] = entry
                folder, _, name = path.rpartition("/")
                self._folders[name].append(folder)
        self._paths = sorted(self._entries)

    def has(self, path: str) -> bool:
        return path in self._entries

    def has_folder(self, folder: str) -> bool:
        return bool(self._paths_in(folder))

    def folders_with(self, *names: str) -> list[str]:
        """List the folders that hold a file of one of these names, each before those inside it."""
        return sorted({folder for name in names for folder in self._folders.get(name, [])})

    def files_in(self, folder: str, pattern: str = "") -> list[str]:
        """List the files at any depth of a folder, relative to it, in which a regular expression is found."""
        paths = self._paths_in(folder)
        if folder:
            paths = [path[len(folder) + 1 :] for path in paths]
        if not pattern:
            return paths
        return list(filter(re.compile(pattern).search, paths))

    def _paths_in(self, folder: str) -> list[str]:
        if not folder:
            return self._paths
        # `0` is the character after `/`.
        return self._paths[bisect_left(self._paths, f"{folder}/") : bisect_left(self._paths, f"{folder}0")]

    def last_change_of(self, folder: str) -> str:
        """Return the commit since which a folder has been as it is."""
        arguments = ("--first-parent", "--max-count=1", self._revision, "--", folder)
        return git.git(self._checkout, "--literal-pathspecs", "rev-list", *arguments)

    def text(self, path: str) -> str:
        """Return a file's text, which is empty if there is no such file. One link is followed."""
        self.load([path])
        if self._entries.get(path, "").startswith(_LINK_MODE):
            path = join(posixpath.dirname(path), self._texts[path])
            self.load([path])
        return self._texts.get(path, "")

    def table(self, path: str, parse: Parser) -> Table:
        if path not in self._tables:
            self._tables[path] = leniently(parse, self.text(path))
        return self._tables[path]

    def load(self, paths: Iterable[str]) -> None:
        """Read many files with one run of git."""
        wanted = [path for path in dict.fromkeys(paths) if path in self._entries and path not in self._texts]
        if not wanted:
            return
        separator = secrets.token_hex(16)
        objects = "".join(f"{self._entries[path].split()[2]}\n" for path in wanted)
        output = git.git(self._checkout, "cat-file", f"--batch={separator}", stdin=objects)
        texts = f"\n{output}".split(f"\n{separator}\n")[1:]
        if len(texts) != len(wanted):
            texts = [git.git(self._checkout, "cat-file", "blob", name) for name in objects.split()]
        for path, text in zip(wanted, texts, strict=True):
            self._texts[path] = plain(text)


def members_of(tree: Tree, folder: str, manifest: str, patterns: list[str]) -> list[str]:
    """List the members of the workspace in `folder`, and read their manifests."""
    below = [other for other in tree.folders_with(manifest) if is_within(other, folder) and other != folder]
    members = [other for other in below if _matches(relative(other, folder), patterns)]
    tree.load(join(member, manifest) for member in members)
    return members
