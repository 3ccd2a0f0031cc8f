"""What history answers with. Plain dictionaries, because a search cannot wait for msgspec to load.

Times are seconds since the epoch.
"""

from typing import Literal, TypedDict

Role = Literal["user", "assistant", "tool", "result"]


class PastSession(TypedDict):
    """`kept_only` says that the transcript is gone and only the index has the text, so it cannot be resumed."""

    session: str
    harness: str
    project: str | None
    cwd: str | None
    title: str | None
    active_at: float
    kept_only: bool


class Hit(PastSession):
    """A message that matches. `matches` are the [start, end) of each match in `excerpt`, in code points.

    `position` is its place in the conversation, or in that of `subagent` if there is one.
    """

    excerpt: str
    matches: list[tuple[int, int]]
    role: Role
    at: float
    subagent: str | None
    position: int


class Exported(TypedDict):
    filename: str
    markdown: str


class IndexStatus(TypedDict):
    path: str
    size: int
    sessions: int
    messages: int
    kept_only: int
    excluded: list[str]
    erased: int
    problems: list[str]
