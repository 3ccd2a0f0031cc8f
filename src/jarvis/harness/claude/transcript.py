"""What a Claude Code transcript shows of a session's state, for when hooks are late or missing."""

import time
from collections.abc import Iterator

from jarvis.harness import observations as seen
from jarvis.harness.claude import tools
from jarvis.harness.claude.conversation import INTERRUPTED, Row, parse_row, user_words
from jarvis.harness.claude.resets import reset_time
from jarvis.harness.tail import Tail

_STOP_HOOK_SECONDS = 2
_SENT_BACK = "Stop hook feedback:"


class Transcript(Tail):
    def __init__(self, session: str, path: str) -> None:
        super().__init__(path)
        self._session = session
        self._final: seen.Stopped | None = None
        self.turn_ended_at = 0.0

    def read(self) -> Iterator[seen.Observation]:
        if not self.grew():
            return
        rows = [row for row in map(parse_row, self.lines()) if row and not row.is_sidechain]
        for row, at in zip(rows, self.dated([row.at for row in rows]), strict=True):
            # An interrupt that is the newest record is the newest news, whatever time it was stamped with.
            late = row is rows[-1] and row.type == "user" and row.text.startswith(INTERRUPTED)
            yield from self._observe(row, max(at, self.modified_at) if late else at)
        yield seen.Described(self._session, self.modified_at, transcript_size=self.offset)

    def take_final_answer(self, *, idle: bool) -> seen.Stopped | None:
        """An answer ends the work only if no background task follows. The Stop hook knows, so it goes first."""
        if (final := self._final) and (idle or abs(time.time() - final.at) > _STOP_HOOK_SECONDS):
            self._final = None
            return final
        return None

    def _observe(self, row: Row, at: float) -> Iterator[seen.Observation]:
        session = self._session
        if row.type == "assistant":
            yield from self._from_model(row, at)
        elif row.type == "user" and not row.is_compact_summary:
            yield from (seen.ToolFinished(session, at, b.tool_use_id) for b in row.blocks if b.type == "tool_result")
            if row.text.startswith(INTERRUPTED):
                self._final = None
                yield seen.Interrupted(session, at)
            elif row.is_meta and row.text.startswith(_SENT_BACK):
                self._final = None
                yield seen.Working(session, at)
            elif not row.is_meta and (words := user_words(row.text)) and not words.startswith("/compact"):
                self._final = None
                yield seen.Prompted(session, at, words)
        elif row.subtype == "turn_duration":
            self.turn_ended_at = at
        elif row.compact_metadata:
            yield seen.Described(session, at, context_tokens=row.compact_metadata.post_tokens)
        elif title := row.custom_title or row.ai_title:
            yield seen.Described(session, at, title=title)

    def _from_model(self, row: Row, at: float) -> Iterator[seen.Observation]:
        session, body = self._session, row.message
        self._final = None
        if row.is_api_error_message:
            resets_at = row.quota_limits.resets_at if row.quota_limits else reset_time(row.text, at)
            yield seen.Failed(session, at, row.text, row.api_error == "usage_limit_reached", resets_at)
            return
        if body.model == "<synthetic>":
            return
        used = body.usage
        counts = (used.input_tokens, used.cache_read_input_tokens, used.cache_creation_input_tokens) if used else ()
        effort = str(row.effort) if row.effort else None
        yield seen.Described(
            session, at, model=body.model, effort=effort, context_tokens=sum(filter(None, counts)) or None
        )
        for block in row.blocks:
            if block.type == "tool_use":
                yield seen.Working(session, at, tools.headline(block.name, block.arguments))
                if block.name == "TodoWrite":
                    yield seen.Described(session, at, tasks=tools.todos(block.arguments))
        if body.stop_reason == "end_turn" and row.text:
            self._final = seen.Stopped(session, at, row.text)
