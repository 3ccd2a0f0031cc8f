"""What a plugin says that it needs, and what the user agreed to. Nothing here imports a plugin."""

import json
import re
import tomllib
from importlib.metadata import Distribution, EntryPoint
from importlib.util import find_spec
from pathlib import Path

import msgspec

from jarvis.core.errors import InvalidError
from jarvis.core.files import read_bytes, write_text
from jarvis.core.home import Home
from jarvis.core.jsonfile import read_json

FILE = "jarvis-plugin.toml"

_PATH = r"~|~?/[^\x00-\x1f]*", "a path that starts with / or ~/"
_FORMS = {
    "calls": (r"[\w.]+", "an action's whole name, such as sessions.list"),
    "read": _PATH,
    "write": _PATH,
    "env": (r"[\w.]+", "a variable's whole name"),
}


class Manifest(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    calls: tuple[str, ...] = ()
    network: bool = False
    read: tuple[str, ...] = ()
    write: tuple[str, ...] = ()
    env: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for key, (pattern, wanted) in _FORMS.items():
            for value in getattr(self, key):
                if not re.fullmatch(pattern, value):
                    raise ValueError(f"{value!r} in `{key}` is not {wanted}")


class Needs(msgspec.Struct, frozen=True):
    manifest: Manifest | None = None
    """Without one, the whole plugin runs inside Jarvis."""
    harness: bool = False

    def listed(self) -> list[str]:
        """Return each need as a phrase that completes "It needs ..."."""
        manifest = self.manifest
        if not manifest:
            return ["to run unconfined, inside Jarvis and with all of your rights"]
        needs = []
        if self.harness:
            needs.append("to run its harness unconfined, inside Jarvis and with all of your rights")
        needs += [f"to call {name}" for name in manifest.calls]
        if manifest.network:
            needs.append("the network")
        needs += [f"to read {path}" for path in dict.fromkeys(map(Path, (*manifest.read, *manifest.write)))]
        needs += [f"to write {path}" for path in dict.fromkeys(map(Path, manifest.write))]
        needs += [f"the variable {name}" for name in manifest.env]
        return needs

    def beyond(self, agreed: "Needs") -> list[str]:
        """Return the needs that the user has not agreed to."""
        if not agreed.manifest:  # they agreed to everything
            return []
        return [need for need in self.listed() if need not in agreed.listed()]


def entries_of(plugin: Distribution) -> list[EntryPoint]:
    return [entry for entry in plugin.entry_points if entry.group.startswith("jarvis.")]


def packages_of(plugin: Distribution) -> list[Path]:
    """Return the folders of the top-level packages that a plugin's entry points are in."""
    names = dict.fromkeys(re.split(r"[.:\s]", entry.value)[0] for entry in entries_of(plugin))
    specs = (find_spec(name) for name in names if name.isidentifier())
    return [Path(folder) for spec in specs if spec for folder in spec.submodule_search_locations or ()]


def needs_of(plugin: Distribution) -> Needs:
    has_harness = any(entry.group == "jarvis.harnesses" for entry in entries_of(plugin))
    manifests = [folder / FILE for folder in packages_of(plugin) if (folder / FILE).exists()]
    if not manifests:
        return Needs(None, has_harness)
    path = manifests[0]
    try:
        return Needs(msgspec.convert(tomllib.loads(read_bytes(path).decode("utf-8-sig")), Manifest), has_harness)
    except (ValueError, OSError) as error:
        raise InvalidError(f"{path}: {error}.") from error


def agreed_to(home: Home, name: str) -> Needs:
    """Return what the user agreed to for a plugin. One with no record was enabled with all of the user's rights."""
    return read_json(_record(home, name), Needs) or Needs()


def agree_to(home: Home, name: str, needs: Needs) -> None:
    for folder in (folder_of(home).parent, folder_of(home)):
        folder.mkdir(mode=0o700, exist_ok=True)
    write_text(_record(home, name), json.dumps(msgspec.to_builtins(needs), indent=2) + "\n")


def folder_of(home: Home) -> Path:
    return home.root / "private" / "plugins"


def _record(home: Home, name: str) -> Path:
    return folder_of(home) / f"{name}.agreed.json"
