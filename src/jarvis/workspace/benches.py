"""A bench is a folder in which one commit is checked. Nothing that an earlier check left there helps a later one.

It is no worktree of the user's repository. Jarvis fills it through an index of its own, and the `.git` that commands
find there is a throwaway repository that borrows the user's objects. So hooks and installers may write it, and they
see none of the user's git settings. The methods block.
"""

import contextlib
import fcntl
import itertools
import os
import re
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from jarvis.core.errors import JarvisError
from jarvis.core.home import Home
from jarvis.workspace import submodules
from jarvis.workspace.folders import remove_tree, store_of
from jarvis.workspace.git import common_folder, git, git_with, user_setting
from jarvis.workspace.merging import Merged, merge_into

_WHOLE_AND_PLAIN = dict.fromkeys(
    ("core_sparseCheckout", "index_sparse", "core_splitIndex", "core_untrackedCache", "core_bare"), "false"
)


class Bench:
    def __init__(self, repository: str, slot: Path) -> None:
        self.repository = repository
        self.folder = str(slot / "tree" / os.path.basename(repository))  # some projects read their folder's name
        self._common = common_folder(repository)
        self._index = slot / "index"
        self._variables = {"GIT_DIR": self._common, "GIT_WORK_TREE": self.folder, "GIT_INDEX_FILE": str(self._index)}

    def git(self, *arguments: str, stdin: str = "") -> str:
        """Run git on the bench's files, with the user's repository and not the throwaway one."""
        return git_with(self._variables, self.folder, *arguments, stdin=stdin, **_WHOLE_AND_PLAIN)

    def paths(self, command: str, *arguments: str) -> list[str]:
        return self.git(command, "-z", *arguments).split("\0")[:-1]

    def check_out(self, commit: str, kept: Sequence[str] = ()) -> None:
        """Leave exactly this commit's files there, and the folders in `kept`."""
        os.makedirs(self.folder, exist_ok=True)
        Path(f"{self._index}.lock").unlink(missing_ok=True)
        remove_tree(Path(self.folder, ".git"))
        try:
            self._reset(commit, kept)
        except JarvisError:  # a test may have left a folder that cannot be written, or the index may be another clone's
            remove_tree(Path(self.folder))
            self._index.unlink(missing_ok=True)
            os.makedirs(self.folder)
            self._reset(commit, kept)

    def touch_manifests(self) -> None:
        """Make uv build the project again. It reuses a cached build while these files keep their times."""
        for name in self.paths("ls-files", "--", ":(glob)**/pyproject.toml", ":(glob)**/setup.py"):
            os.utime(f"{self.folder}/{name}", follow_symlinks=False)

    def open_for_commands(self, head: str, branch: str) -> None:
        """Add the throwaway repository and the submodules. What is checked out beyond `head` shows as staged."""
        own = Path(self.folder, ".git")
        remove_tree(own)
        hashing = git(self.repository, "rev-parse", "--show-object-format")
        in_files = {"GIT_DEFAULT_REF_FORMAT": "files"}
        git_with(in_files, self.folder, "init", "--quiet", "--template=", f"--object-format={hashing}")
        (own / "objects/info/alternates").write_text(f"{self._common}/objects\n")
        if os.path.exists(f"{self._common}/shallow"):
            shutil.copy(f"{self._common}/shallow", own)
        # Versions are often worked out from tags, and changes from the other branches.
        listed = ("for-each-ref", "--format=%(objectname) %(refname)%0a", "refs/tags", "refs/heads", "refs/remotes")
        (own / "packed-refs").write_text(git(self.repository, *listed).replace("\n\n", "\n"))
        (own / "HEAD").write_text(f"ref: refs/heads/{branch}\n")
        git(self.folder, "update-ref", "HEAD", head)
        origin = user_setting(self.repository, "remote.origin.url")
        if origin:
            git(self.folder, "config", "remote.origin.url", re.sub(r"(?<=://)[^/]*@", "", origin))  # without its login
        shutil.copy2(self._index, own / "index")
        submodules.empty(self.folder, force=True)  # `clean` passes them over
        submodules.fill(self.repository, self.folder)

    def restore(self, commit: str, files: Sequence[str]) -> None:
        """Put these files as that commit has them."""
        arguments = (f"--source={commit}", "--staged", "--worktree", "--pathspec-from-file=-", "--pathspec-file-nul")
        self.git("--literal-pathspecs", "restore", *arguments, stdin="\0".join(files))

    def merge(self, *, base: str, change: str, target: str) -> Merged:
        """Return the target's tree with what `change` has done since `base`."""
        if base == target:
            return Merged(git(self.repository, "rev-parse", f"{change}^{{tree}}"), [])
        os.makedirs(self.folder, exist_ok=True)
        self.check_out(target)
        return merge_into(
            self.folder, base=base, change=change, target=target, checked_out=target, variables=self._variables
        )

    def _reset(self, commit: str, kept: Sequence[str]) -> None:
        self.git("read-tree", "--reset", "-u", commit)
        self.git("clean", "-ffdxq", *(f"--exclude=/{name}" for name in kept))


@contextlib.contextmanager
def free_bench(home: Home, repository: str, purpose: str = "check") -> Iterator[Bench]:
    """Take the first of the project's benches that nobody is using."""
    for number in itertools.count(1):
        slot = store_of(home, repository) / f"{purpose}-{number}"
        slot.mkdir(exist_ok=True)
        with open(slot / "lock", "a") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                continue
            yield Bench(repository, slot)
            return
