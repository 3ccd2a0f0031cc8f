"""The daemon's side of the plugin in `plugin/`, which long-polls for orders from inside each Claude Code."""

from typing import Any

import msgspec

from jarvis.harness.claude.quota import Measure
from jarvis.harness.link import Call, Link
from jarvis.harness.model import Session, SlashCommand
from jarvis.harness.watcher import Host

_AFTER_ESC = "nobody has sent input since"


class Override(msgspec.Struct, frozen=True, omit_defaults=True):
    model: str | None = None
    effort: str | None = None


class Outcome(Call, frozen=True):
    override: Override | None = None
    context_window: int | None = None
    finished: bool = False
    text: str | None = None
    commands: tuple[SlashCommand, ...] = ()
    measures: tuple[Measure, ...] = ()


class ClaudeLink(Link[Outcome]):
    def __init__(self, host: Host) -> None:
        super().__init__(host, Outcome, "Run /reload-plugins in it.")
        self.overrides: dict[int, Override] = {}
        """By pid, for each process whose plugin has been heard."""

    async def exchange(self, pid: int, call: Outcome) -> Any:
        if call.override is not None:
            self.overrides[pid] = call.override
        return await super().exchange(pid, call)

    def forget(self, pid: int) -> None:
        super().forget(pid)
        self.overrides.pop(pid, None)

    def explain(self, session: Session, refusal: str) -> str:
        if _AFTER_ESC not in refusal:
            return super().explain(session, refusal)
        return (
            "The session was stopped in its terminal, and Claude Code takes nothing from Jarvis until you have "
            "sent a message there. `jarvis jump` leads to it."
        )
