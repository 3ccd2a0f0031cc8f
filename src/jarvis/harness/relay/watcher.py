"""Watches and steers an agent through the script that it has loaded."""

from abc import ABC
from collections.abc import Iterator
from typing import Any, ClassVar

from jarvis.harness import observations as seen
from jarvis.harness.hooks import Hook, decode
from jarvis.harness.link import VIA, Call, Link
from jarvis.harness.model import Abilities, Ability, Session
from jarvis.harness.relay import events
from jarvis.harness.watcher import HEADLESS, Host, Send, Watcher


class RelayWatcher(Watcher, ABC):
    remedy: ClassVar[str]
    """How to make a session load the script again."""

    def __init__(self, host: Host) -> None:
        super().__init__(host)
        self.link = Link(host, Call, self.remedy)

    def read_hook(self, hook: Hook) -> Iterator[seen.Observation]:
        yield from self.read_event(hook, decode(hook.payload, events.Payload))

    def read_event(self, hook: Hook, payload: events.Payload) -> Iterator[seen.Observation]:
        session = self.host.session(payload.session_id)
        if not session or session.pid != hook.agent_pid:
            process = hook.agent_process()
            if process:
                yield seen.Hosted(payload.session_id, hook.at, process)
        yield events.describe(payload, hook.at)
        yield from events.observe(hook, payload)

    def poll(self) -> Iterator[seen.Observation]:
        return self.link.check()

    async def exchange(self, pid: int, body: bytes) -> Any:
        return await self.link.exchange(pid, self.link.parse(body))

    def abilities(self, session: Session) -> Abilities:
        if session.headless:
            return HEADLESS
        linked = Ability(hint=f"Jarvis's script in it has not connected. {self.remedy}")
        if self.link.reaches(session):
            linked = Ability(via=VIA)
        none = Ability(hint="Use its terminal for that.")
        jump = super().abilities(session).jump
        return Abilities(answer=linked, reply=linked, interrupt=linked, configure=none, command=none, jump=jump)

    async def prepare_reply(self, session: Session, text: str) -> Send:
        return await self.link.prepare_reply(session, text)

    async def interrupt(self, session: Session) -> None:
        await self.link.order(session, "abort")
