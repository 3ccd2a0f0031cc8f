"""Actions that comment on a diff, mark what has been read, and send the comments to the agent."""

import asyncio
import secrets
from typing import Annotated, Literal

from msgspec import Meta, Struct
from msgspec.structs import replace

from jarvis.core.actions import action
from jarvis.core.errors import InvalidError, NotFoundError
from jarvis.core.feature import Context, Feature
from jarvis.core.gate import RunAction, current_caller
from jarvis.review.comments import as_message, placed, quote_of
from jarvis.review.model import LineComment, ObjectId, ReviewNotes, Side
from jarvis.review.recorder import Recorder
from jarvis.review.subjects import Subject, Subjects
from jarvis.review.viewing import BetweenTrees, InScope, Reviewed, Viewing

MAX_COMMENTS = 200
MAX_COMMENTED_LINES = 500

LineNumber = Annotated[int, Meta(ge=1)]
CommentText = Annotated[str, Meta(max_length=10_000)]


class AddComment(Reviewed, frozen=True):
    unaudited = ("text",)

    tree: Annotated[ObjectId, Meta(description="The diff's `tree`, or for the old side its `base`.")]
    path: str
    line: LineNumber
    text: CommentText
    end_line: LineNumber | None = None
    side: Side = "new"


class EditComment(Reviewed, frozen=True):
    unaudited = ("text",)

    id: str
    text: Annotated[CommentText, Meta(description="The new text. Without any, the comment is deleted.")] = ""


class MarkViewed(Reviewed, frozen=True):
    path: Annotated[str, Meta(max_length=4096)]
    blob: Annotated[str | None, Meta(description="What was viewed. Null takes the mark away.")]


class FinishReview(Reviewed, frozen=True):
    unaudited = ("text",)

    tree: Annotated[ObjectId, Meta(description="The tree that you have read.")]
    text: Annotated[CommentText, Meta(description="Words to go before the comments.")] = ""


class ReviewSent(Struct, frozen=True):
    """How many comments went. `receipt` is null if there was nothing to send."""

    comments: int
    receipt: Literal["delivered", "queued"] | None


class Commenting(Feature):
    def __init__(
        self, context: Context, subjects: Subjects, recorder: Recorder, viewing: Viewing, run_action: RunAction
    ) -> None:
        super().__init__(context)
        self._subjects = subjects
        self._recorder = recorder
        self._viewing = viewing
        self._run_action = run_action
        self._sending: set[str] = set()

    @action("review.notes", "read")
    async def notes(self, params: BetweenTrees) -> ReviewNotes:
        """Your comments, at the lines where their code is in this diff, and the files that you have viewed."""
        subject = self._subjects.for_reading(params.name)
        store = self._recorder.store_of(subject.repository)
        review = self._subjects.review_of(subject)
        comments = await asyncio.to_thread(placed, store, review.comments, params.base, params.tree)
        return ReviewNotes(comments, review.viewed, bool(review.undos))

    @action("review.comment", "control")
    async def comment(self, params: AddComment) -> LineComment:
        """Comment on some lines. The comment is kept until `review.send` sends it."""
        subject = self._subjects.find(params.name)
        end_line = params.end_line or params.line
        if not params.text.strip():
            raise InvalidError("The comment is empty.")
        if end_line - params.line >= MAX_COMMENTED_LINES:
            raise InvalidError(f"A comment can cover {MAX_COMMENTED_LINES} lines.")
        store = self._recorder.store_of(subject.repository)
        quote = await asyncio.to_thread(quote_of, store, params.tree, params.path, params.line, end_line)
        comment = LineComment(
            id=secrets.token_hex(4),
            path=params.path,
            side=params.side,
            tree=params.tree,
            line=params.line,
            end_line=end_line,
            quote=quote[:50_000],
            text=params.text.strip(),
        )
        comments = list(self._subjects.review_of(subject).comments)
        if len(comments) >= MAX_COMMENTS:
            oldest_sent = next((each for each in comments if each.receipt), None)
            if not oldest_sent:
                raise InvalidError(f"{MAX_COMMENTS} comments are waiting. Send them first.")
            comments.remove(oldest_sent)
        self._recorder.update(subject, comments=(*comments, comment))
        return comment

    @action("review.edit", "control")
    async def edit(self, params: EditComment) -> str:
        """Change a comment's text, after which it waits to be sent again, or delete the comment."""
        subject = self._subjects.find(params.name)
        comments = {each.id: each for each in self._subjects.review_of(subject).comments}
        if params.id not in comments:
            raise NotFoundError("That comment no longer exists.")
        if params.text.strip():
            comments[params.id] = replace(comments[params.id], text=params.text.strip(), receipt=None)
            outcome = "changed"
        else:
            del comments[params.id]
            outcome = "deleted"
        self._recorder.update(subject, comments=tuple(comments.values()))
        return outcome

    @action("review.viewed", "control")
    async def viewed(self, params: MarkViewed) -> dict[str, str]:
        """Mark a file as viewed. The mark counts until the file changes again."""
        subject = self._subjects.find(params.name)
        viewed = dict(self._subjects.review_of(subject).viewed)
        viewed.pop(params.path, None)
        if params.blob is not None:
            viewed[params.path] = params.blob
        self._recorder.update(subject, viewed=viewed)
        return viewed

    @action("review.send", "control")
    async def send(self, params: FinishReview) -> ReviewSent:
        """Finish a review: send the waiting comments as one reply, and start "since my last review" from this tree."""
        subject = self._subjects.find(params.name)
        if subject.key in self._sending:
            raise InvalidError("These comments are being sent already.")
        self._sending.add(subject.key)
        try:
            return await self._send(subject, params)
        finally:
            self._sending.remove(subject.key)

    async def _send(self, subject: Subject, params: FinishReview) -> ReviewSent:
        store = self._recorder.store_of(subject.repository)
        tree = await asyncio.to_thread(store.tree_of, params.tree)
        now = await self._viewing.outline(subject, InScope(params.name))
        waiting = [each for each in self._subjects.review_of(subject).comments if not each.receipt]
        message = as_message(await asyncio.to_thread(placed, store, waiting, now.base, now.tree), params.text)
        receipt = None
        if message:
            receipt = await self._deliver(subject, message)
        comments = []
        for comment in self._subjects.review_of(subject).comments:
            if comment in waiting:
                comments.append(replace(comment, receipt=receipt))
            else:
                comments.append(comment)
        self._recorder.update(subject, comments=tuple(comments), reviewed_tree=tree, reviewed_base=now.base)
        return ReviewSent(len(waiting), receipt)

    async def _deliver(self, subject: Subject, message: str) -> Literal["delivered", "queued"]:
        """Send a message by the subject's own route, with the caller's own rights."""
        caller = current_caller()
        ticket = subject.ticket
        if ticket and (ticket.state == "working" or not ticket.files):
            await self._run_action("fleet.message", {"id": ticket.id, "text": message}, caller)
            return "queued"
        if ticket:
            rejection = {"id": ticket.id, "commit": ticket.commit, "findings": message}
            await self._run_action("fleet.reject", rejection, caller)
            return "queued"
        if not subject.session:
            raise InvalidError("No session is open in that workspace. Your comments are kept until you start one.")
        receipt = await self._run_action("sessions.reply", {"session": subject.session.id, "text": message}, caller)
        return "delivered" if receipt == "delivered" else "queued"
