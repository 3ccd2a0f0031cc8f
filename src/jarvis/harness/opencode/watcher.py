"""Watches and steers OpenCode through Jarvis's plugin, which is `plugin.js`."""

from collections.abc import Iterator

from jarvis.harness import observations as seen
from jarvis.harness.hooks import Hook
from jarvis.harness.model import Answer, Message, Request, Session
from jarvis.harness.opencode import conversation, launch
from jarvis.harness.opencode.requests import call_for, request_for
from jarvis.harness.relay.events import Payload
from jarvis.harness.relay.watcher import RelayWatcher


class OpenCodeWatcher(RelayWatcher):
    remedy = "Run `jarvis setup`, and start OpenCode again."

    def read_event(self, hook: Hook, payload: Payload) -> Iterator[seen.Observation]:
        yield from super().read_event(hook, payload)
        if hook.event == "Asked":
            yield seen.Asked(payload.session_id, hook.at, request_for(payload))

    def messages(self, line: bytes) -> list[Message]:
        return conversation.messages(line)

    async def answer(self, session: Session, request: Request, answer: Answer) -> None:
        url, body = call_for(request, answer)
        await self.link.order(session, "answer", url=url, body=body)

    def launch_command(self, *, prompt: str | None = None, resume: str | None = None) -> list[str]:
        return launch.command(prompt=prompt, resume=resume)


create = OpenCodeWatcher
