"""What a Claude Code transcript shows of a session: its tool calls, and its state when hooks are late or missing."""

import time
from collections.abc import Iterator

from jarvis.harness import observations as seen
from jarvis.harness.claude import tools
from jarvis.harness.claude.calls import Calls, SubagentTranscripts
from jarvis.harness.claude.conversation import INTERRUPTED, Row, parse_row, user_words
from jarvis.harness.claude.resets import reset_time
from jarvis.harness.model import Session
from jarvis.harness.tail import Tail

_STOP_HOOK_SECONDS = 2
_SENT_BACK = "Stop hook feedback:"


class Transcript(Tail):
    def __init__(self, session: str, path: str, known_bytes: int = 0, known_until: float = 0) -> None:
        """Follow the transcript at `path`, of which an earlier daemon has read `known_bytes`."""
        super().__init__(path)
        self._session = session
        self._final: seen.Stopped | None = None
        self._calls = Calls(session)
        self._subagents = SubagentTranscripts(path)
        self._known_bytes = known_bytes
        self._last_known_at = 0.0
        """The time of the last row in those bytes."""
        self._resumed_at = time.time() if known_bytes else 0.0
        self.known_until = known_until
        """Tool calls up to this time are no news: hooks have counted them, or they are from before a resume."""
        self.turn_ended_at = 0.0

    def read(self) -> Iterator[seen.Observation]:
        """Yield what the rows that were added since the last call say of the session."""
        if not self.grew():
            return
        if self._size < self._known_bytes:  # it was rewritten
            self._known_bytes = 0
        if self.known_until > time.time() + 1:  # the clock was set back
            self.known_until = 0
        rows = []
        ends = []
        for line in self.lines():
            row = parse_row(line)
            if row and not row.is_sidechain:
                rows.append(row)
                ends.append(self.offset)
        for row, end, at in zip(rows, ends, self.dated([row.at for row in rows]), strict=True):
            # An interrupt that is the newest record is the newest news, whatever time it was stamped with.
            if row is rows[-1] and row.type == "user" and row.text.startswith(INTERRUPTED):
                at = max(at, self.modified_at)
            if row.at and end <= self._known_bytes:
                self._last_known_at = at
            yield from self._observe(row, at, is_new=end > self._known_bytes and at > self.known_until)
        yield seen.Described(self._session, self.modified_at, transcript_size=self.offset)

    def read_subagents(self, session: Session) -> Iterator[seen.Observation]:
        """Yield the calls that the session's subagents have finished."""
        counted_until = max(self.known_until, self._resumed_at)
        return self._subagents.read(session, counted_until=counted_until, read_until=self._last_known_at)

    def take_final_answer(self, *, idle: bool) -> seen.Stopped | None:
        """Return the turn's last answer as its ending, once the Stop hook has had time to come first.

        An answer ends the work only if no background task follows, and only the hook knows that.
        """
        final = self._final
        if final and (idle or abs(time.time() - final.at) > _STOP_HOOK_SECONDS):
            self._final = None
            return final
        return None

    def _observe(self, row: Row, at: float, *, is_new: bool) -> Iterator[seen.Observation]:
        session = self._session
        if row.type == "assistant":
            yield from self._from_model(row, at, is_new=is_new)
        elif row.type == "user" and not row.is_compact_summary:
            yield from self._from_user(row, at, is_new=is_new)
        elif row.subtype == "turn_duration":
            self.turn_ended_at = at
        elif row.compact_metadata:
            yield seen.Described(session, at, context_tokens=row.compact_metadata.post_tokens)
        elif row.custom_title or row.ai_title:
            yield seen.Described(session, at, title=row.custom_title or row.ai_title)

    def _from_user(self, row: Row, at: float, *, is_new: bool) -> Iterator[seen.Observation]:
        session = self._session
        for block in row.blocks:
            if block.type == "tool_result":
                finished = self._calls.finish(block, at)
                if not is_new:  # with only its id, it does not count again
                    finished = seen.ToolFinished(session, at, finished.call)
                yield finished
        if row.text.startswith(INTERRUPTED):
            self._final = None
            yield seen.Interrupted(session, at)
        elif row.is_meta:
            if row.text.startswith(_SENT_BACK):
                self._final = None
                yield seen.Working(session, at)
        else:
            words = user_words(row.text)
            if words and not words.startswith("/compact"):
                self._final = None
                yield seen.Prompted(session, at, words)

    def _from_model(self, row: Row, at: float, *, is_new: bool) -> Iterator[seen.Observation]:
        session = self._session
        body = row.message
        self._final = None
        if row.is_api_error_message:
            resets_at = _resets_at(row, at)
            yield seen.Failed(session, at, row.text, row.api_error == "usage_limit_reached", resets_at)
            return
        if body.model == "<synthetic>":
            return
        tokens = 0
        if body.usage:
            tokens += body.usage.input_tokens or 0
            tokens += body.usage.cache_read_input_tokens or 0
            tokens += body.usage.cache_creation_input_tokens or 0
        effort = str(row.effort) if row.effort else None
        yield seen.Described(session, at, model=body.model, effort=effort, context_tokens=tokens or None)
        if is_new:  # an older row may be from before the session was resumed in another folder
            yield seen.Described(session, at, cwd=row.cwd)
        for block in row.blocks:
            if block.type == "tool_use":
                self._calls.start(block, row)
                activity = tools.headline(block.name, block.arguments)
                if is_new:
                    # With a signature, a request could be bound to an earlier call of the same command.
                    yield seen.ToolStarted(session, at, block.id, "", activity)
                else:
                    yield seen.Working(session, at, activity)
                if block.name == "TodoWrite":
                    yield seen.Described(session, at, tasks=tools.todos(block.arguments))
        if body.stop_reason == "end_turn" and row.text:
            self._final = seen.Stopped(session, at, row.text)


def _resets_at(row: Row, at: float) -> float | None:
    if row.quota_limits:
        return row.quota_limits.resets_at
    return reset_time(row.text, at)
