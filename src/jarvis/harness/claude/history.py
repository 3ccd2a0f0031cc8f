"""Past conversations of Claude Code."""

import os

from jarvis.harness import history
from jarvis.harness.claude.conversation import messages_of, parse_row
from jarvis.harness.claude.transcripts import folder_name
from jarvis.harness.history import Heading
from jarvis.harness.model import Message
from jarvis.harness.transcripts import stem_of

_WARMUP = "Warmup"
"""The prompt of the subagents that some releases start with every session, only to fill the prompt cache."""


class Reader(history.Reader):
    def first_heading(self, stem: str) -> Heading:
        """Name the session after the file, as `--resume` does. Rows copied from another may keep that one's id."""
        parent, nested, _ = self.path.partition("/subagents/")
        if nested and stem.startswith("agent-"):
            return Heading(stem_of(parent), subagent=True)
        return Heading(stem, subagent=stem.startswith("agent-"))  # older releases kept them beside their parents

    def messages(self, line: bytes) -> list[Message]:
        row = parse_row(line)
        if not row:
            return []
        heading = self.heading
        if heading.subagent:
            heading.session = row.session_id or heading.session
        elif not heading.family and row.type == "user":
            heading.family = row.uuid or ""  # a fork's copy keeps it
        if row.cwd and not heading.memo.get("placed"):
            # A fork made in another folder starts with rows from the first one.
            heading.memo["placed"] = int(folder_name(row.cwd) == os.path.basename(os.path.dirname(self.path)))
            if heading.memo["placed"] or not heading.cwd:
                heading.cwd = row.cwd
        if row.custom_title:
            heading.title = row.custom_title
            heading.memo["named"] = 1
        elif row.ai_title and not heading.memo.get("named"):
            heading.title = row.ai_title
        if heading.subagent and heading.position == 0 and row.text == _WARMUP:
            heading.memo["warmup"] = 1
        if heading.memo.get("warmup"):
            return []
        return messages_of(row, details=self.details)
