"""Changes to the user's files. Each is a pair of functions on the file's text, where None is a missing file."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

from jarvis.core.jsontext import JsonText, Key
from jarvis.harness.hooks import hook_command

Position = tuple[str, int, int]
"""Of a hook: its event, the index of its group, and its index in the group."""


@dataclass
class Patch(ABC):
    """One change to one file. `apply` and `undo` raise InvalidError for a text that they cannot change safely."""

    path: Path
    summary: str
    option: str | None = field(default=None, kw_only=True)
    """The setup option that turns this patch on, if it is off by default."""
    mode: int = field(default=0o600, kw_only=True)
    """For a file that the patch creates."""
    completed_by_activation: ClassVar[bool] = False
    """Whether the installer's `activate` writes to the file too."""

    @abstractmethod
    def apply(self, text: str | None) -> str | None:
        """Return the text with this change made. Applying it a second time changes nothing."""

    @abstractmethod
    def undo(self, text: str, original: str | None) -> str | None:
        """Take out this patch alone. `original` is the file as it was before setup, if that is known."""


@dataclass
class OwnFile(Patch):
    """A file that is Jarvis's from start to end. With no content, it must not exist."""

    content: str | None

    def apply(self, text: str | None) -> str | None:
        return self.content

    def undo(self, text: str, original: str | None) -> str | None:
        return None


@dataclass
class JsonValue(Patch):
    keys: tuple[str, ...]
    value: Any

    def apply(self, text: str | None) -> str:
        document = open_json(text)
        for depth in range(1, len(self.keys)):
            document.expect(dict, *self.keys[:depth])
        document.put(*self.keys, value=self.value)
        return document.text

    def undo(self, text: str, original: str | None) -> str:
        document = open_json(text)
        before = open_json(original)
        if document.get(*self.keys) != self.value:
            return text
        earlier = before.get(*self.keys)
        if earlier is None:
            _remove(document, self.keys, before)
        else:
            document.put(*self.keys, value=earlier)
        return document.text


@dataclass
class Hooks(Patch):
    """Jarvis's entries in a `hooks` object, whose layout the harnesses share: event, groups, handlers."""

    script: Path
    harness: str
    timeouts: Mapping[str, int]
    """The events to register, each with its timeout in the harness's own unit."""
    name: str | None = None
    """What the harness shows while a hook runs, if it takes a name."""
    comments: bool = False
    """Whether the harness allows comments in the file."""
    matchers: Mapping[str, str] = field(default_factory=dict)
    """The tools that an event's hook is for, where that differs between releases. An empty one means all."""
    background: Collection[str] | None = ()
    """The events whose hooks the agent does not wait for. With None, they are those that are marked so now."""

    def command(self, event: str) -> str:
        return hook_command(self.script, self.harness, event)

    def handlers(self, document: JsonText) -> Iterator[tuple[Position, bool]]:
        """Yield the position of every handler in order, and whether it is Jarvis's."""
        # Only this much is compared, so that entries of another Jarvis version are recognised too.
        ours = self.command("\0").partition("\0")[0]
        for event, groups in document.expect(dict, "hooks").items():
            for group in _indexes(groups):
                for index in _indexes(document.get("hooks", event, group, "hooks")):
                    command = document.get(*_keys((event, group, index)), "command")
                    yield (event, group, index), isinstance(command, str) and command.startswith(ours)

    def positions(self, document: JsonText) -> list[Position]:
        return [position for position, ours in self.handlers(document) if ours]

    def apply(self, text: str | None) -> str:
        """Register the hooks. An entry keeps its place and a new one goes last, as Codex knows hooks by position."""
        document = open_json(text, comments=self.comments)
        found = self.positions(document)
        first = {position[0]: position for position in reversed(found) if self._can_stay(document, position)}
        background = self.background
        if background is None:
            background = [event for event, position in first.items() if document.get(*_keys(position), "async")]
        for position in reversed(found):
            if position not in first.values():
                _remove_handler(document, position, open_json(None))
        for event, timeout in self.timeouts.items():
            handler = {"type": "command", "command": self.command(event), "timeout": timeout}
            if self.name:
                handler["name"] = self.name
            if event in background:
                handler["async"] = True
            if event in first:
                document.put(*_keys(first[event]), value=handler)
            else:
                group: dict[str, object] = {"hooks": [handler]}
                if self.matchers.get(event):
                    group = {"matcher": self.matchers[event], **group}
                document.put("hooks", event, len(document.expect(list, "hooks", event)), value=group)
        return document.text

    def _can_stay(self, document: JsonText, position: Position) -> bool:
        """Return whether an entry is in the right group. A group's matcher is never edited, as others may share it."""
        event, group, _ = position
        if event not in self.matchers:
            return event in self.timeouts
        return (document.get("hooks", event, group, "matcher") or "") == self.matchers[event]

    def undo(self, text: str, original: str | None) -> str:
        document = open_json(text, comments=self.comments)
        before = open_json(original, comments=self.comments)
        found = self.positions(document)
        if not found:
            return text
        for position in reversed(found):
            _remove_handler(document, position, before)
        return document.text


def open_json(text: str | None, *, comments: bool = False) -> JsonText:
    """Return the JSON object in a file's text. A missing or blank file reads as an empty object."""
    if not text or not text.strip("\ufeff \t\r\n"):
        text = "{}\n"
    document = JsonText(text, comments=comments)
    document.expect(dict)
    return document


def _indexes(value: object) -> range:
    if isinstance(value, list):
        return range(len(value))
    return range(0)


def _keys(position: Position) -> tuple[Key, ...]:
    event, group, index = position
    return "hooks", event, group, "hooks", index


def _remove_handler(document: JsonText, position: Position, before: JsonText) -> None:
    """Remove a handler, or its whole group if it is the only one there."""
    keys = _keys(position)
    if len(document.get(*keys[:-1])) <= 1:
        keys = keys[:3]
    _remove(document, keys, before)


def _remove(document: JsonText, keys: tuple[Key, ...], before: JsonText) -> None:
    """Remove a value, and any parent that this leaves empty, unless the user had that parent before setup."""
    document.remove(*keys)
    parent = keys[:-1]
    if parent and not document.get(*parent) and before.get(*parent) is None:
        _remove(document, parent, before)
