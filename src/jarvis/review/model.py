"""What a review shows and stores. A `tree` or a `base` is the id of a git tree, and a `blob` that of a file in it."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from jarvis.core.events import Event

Scope = Literal["branch", "uncommitted", "turn", "since_review"]
Side = Literal["old", "new"]
ObjectId = Annotated[str, Meta(pattern=r"\A(?:[0-9a-f]{40}|[0-9a-f]{64})\Z")]


class FileDiff(Struct, frozen=True, kw_only=True):
    """One changed file. `patch` holds its hunks, and is null if they must be asked for by the file's path."""

    path: str
    old_path: str
    status: Literal["added", "deleted", "modified", "renamed"]
    old_blob: str | None
    new_blob: str | None
    old_mode: str
    new_mode: str
    added: int
    removed: int
    binary: bool
    folded: bool
    """It is a lock file or a huge change, which few people read."""
    patch: str | None


class Turn(Struct, frozen=True):
    """The files before and after one turn of a session, or one round of a ticket. `after` is null until it ends."""

    number: int
    started_at: float
    before: str
    after: str | None = None


class LineComment(Struct, frozen=True, kw_only=True):
    """A comment on the lines `line` to `end_line` of a file in `tree`, which read `quote` when it was written."""

    id: str
    path: str
    side: Side
    tree: str
    line: int
    end_line: int
    quote: str
    text: str
    receipt: Literal["delivered", "queued"] | None = None
    """It is null until the comment has been sent."""
    outdated: bool = False
    """Its lines have changed since, so `line` is only the nearest place."""


class Undone(Struct, frozen=True):
    """The files before and after an undo."""

    before: str
    after: str


class Review(Struct, frozen=True, kw_only=True):
    """All that is stored about the changes of one session or ticket."""

    repository: str
    folder: str
    first_commit: str | None = None
    """What was checked out when Jarvis first saw the session."""
    turns: tuple[Turn, ...] = ()
    """The turns that changed a file, and the latest one."""
    undos: tuple[Undone, ...] = ()
    comments: tuple[LineComment, ...] = ()
    viewed: dict[str, str] = {}
    """The blob that the user has viewed, by path."""
    reviewed_tree: str | None = None
    reviewed_base: str | None = None

    def trees(self) -> set[str]:
        """Return the snapshots that it needs."""
        trees = {self.reviewed_tree, *(comment.tree for comment in self.comments)}
        for turn in self.turns:
            trees.update((turn.before, turn.after))
        for undo in self.undos:
            trees.update((undo.before, undo.after))
        return {tree for tree in trees if tree}


class ReviewDiff(Struct, frozen=True, kw_only=True):
    """The changes of a session or a ticket in one scope, from `base` to `tree`."""

    kind: Literal["session", "ticket"]
    folder: str
    git_dir: str
    """A bare repository in which git can read `base` and `tree`."""
    base: str
    tree: str
    branch_base: str
    """The commit at which the whole branch starts, whatever the scope is."""
    target: str | None
    """The branch that the work would merge into."""
    files: list[FileDiff]
    turn: int | None
    turns: list[Turn]
    notes: list[str]
    """What the reader must know, such as that another session works in the same checkout."""


class ReviewNotes(Struct, frozen=True):
    """What the user has added to a diff. The comments are at the lines where their code is now."""

    comments: list[LineComment]
    viewed: dict[str, str]
    can_redo: bool


class ReviewChanged(Event, frozen=True, tag="review.changed"):
    """The comments, the viewed marks or the undos of a session or a ticket have changed."""

    id: str


class WorkspacesChanged(Event, frozen=True, tag="workspaces.changed"):
    """A session's workspace was made or archived."""
