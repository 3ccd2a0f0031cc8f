"""Reading and changing the settings, for the daemon and the CLI alike."""

import contextlib
import difflib
import functools
import operator
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Annotated, Any

import msgspec

from jarvis.core.actions import Params, action
from jarvis.core.calls import check_calls
from jarvis.core.errors import FieldError, InvalidError
from jarvis.core.events import Event
from jarvis.core.feature import Context, Feature
from jarvis.core.files import read_text, write_text
from jarvis.core.inputs import in_words, understood
from jarvis.core.jsonfile import mended
from jarvis.core.jsontext import JsonText
from jarvis.core.settings import Settings, check_not_emptied, read_settings


class SettingsChanged(Event, frozen=True, tag="settings.changed"):
    """The settings were changed through Jarvis."""


class SettingsView(msgspec.Struct, frozen=True):
    """`error` is a mistake in the file. While there is one, `values` are the last good ones."""

    values: Settings
    schema: dict[str, Any]
    path: str
    error: str | None


class Change(Params, frozen=True):
    key: Annotated[str, msgspec.Meta(description="With dots, such as `resume.enabled`.")]
    value: Any


class Preferences(Feature):
    def __init__(self, context: Context, actions: Collection[str]) -> None:
        super().__init__(context)
        self._actions = actions

    @action("settings.get", "private")
    async def get(self, params: Params) -> SettingsView:
        """Every setting, with its JSON schema."""
        file = self.context.settings
        return SettingsView(file.current(), msgspec.json.schema(Settings), str(file.path), file.error)

    @action("settings.set", "private")
    async def set(self, params: Change) -> SettingsView:
        """Change one setting. The rest of the file stays as it is."""
        if params.key == "agents_may":
            check_agents_may(self.context.settings.path, params.value, self._actions)
        announce_setting(self.context, params.key, params.value)
        return await self.get(Params())


def flatten(group: msgspec.Struct, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield each setting's dotted key and its value."""
    for name, value in msgspec.structs.asdict(group).items():
        if isinstance(value, msgspec.Struct):
            yield from flatten(value, f"{prefix}{name}.")
        else:
            yield prefix + name, msgspec.to_builtins(value)


def check_key(key: str) -> None:
    keys = dict(flatten(Settings()))
    if key not in keys:
        message = f"There is no setting called {key!r}."
        near = difflib.get_close_matches(key, keys, n=1)
        if near:
            message += f" Did you mean {near[0]}?"
        raise InvalidError(message)


def check_agents_may(path: Path, value: Any, known: Collection[str], unseen: Collection[str] = ()) -> None:
    """Check that each new name in `agents_may` is an action. An old one may stay, as its plugin may be off for now."""
    stored: tuple[str, ...] = ()
    with contextlib.suppress(InvalidError):  # the change may be what mends the file
        stored = read_settings(path).agents_may
    if isinstance(value, list):
        check_calls(
            (name for name in value if isinstance(name, str) and name not in stored), "agents_may", known, unseen
        )


def announce_setting(context: Context, key: str, value: Any) -> None:
    """Change a setting from inside the daemon, and tell its features and clients."""
    change_setting(context.settings.path, key, value)
    context.journal.emit(SettingsChanged())
    context.journal.commit()


def change_setting(path: Path, key: str, value: Any) -> None:
    """Change one setting in the file, and leave every other byte as it is."""
    check_key(key)
    check_not_emptied(path)
    text = read_text(path) or ""
    try:
        document = JsonText(text if text.strip() else "{}\n")
        for depth in range(key.count(".") + 1):
            document.expect(dict, *key.split(".")[:depth])
        document.put(*key.split("."), value=value)
    except InvalidError as error:
        raise InvalidError(f"{path} was not changed: {error}.") from error
    try:
        _, meant = understood(mended(document.get()), Settings, strict=True)
        if meant != mended(document.get()):
            document.put(*key.split("."), value=functools.reduce(operator.getitem, key.split("."), meant))
        msgspec.convert(mended(document.get()), Settings)
    except msgspec.ValidationError as error:
        raise InvalidError(f"{path} was not changed: {in_words(error, Settings)}") from error
    except FieldError as error:
        if f"{error.field}.".startswith(f"{key}."):
            raise
        raise InvalidError(f"{path} was not changed: {str(error).removesuffix('.')}.") from error
    write_text(path, document.text)
