"""The tool calls in Claude Code's transcripts. A hook for each would cost the agent two processes a call."""

import os
from collections.abc import Iterator

from jarvis.harness import observations as seen
from jarvis.harness.claude import tools
from jarvis.harness.claude.conversation import Block, Row, parse_row
from jarvis.harness.hooks import signature
from jarvis.harness.tail import Tail


class Calls:
    """Pairs the calls in one transcript with their results."""

    def __init__(self, session: str) -> None:
        self._session = session
        self._running: dict[str, tuple[str, tuple[str, ...]]] = {}
        """The signature of each call and the files that it edits, by the call's id."""

    def start(self, block: Block, row: Row) -> None:
        arguments = dict(block.arguments)
        path = arguments.get("file_path")
        if isinstance(path, str):  # a permission request names the file by its full path
            arguments["file_path"] = os.path.normpath(os.path.join(row.cwd or "/", os.path.expanduser(path)))
        edited = tools.edited_files(block.name, arguments, row.cwd)
        self._running[block.id] = (signature(block.name, arguments), edited)

    def finish(self, block: Block, at: float, *, is_new: bool) -> seen.ToolFinished:
        """Return the end of a call. One that is not new has been counted already, so it carries only its id."""
        name, edited = self._running.pop(block.tool_use_id, ("", ()))
        if not is_new:
            return seen.ToolFinished(self._session, at, block.tool_use_id)
        if block.is_error:
            edited = ()
        return seen.ToolFinished(self._session, at, block.tool_use_id, name, edited)


class SubagentTranscript(Tail):
    def __init__(self, session: str, path: str) -> None:
        super().__init__(path)
        self._calls = Calls(session)

    def read(self, known_until: float) -> Iterator[seen.ToolFinished]:
        """Yield the subagent's calls that have finished since the last reading, and after `known_until`."""
        if not self.grew():
            return
        for row in filter(None, map(parse_row, self.lines())):
            at = row.at or self.modified_at
            for block in row.blocks:
                if block.type == "tool_use":
                    self._calls.start(block, row)
                elif block.type == "tool_result":
                    yield self._calls.finish(block, at, is_new=at > known_until)
