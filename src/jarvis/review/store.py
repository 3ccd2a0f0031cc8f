"""A project's snapshots, kept as git objects in Jarvis's home. Everything here blocks.

Git reads the project's own objects as alternates and writes only here. Nothing is added to the user's repository, so
no push can carry a snapshot away.
"""

import contextlib
import os
import tempfile
import threading
from collections.abc import Iterable, Iterator
from pathlib import Path

from jarvis.core.commands import run_bytes
from jarvis.core.errors import JarvisError, NotFoundError
from jarvis.core.files import write_text
from jarvis.core.home import Home
from jarvis.sessions.state import digest
from jarvis.workspace.folders import remove_tree
from jarvis.workspace.git import common_folder, environment, git

MAX_FILE_BYTES = 10 << 20

_SETTINGS = {
    "core_splitIndex": "false",
    "core_safecrlf": "false",
    "core_fsync": "none",
    "core_bigFileThreshold": str(MAX_FILE_BYTES),
    "diff_suppressBlankEmpty": "false",
}


class Store:
    def __init__(self, home: Home, repository: str) -> None:
        self.repository = repository
        self.folder = folder_of(home, repository)
        self._objects = self.folder / "objects"
        self._creating = threading.Lock()

    def git(self, *arguments: str, cwd: str | None = None, stdin: bytes = b"", index: Path | None = None) -> bytes:
        """Run git with the snapshots in sight, and return its output."""
        self._create()
        variables = environment(**_SETTINGS)
        variables["GIT_OBJECT_DIRECTORY"] = str(self._objects)
        variables["GIT_LITERAL_PATHSPECS"] = "1"
        if index:
            variables["GIT_INDEX_FILE"] = str(index)
        return run_bytes("git", *arguments, cwd=cwd or self.repository, stdin=stdin, env=variables, timeout=120)

    def text(self, *arguments: str, cwd: str | None = None, stdin: bytes = b"", index: Path | None = None) -> str:
        """Run git for a short answer, such as an id."""
        return os.fsdecode(self.git(*arguments, cwd=cwd, stdin=stdin, index=index)).removesuffix("\n")

    def tree_of(self, revision: str | None) -> str:
        """Return the tree of a commit, or the empty tree if there is no commit yet."""
        if not revision:
            return self.text("hash-object", "-t", "tree", "--stdin")
        return self.text("rev-parse", "--verify", "--end-of-options", f"{revision}^{{tree}}")

    def read(self, name: str) -> bytes:
        """Return the content of a blob, which is named by its id or as `TREE:PATH`."""
        try:
            size = int(self.text("cat-file", "-s", name))
        except JarvisError as error:
            raise NotFoundError("That version of the file is no longer kept.") from error
        if size > MAX_FILE_BYTES:
            raise JarvisError(f"That file is larger than {MAX_FILE_BYTES >> 20} MiB, so it is not shown.")
        return self.git("cat-file", "blob", name)

    @contextlib.contextmanager
    def scratch(self) -> Iterator[Path]:
        """Lend a folder for a private index and other passing files."""
        self._create()
        with tempfile.TemporaryDirectory(dir=self.folder, prefix="scratch-") as folder:
            yield Path(folder)

    def set_entries(self, index: Path, entries: Iterable[tuple[bytes, str, str]]) -> None:
        """Put each path in an index with its mode and blob. A mode of zeros removes it."""
        lines = b"".join(f"{mode} {blob}\t".encode() + path + b"\0" for path, mode, blob in entries)
        self.git("update-index", "-z", "--index-info", stdin=lines, index=index)

    def edited(self, tree: str, entries: Iterable[tuple[bytes, str, str]]) -> str:
        """Return a tree with some of its entries replaced."""
        with self.scratch() as scratch:
            index = scratch / "index"
            self.git("read-tree", tree, index=index)
            self.set_entries(index, entries)
            return self.text("write-tree", index=index)

    def keep_difference(self, one: str, other: str) -> None:
        """Copy here what only one of two trees holds. The user's `git gc` may delete what is merely borrowed."""
        listing = ("rev-list", "--objects", "--no-object-names")
        names = self.git(*listing, one, "--not", other) + self.git(*listing, other, "--not", one)
        pack = self.git("pack-objects", "--quiet", "--stdout", "--window=0", stdin=names)
        with self.scratch() as scratch:  # git unpacks no object that it can borrow
            variables = environment(**_SETTINGS) | {"GIT_OBJECT_DIRECTORY": str(scratch)}
            run_bytes("git", "unpack-objects", "-q", cwd=self.repository, stdin=pack, env=variables, timeout=120)
            for path in scratch.glob("??/*"):
                (self._objects / path.parent.name).mkdir(exist_ok=True)
                path.replace(self._objects / path.parent.name / path.name)

    def prune(self, kept: Iterable[str], before: float) -> None:
        """Delete the objects that were written before a time and that none of these trees holds."""
        names = "".join(f"{tree}\n" for tree in kept).encode()
        how = ("--objects", "--no-object-names", "--ignore-missing", "--missing=allow-any", "--stdin")
        needed = set(self.git("rev-list", *how, stdin=names).split())
        for path in self._objects.glob("??/*"):
            if (path.parent.name + path.name).encode() not in needed and path.stat().st_mtime < before:
                path.unlink()
        for path in self.folder.glob("scratch-*"):  # a crash left it
            if path.stat().st_mtime < before - 3600:
                remove_tree(path)

    def _create(self) -> None:
        """Make the store if it is missing. It is a bare repository, so plain git can read a snapshot there."""
        if not os.path.isdir(self.repository):
            raise NotFoundError(f"The repository {self.repository} no longer exists.")
        alternates = self._objects / "info" / "alternates"
        with self._creating:
            if not alternates.exists():
                hashing = git(self.repository, "rev-parse", "--show-object-format")
                how = ("--quiet", "--bare", "--template=", f"--object-format={hashing}")
                git(self.repository, "init", *how, str(self.folder))
                write_text(alternates, f"{common_folder(self.repository)}/objects\n")


def folder_of(home: Home, repository: str) -> Path:
    return home.root / "snapshots" / digest(repository, length=16)
