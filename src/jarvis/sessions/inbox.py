"""Actions that show the inbox and answer what is in it."""

import contextlib
import time
from collections.abc import Iterator
from typing import Annotated

from msgspec import Meta

from jarvis.core.actions import Params, action
from jarvis.core.errors import InvalidError, NotFoundError
from jarvis.core.feature import Context, Feature
from jarvis.core.gate import describe_call
from jarvis.harness.model import Answer, Choice, Question, Request
from jarvis.harness.observations import Resolved
from jarvis.sessions.events import InboxItem
from jarvis.sessions.intake import Intake
from jarvis.sessions.picks import picks_in
from jarvis.sessions.replies import Replies, Text
from jarvis.sessions.state import State, choices_for, item_id, items_of
from jarvis.sessions.tracker import Tracker

_VERBS = {
    "approve": "approved",
    "approve_session": "approved for the session",
    "deny": "denied",
    "answer": "answered",
    "dismiss": "dismissed",
}


class OneItem(Params, frozen=True):
    id: Annotated[str, Meta(description="The item's whole id.")]


class Approve(OneItem, frozen=True, omit_defaults=True):  # a machine on an earlier release knows no fingerprint
    for_session: Annotated[bool, Meta(description="Also allow what the item's `session_scope` describes.")] = False
    fingerprint: Annotated[str, Meta(description="The item's, as shown. It fails if that has changed.")] = ""


class Deny(OneItem, frozen=True):
    reason: Text = ""


class Pick(OneItem, frozen=True):
    answers: Annotated[
        tuple[tuple[Text, ...], ...], Meta(description="For each question in order: option labels, or free text.")
    ] = ()
    typed: Annotated[
        tuple[Text, ...],
        Meta(
            description="Or, for each question, what a person typed: labels in any case, their numbers, or free text."
        ),
    ] = ()


class Inbox(Feature):
    def __init__(self, context: Context, tracker: Tracker, intake: Intake, replies: Replies) -> None:
        super().__init__(context)
        self._tracker = tracker
        self._intake = intake
        self._replies = replies
        self._answering: set[str] = set()

    @action("inbox.list", "read")
    async def items(self, params: Params) -> list[InboxItem]:
        """Open requests, failures and unread results, most urgent first."""
        return self._tracker.inbox()

    @action("inbox.approve", "control")
    async def approve(self, params: Approve) -> str:
        """Allow a permission request, or accept a plan."""
        answer = Answer("approve_session" if params.for_session else "approve")
        return await self._answer(params.id, answer, shown=params.fingerprint)

    @action("inbox.deny", "control")
    async def deny(self, params: Deny) -> str:
        """Refuse a request. The agent is told the reason and carries on."""
        return await self._answer(params.id, Answer("deny", params.reason.strip()))

    @action("inbox.answer", "control")
    async def answer(self, params: Pick) -> str:
        """Answer the questions of a request."""
        if params.answers and params.typed:
            raise InvalidError("Give `answers` or `typed`, not both.")
        return await self._answer(params.id, Answer("answer", picks=params.answers), params.typed)

    @action("inbox.dismiss", "control")
    async def dismiss(self, params: OneItem) -> str:
        """Mark a result or a failure as read."""
        return await self._answer(params.id, Answer("dismiss"))

    async def _answer(self, item: str, answer: Answer, typed: tuple[str, ...] = (), shown: str = "") -> str:
        for source in self._tracker.sources:
            for request, found in source.entries():
                if found.id == item and item not in self._answering:
                    _admit(found, shown)
                    answer = _checked(request, found.choices, answer, typed)
                    with self._claimed(item):
                        await source.answer(found, request, answer)
                    return _VERBS[answer.choice]
        # The terminal may have answered a moment ago, and the first answer wins.
        await self._intake.refresh(self._find(item)[0].session.id)
        state, request = self._find(item)
        _admit(next(found for found in items_of(state) if found.id == item), shown)
        answer = _checked(request, choices_for(request), answer, typed)
        session = state.session
        with self._claimed(item):
            if answer.choice == "answer" and not request.blocking:
                await self._replies.send(session.id, _as_reply(request.questions, answer))
            elif answer.choice != "dismiss":
                await self._tracker.watcher_of(session).answer(session, request, answer)
        self._tracker.apply(session.harness, [Resolved(session.id, time.time(), request.key)])
        self.context.journal.commit()
        return _VERBS[answer.choice]

    @contextlib.contextmanager
    def _claimed(self, item: str) -> Iterator[None]:
        self._answering.add(item)
        try:
            yield
        finally:
            self._answering.remove(item)

    def _find(self, item: str) -> tuple[State, Request]:
        for state in self._tracker.states.values():
            for entry in (*state.requests, *state.notices):
                if item_id(state, entry.request) == item and item not in self._answering:
                    return state, entry.request
        raise NotFoundError(f"Request {item} is no longer open, or never was. Nothing was sent.")


def _admit(item: InboxItem, shown: str) -> None:
    """Note the item for the audit log, and raise an error if it is no longer what the caller was shown."""
    ran_in = item.cwd if item.format == "command" and item.project_folder else None
    describe_call(item.summary, project=item.project, session=item.session, title=item.title, ran_in=ran_in)
    if shown and shown != item.fingerprint:
        raise InvalidError(f"Request {item.id} has changed since it was shown. Nothing was sent.")


def _checked(request: Request, choices: tuple[Choice, ...], answer: Answer, typed: tuple[str, ...]) -> Answer:
    """Return the answer to send, with typed text read as picks, or raise an error if it does not fit the request."""
    if typed:
        answer = Answer("answer", picks=picks_in(typed, request.questions))
    if not choices:
        raise InvalidError("Jarvis cannot reach this request. Answer in the terminal.")
    if answer.choice not in choices:
        offered = " or ".join(_VERBS[choice] for choice in choices)
        raise InvalidError(f"This {request.kind} cannot be {_VERBS[answer.choice]}. It can be {offered}.")
    if answer.choice == "answer":
        if len(answer.picks) != len(request.questions):
            raise InvalidError(f"It takes {len(request.questions)} answer(s), one a question; got {len(answer.picks)}.")
        for question, picks in zip(request.questions, answer.picks, strict=True):
            if not picks or not all(pick.strip() for pick in picks):
                raise InvalidError(f"The answer to {question.text!r} is empty.")
            if len(picks) > 1 and not question.multiple:
                raise InvalidError(f"{question.text!r} takes one choice, not {len(picks)}.")
    return answer


def _as_reply(questions: tuple[Question, ...], answer: Answer) -> str:
    return "\n\n".join(f"{q.text}\n{', '.join(picks)}" for q, picks in zip(questions, answer.picks, strict=True))
