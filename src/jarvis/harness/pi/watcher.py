"""Watches and steers pi through Jarvis's extension, which is `extension.js`."""

from msgspec.structs import replace

from jarvis.harness.model import Abilities, Ability, Message, Session
from jarvis.harness.pi import conversation, launch
from jarvis.harness.relay.watcher import RelayWatcher

_NO_REQUESTS = Ability(hint="pi runs its tools unasked. Answer an extension's dialog in its terminal.")


class PiWatcher(RelayWatcher):
    remedy = "Run `jarvis setup`, then /reload in the session."

    def abilities(self, session: Session) -> Abilities:
        abilities = super().abilities(session)
        if session.headless:
            return abilities
        return replace(abilities, answer=_NO_REQUESTS)

    def messages(self, line: bytes) -> list[Message]:
        return conversation.messages(line)

    def launch_command(self, *, prompt: str | None = None, resume: str | None = None) -> list[str]:
        return launch.command(prompt=prompt, resume=resume)


create = PiWatcher
