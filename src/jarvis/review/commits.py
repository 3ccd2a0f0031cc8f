"""Committing a snapshot to the branch of its checkout, when the user asks for that. It blocks."""

from jarvis.core.errors import InvalidError
from jarvis.review.store import Store
from jarvis.workspace.git import commit_of, common_folder, git, identity, succeeds


def commit_snapshot(store: Store, root: str, tree: str, message: str) -> None:
    """Commit exactly this tree, unless the branch has it already. No file of the checkout is written."""
    head = commit_of(root, "HEAD")
    if not head or not succeeds(root, "symbolic-ref", "--quiet", "HEAD"):
        raise InvalidError(f"{root} is on no branch, or has no commit yet. Nothing was committed.")
    old_tree = store.tree_of(head)
    if tree == old_tree:
        return
    # Until now, the snapshot's new objects were only in Jarvis's store.
    objects = store.git("rev-list", "--objects", "--no-object-names", tree, "--not", old_tree)
    store.git("pack-objects", "--quiet", "--local", f"{common_folder(root)}/objects/pack/pack", stdin=objects)
    commit = git(root, "commit-tree", tree, "-p", head, stdin=f"{message}\n", **identity(root))
    git(root, "read-tree", "--reset", commit)  # first, as it is what fails if another git holds the index
    git(root, "update-ref", "-m", "commit: by Jarvis", "HEAD", commit, head)
    succeeds(root, "update-index", "-q", "--refresh")
