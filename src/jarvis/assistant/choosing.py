"""Which session the user means."""

import re
from collections.abc import Sequence

from jarvis.assistant.router.names import mentioned
from jarvis.harness.model import Session

_STEM = 5
_COMMON = frozenset("the and for with that this its one session agent work worki who about что это над котор".split())  # noqa: SIM905


def named(sessions: Sequence[Session], name: str) -> list[Session]:
    project = mentioned(name, [session.project for session in sessions if session.project])
    return [session for session in sessions if name == session.id or (project and session.project == project)]


def by_content(sessions: Sequence[Session], about: str) -> list[Session]:
    """Return the sessions whose work shares most words with the description, or all if none shares any."""
    scores = [len(_stems(about) & _stems(_work_of(session))) for session in sessions]
    return [session for session, score in zip(sessions, scores, strict=True) if score == max(scores)]


def fits(session: Session, about: str) -> bool:
    return bool(_stems(about) & _stems(_work_of(session)))


def _work_of(session: Session) -> str:
    facts = (session.project, session.title, session.branch, session.activity, *(task.text for task in session.tasks))
    return " ".join(fact for fact in facts if fact)


def _stems(text: str) -> set[str]:
    return {word.removesuffix("s")[:_STEM] for word in re.findall(r"[^\W_]{3,}", text.lower())} - _COMMON - {"thi"}
