"""What a Codex rollout shows of a session's state. No hook tells of a failed turn, a plan or the effort."""

import contextlib
from collections.abc import Iterator
from typing import Any

from jarvis.harness import observations as seen
from jarvis.harness.codex.conversation import Json, parse_record, text_of
from jarvis.harness.codex.prompts import user_words
from jarvis.harness.codex.quota import windows_of
from jarvis.harness.codex.releases import FIRST_TO_RECORD_ERRORS
from jarvis.harness.installer import version_in
from jarvis.harness.model import Request
from jarvis.harness.tail import Tail

_FIRST_LINE_BYTES = 4 << 20
_UNANSWERED = "The turn ended with no answer. This release of Codex shows the reason only in its terminal."


def _heading(path: str) -> Json:
    with open(path, "rb") as rollout:
        record = parse_record(rollout.readline(_FIRST_LINE_BYTES))
    return record.payload if record and record.type == "session_meta" else {}


def session_of(path: str) -> tuple[str, str] | None:
    """The id and folder of the session that a rollout belongs to. None for a subagent's."""
    match _heading(path):
        case {"id": str(session), "cwd": str(cwd), **rest}:
            return None if rest.get("parent_thread_id") or isinstance(rest.get("source"), dict) else (session, cwd)
    return None


class Rollout(Tail):
    def __init__(self, session: str, path: str) -> None:
        super().__init__(path)
        self._session = session
        self.in_turn = False
        self._plan: Request | None = None
        self._resets_at: float | None = None
        self._owes_answer = self._counted = False
        """Of the turn under way."""
        self._review: str | None = None
        """A review's findings come as a message after it, and not with the end of its turn."""

    def read(self) -> Iterator[seen.Observation]:
        if self.grew():
            records = list(filter(None, map(parse_record, self.lines())))
            for record, at in zip(records, self.dated([record.at for record in records]), strict=True):
                payload = record.payload if record.type == "event_msg" else record.payload | {"type": record.type}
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
                self._plan, self._owes_answer, self._counted = None, False, False
                self._review = None
                yield seen.Prompted(session, at, None)
            case {"type": "item_completed", "item": {"type": "UserMessage", "content": content}}:
                yield seen.Prompted(session, at, user_words(text_of(content)))
            case {"type": "user_message", "message": str(text)}:
                self._owes_answer = True
                yield seen.Prompted(session, at, user_words(text))
            case {"type": "exited_review_mode"} | {"type": "item_completed", "item": {"type": "ExitedReviewMode"}}:
                self._owes_answer, self._review = False, ""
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
                limit = error.get("codex_error_info") == "usage_limit_exceeded"
                yield seen.Failed(session, at, message, limit, self._resets_at if limit else None)
            case {"type": "task_complete", "last_agent_message": None} if self._failed_silently():
                resets_at = self._resets_at if self._counted and (self._resets_at or 0) > at else None
                message = "The usage limit is reached." if resets_at else _UNANSWERED
                yield seen.Failed(session, at, message, bool(resets_at), resets_at)
            case {"type": "task_complete"}:
                yield seen.Stopped(session, at, _text(payload.get("last_agent_message")) or self._review or "")
                if self._plan:
                    yield seen.Asked(session, at, self._plan)

    def _failed_silently(self) -> bool:
        """Older releases end a failed turn just as any other, less its answer."""
        with contextlib.suppress(OSError):
            if self._owes_answer and not self._plan:
                return () < version_in(str(_heading(self.path).get("cli_version"))) < FIRST_TO_RECORD_ERRORS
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
    return value if isinstance(value, str) else None
