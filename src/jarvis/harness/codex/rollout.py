"""What a Codex rollout shows of a session's state. No hook tells of a failed turn, a plan or the effort."""

import contextlib
from collections.abc import Iterator
from typing import Any

from jarvis.core import reading
from jarvis.harness import observations as seen
from jarvis.harness.codex.conversation import Json, parse_record, text_of
from jarvis.harness.codex.prompts import user_words
from jarvis.harness.codex.quota import windows_of
from jarvis.harness.codex.releases import FIRST_TO_RECORD_ERRORS
from jarvis.harness.installer import is_older, version_in
from jarvis.harness.model import Request
from jarvis.harness.tail import Tail

_FIRST_LINE_BYTES = 4 << 20
_UNANSWERED = "The turn ended with no answer. This release of Codex shows the reason only in its terminal."


def _heading(path: str) -> Json:
    def first_line() -> bytes:
        with reading.open_regular(path) as rollout:
            return rollout.readline(_FIRST_LINE_BYTES)

    record = parse_record(reading.bounded(path, first_line))
    if record and record.type == "session_meta":
        return record.payload
    return {}


def session_of(path: str) -> tuple[str, str] | None:
    """Return the id and folder of the session that a rollout belongs to, or None if it is a subagent's."""
    match _heading(path):
        case {"id": str(session), "cwd": str(cwd), **rest}:
            if not rest.get("parent_thread_id") and not isinstance(rest.get("source"), dict):
                return session, cwd
    return None


class Rollout(Tail):
    def __init__(self, session: str, path: str) -> None:
        super().__init__(path)
        self._session = session
        self.in_turn = False
        self._plan: Request | None = None
        self._resets_at: float | None = None
        self._owes_answer = False
        """Whether the turn under way began with a prompt, and so should end with an answer."""
        self._counted = False
        """Whether the turn under way has reported its tokens and quota."""
        self._review: str | None = None
        """A review's findings come as a message after it, and not with the end of its turn."""

    def read(self) -> Iterator[seen.Observation]:
        """Yield what the records that were added since the last call say of the session."""
        if not self.grew():
            return
        records = [record for record in map(parse_record, self.lines()) if record]
        for record, at in zip(records, self.dated([record.at for record in records]), strict=True):
            payload = record.payload
            if record.type != "event_msg":
                payload = payload | {"type": record.type}
            if payload.get("type") in ("task_started", "task_complete", "turn_aborted"):
                self.in_turn = payload["type"] == "task_started"
            yield from self._observe(payload, at)
        yield seen.Described(self._session, self.modified_at, transcript_size=self.offset)

    def _observe(self, payload: Json, at: float) -> Iterator[seen.Observation]:
        session = self._session
        match payload:
            case {"type": "turn_context", "model": str(model)}:
                yield seen.Described(session, at, model=model, effort=_text(payload.get("effort")))
            case {"type": "thread_settings_applied", "thread_settings": {"model": str(model), **settings}}:
                yield seen.Described(session, at, model=model, effort=_text(settings.get("reasoning_effort")))
            case {"type": "task_started"}:
                self._plan = None
                self._owes_answer = False
                self._counted = False
                self._review = None
                yield seen.Prompted(session, at, None)
            case {"type": "item_completed", "item": {"type": "UserMessage", "content": content}}:
                yield seen.Prompted(session, at, user_words(text_of(content)))
            case {"type": "user_message", "message": str(text)}:
                self._owes_answer = True
                yield seen.Prompted(session, at, user_words(text))
            case {"type": "exited_review_mode"} | {"type": "item_completed", "item": {"type": "ExitedReviewMode"}}:
                self._owes_answer = False
                self._review = ""
            case {"item": {"type": "AgentMessage", "content": content}} if self._review is not None:
                self._review = text_of(content)
            case {"type": "agent_message", "message": str(text)} if self._review is not None:
                self._review = text
            case {"type": "item_completed", "item": {"type": "Plan", "id": str(key), "text": str(text)}}:
                summary = text.strip().partition("\n")[0].lstrip("# ")
                self._plan = Request(
                    key=key, kind="plan", summary=summary, detail=text, format="markdown", blocking=False
                )
            case {"type": "token_count"}:
                self._counted = True
                yield from self._counts(payload, at)
            case {"type": "turn_aborted"}:
                yield seen.Interrupted(session, at)
            case {"type": "task_complete", "error": {"message": str(message), **error}}:
                if error.get("codex_error_info") == "usage_limit_exceeded":
                    yield seen.Failed(session, at, message, limit=True, resets_at=self._resets_at)
                else:
                    yield seen.Failed(session, at, message)
            case {"type": "task_complete", "last_agent_message": None} if self._failed_silently():
                if self._counted and self._resets_at and self._resets_at > at:
                    yield seen.Failed(session, at, "The usage limit is reached.", limit=True, resets_at=self._resets_at)
                else:
                    yield seen.Failed(session, at, _UNANSWERED)
            case {"type": "task_complete"}:
                yield seen.Stopped(session, at, _text(payload.get("last_agent_message")) or self._review or "")
                if self._plan:
                    yield seen.Asked(session, at, self._plan)

    def _failed_silently(self) -> bool:
        """Return whether a turn with no answer has failed. Older releases record nothing else of a failure."""
        with contextlib.suppress(OSError):
            if self._owes_answer and not self._plan:
                return is_older(version_in(str(_heading(self.path).get("cli_version"))), FIRST_TO_RECORD_ERRORS)
        return False

    def _counts(self, payload: Json, at: float) -> Iterator[seen.Observation]:
        match payload.get("info"):
            case {"last_token_usage": {"total_tokens": int(tokens)}, "model_context_window": int() | None as window}:
                # `true` fits these patterns too, and a state that held it could not be loaded again.
                yield seen.Described(
                    self._session, at, context_tokens=int(tokens), context_window=int(window or 0) or None
                )
        full = [resets_at for _, used, resets_at in windows_of(payload.get("rate_limits"), at) if used >= 100]
        self._resets_at = max(filter(None, full), default=None)


def _text(value: Any) -> str | None:
    if isinstance(value, str):
        return value
    return None
