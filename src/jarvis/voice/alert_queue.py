"""The alerts that wait to be said. Each line is worded when its turn comes, from what is still true."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from jarvis.core.previews import closing_question
from jarvis.core.printable import plain, shortened
from jarvis.core.redact import redact
from jarvis.sessions.events import InboxItem
from jarvis.sessions.state import State, by_urgency
from jarvis.voice.lines import Facts, group_of, line

_QUESTION_CHARACTERS = 200
_STALE_SECONDS = 120


class Line(NamedTuple):
    text: str
    items: frozenset[str] = frozenset()
    """The inbox items that it is about. When none of them is open any more, it is cut short."""


class AlertQueue:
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
        self._items.clear()
        self._news.clear()

    def take(self, inbox: list[InboxItem], states: Mapping[str, State], now: float, language: str) -> Line | None:
        """Remove and return the next line. Sessions that wait come first, then stopped ones, done ones and news."""
        fresh = [item for item in inbox if item.id in self._items and now - self._items[item.id] < _STALE_SECONDS]
        fresh.sort(key=by_urgency)
        group = [item for item in fresh if _group(item) == _group(fresh[0])]
        self._items = {item.id: self._items[item.id] for item in fresh[len(group) :]}
        if group:
            facts = [_facts(item, states.get(item.session), now) for item in group]
            return Line(line(facts, language), frozenset(item.id for item in group))
        news = [text for text, at in self._news.items() if now - at < _STALE_SECONDS]
        self._news.clear()
        if not news:
            return None
        return Line(" ".join(news))


def _group(item: InboxItem) -> str:
    return group_of("question" if item.asks else item.kind)


def _facts(item: InboxItem, state: State | None, now: float) -> Facts:
    if item.asks:
        question = shortened(closing_question(redact(item.detail)) or "", _QUESTION_CHARACTERS)
        return Facts("question", item.project, question=plain(question))
    if not state:
        return Facts(item.kind, item.project, item.tool)
    session = state.session
    left = [task for task in session.tasks if task.status != "completed"]
    kind: str = item.kind
    if kind == "failure" and session.status == "limit":
        kind = "limit"
    started = [task for task in left if task.status != "pending"]
    next_task = ""
    if left:
        next_task = (started or left)[0].text
    lifts_in = None
    if session.resets_at:
        lifts_in = session.resets_at - now
    changed_at = [at for _, at in state.edits if at >= (session.turn_started_at or 0)]
    return Facts(
        kind=kind,
        project=item.project,
        tool=item.tool,
        tasks_done=len(session.tasks) - len(left),
        tasks=len(session.tasks),
        next_task=next_task,
        files=len(changed_at),
        lifts_in=lifts_in,
    )
