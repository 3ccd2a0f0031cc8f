"""The alerts that wait to be said. Each line is worded when its turn comes, from what is still true."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from jarvis.sessions.events import InboxItem
from jarvis.sessions.state import State, by_urgency
from jarvis.voice.lines import Facts, group_of, line

_STALE_SECONDS = 120


class Line(NamedTuple):
    text: str
    items: frozenset[str] = frozenset()
    """The inbox items that it tells of. When none is left, it is cut short."""


class Agenda:
    def __init__(self) -> None:
        self._items: dict[str, float] = {}
        self._news: dict[str, float] = {}

    def __bool__(self) -> bool:
        return bool(self._items or self._news)

    def add_items(self, items: Collection[str], now: float) -> None:
        self._items |= dict.fromkeys(items, now)

    def add_news(self, text: str, now: float) -> None:
        self._news[text] = now

    def clear(self) -> None:
        self._items, self._news = {}, {}

    def take(self, inbox: list[InboxItem], states: Mapping[str, State], now: float, *, russian: bool) -> Line | None:
        """Waiting comes before stopped, that before done, and news last."""
        fresh = [item for item in inbox if item.id in self._items and now - self._items[item.id] < _STALE_SECONDS]
        fresh.sort(key=by_urgency)
        pile = [item for item in fresh if group_of(item.kind) == group_of(fresh[0].kind)]
        self._items = {item.id: self._items[item.id] for item in fresh[len(pile) :]}
        if pile:
            facts = [_facts(item, states.get(item.session), now) for item in pile]
            return Line(line(facts, russian=russian), frozenset(item.id for item in pile))
        news, self._news = [text for text, at in self._news.items() if now - at < _STALE_SECONDS], {}
        return Line(" ".join(news)) if news else None


def _facts(item: InboxItem, state: State | None, now: float) -> Facts:
    if not state:
        return Facts(item.kind, item.project, item.tool)
    session = state.session
    left = [task for task in session.tasks if task.status != "completed"]
    return Facts(
        kind="limit" if item.kind == "failure" and session.status == "limit" else item.kind,
        project=item.project,
        tool=item.tool,
        tasks_done=len(session.tasks) - len(left),
        tasks=len(session.tasks),
        next_task=min(left, key=lambda task: task.status == "pending").text if left else "",
        files=sum(at >= (session.turn_started_at or 0) for _, at in state.edits),
        lifts_in=session.resets_at - now if session.resets_at else None,
    )
