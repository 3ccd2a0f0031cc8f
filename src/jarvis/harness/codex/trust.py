"""Has Codex trust Jarvis's hooks.

Codex runs a hook only if `config.toml` holds the hash of its definition, under a key that names its position.
"""

import asyncio
import contextlib
import os
import re
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from jarvis.core.errors import JarvisError
from jarvis.core.files import is_read_only, read_text, write_text
from jarvis.core.tomltext import TomlText
from jarvis.harness.codex.appserver import AppServer, connect_daemon, spawn_private
from jarvis.harness.patches import Hooks, Patch, Position, open_json

T = TypeVar("T")

_STATE = ("hooks", "state")
_ANSWER_SECONDS = 30


class ListedHook(msgspec.Struct, rename="camel"):
    key: str
    event_name: str
    source_path: str
    current_hash: str
    trust_status: str
    enabled: bool = True
    command: str | None = None


class _Listing(msgspec.Struct):
    hooks: list[ListedHook]
    warnings: list[str] = []


@dataclass
class Trust(Patch):
    """The trust entries. Only Codex can work out the hashes of written hooks, so `grant` follows the patches."""

    hooks: Hooks
    completed_by_activation = True

    def apply(self, text: str | None) -> str | None:
        """Only check that the file parses."""
        if not text:
            return text
        return TomlText(text).text

    def undo(self, text: str, original: str | None) -> str:
        """Drop our keys. The user's hooks that move up when ours go take their trust along."""
        hooks_text = read_text(self.hooks.path) or ""
        before = list(self.hooks.handlers(open_json(hooks_text)))
        after = (position for position, _ in self.hooks.handlers(open_json(self.hooks.undo(hooks_text, None))))
        moves: dict[str, str | None] = {}
        for position, is_ours in before:
            moves[_suffix(position)] = None if is_ours else _suffix(next(after))
        config = TomlText(text)
        state = config.get(*_STATE)
        if not isinstance(state, dict):
            state = {}
        entries: dict[str, Any] = {}
        for key, entry in state.items():
            source, *position = key.rsplit(":", 3)
            suffix = ":".join(position)
            if suffix in moves and self._is_our_file(source):
                entries.setdefault(key, None)
                if moves[suffix]:
                    entries[f"{source}:{moves[suffix]}"] = entry
        for key, entry in entries.items():
            config.put(*_STATE, key, value=entry)
        return config.text

    def listed(self, program: str) -> list[ListedHook]:
        """Return Jarvis's hooks as Codex sees them."""
        return self._ask(program, self._list)

    def grant(self, program: str) -> None:
        self._ask(program, self._grant)

    def reload(self) -> None:
        self._ask(None, lambda server: server.request("config/batchWrite", edits=[], reloadUserConfig=True))

    async def _list(self, server: AppServer) -> list[ListedHook]:
        listing = msgspec.convert((await server.request("hooks/list", cwds=[]))["data"][0], _Listing)
        commands = set(map(self.hooks.command, self.hooks.timeouts))
        ours = [hook for hook in listing.hooks if hook.command in commands and self._is_our_file(hook.source_path)]
        skipped = set(map(self.hooks.command, self.hooks.background or ())) - {hook.command for hook in ours}
        if ours and not skipped:
            return ours
        reason = " ".join(listing.warnings) or "Hooks may be turned off in its settings."
        if ours:
            reason = "The app-server that is running is older than the installed Codex. Restart it."
        raise JarvisError(f"Codex does not load Jarvis's hooks from {self.hooks.path}. {reason}")

    async def _grant(self, server: AppServer) -> None:
        state = {hook.key: {"trusted_hash": hook.current_hash} for hook in await self._list(server)}
        # Codex's own writer drops CRLF, hard links and the file's mode, but it leaves alone a file that is right.
        text = read_text(self.path) or ""
        config = TomlText(text)
        for key, entry in state.items():
            config.put(*_STATE, key, "trusted_hash", value=entry["trusted_hash"])
        if config.text != text:
            if is_read_only(self.path):
                entries = TomlText("")
                entries.put(*_STATE, value=state)
                raise JarvisError(f"{self.path} is read-only. Add this where it is made:\n\n{entries.text}")
            write_text(self.path, config.text)
        edit = {"keyPath": ".".join(_STATE), "value": state, "mergeStrategy": "upsert"}
        await server.request("config/batchWrite", edits=[edit], reloadUserConfig=True)

    def _is_our_file(self, source: str) -> bool:
        return Path(source).resolve() == self.hooks.path.resolve()

    def _ask(self, program: str | None, question: Callable[[AppServer], Awaitable[T]]) -> T:
        """Ask Codex something. It goes to the shared daemon if that runs, so that live sessions notice a change."""

        async def ask() -> T:
            async with asyncio.timeout(_ANSWER_SECONDS), contextlib.AsyncExitStack() as stack:
                try:
                    server = await stack.enter_async_context(connect_daemon())
                except JarvisError:
                    if not program:
                        raise
                    server = await stack.enter_async_context(spawn_private(program))
                return await question(server)

        try:
            with _codex_home(self.path.parent):
                return asyncio.run(ask())
        except (OSError, LookupError, TypeError, msgspec.ValidationError) as error:
            raise JarvisError(f"Codex's app-server did not list its hooks: {error!r}.") from error


def _suffix(position: Position) -> str:
    event, group, index = position
    return f"{re.sub('(?<=.)(?=[A-Z])', '_', event).lower()}:{group}:{index}"


@contextlib.contextmanager
def _codex_home(folder: Path) -> Iterator[None]:
    """Set CODEX_HOME for the block. Teardown and upkeep also handle folders that were set up under another."""
    earlier = os.environ.get("CODEX_HOME")
    os.environ["CODEX_HOME"] = str(folder)
    try:
        yield
    finally:
        if earlier is None:
            del os.environ["CODEX_HOME"]
        else:
            os.environ["CODEX_HOME"] = earlier
