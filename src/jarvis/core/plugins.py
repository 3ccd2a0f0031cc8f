"""Plugins: installed packages that add harnesses, alert channels or actions through entry points.

Installing one runs nothing. Only those that `plugins.txt` names are loaded, which also spares every command the search
through all installed packages.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeVar

from jarvis.core.errors import JarvisError
from jarvis.core.home import Home

if TYPE_CHECKING:
    from importlib.metadata import Distribution

    from jarvis.core.manifests import Manifest

Kind = Literal["harnesses", "channels", "actions"]
T = TypeVar("T")

problems: dict[str, str] = {}
"""Why a plugin, or a part of one, was left out in this process."""


class Admitted(NamedTuple):
    name: str
    distribution: "Distribution"
    manifest: "Manifest | None"


def normal(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def enabled(home: Home) -> list[str]:
    try:
        return home.plugins.read_text("utf-8-sig", "replace").split()
    except OSError:
        return []


def admitted(home: Home) -> Iterator[Admitted]:
    """Yield the plugins that are enabled and installed, and that ask for no more than the user agreed to."""
    for name in map(normal, enabled(home)):
        from importlib.metadata import PackageNotFoundError, distribution

        from jarvis.core.manifests import agreed_to, needs_of

        try:
            found = distribution(name)
            needs = needs_of(found)
            more = needs.beyond(agreed_to(home, name))
            if more:
                raise JarvisError(f"It now also needs {'; '.join(more)}. To agree: `jarvis plugins enable {name}`.")
        except PackageNotFoundError:
            problems[name] = f"The plugin {name} is enabled, but not installed beside Jarvis."
        except JarvisError as error:
            problems[name] = f"The plugin {name} is held. {error}"
        else:
            yield Admitted(name, found, needs.manifest)


def load(home: Home, kind: Kind, take: Callable[[str, Any], T]) -> list[T]:
    """Load the plugins' parts of one kind that run in this process. `take` gets each entry point's name and object.

    A plugin that fails there, or to import, harms nothing else.
    """
    taken = []
    for plugin in admitted(home):
        if kind == "harnesses" or not plugin.manifest:
            for entry in plugin.distribution.entry_points.select(group=f"jarvis.{kind}"):
                try:
                    taken.append(take(entry.name, entry.load()))
                except Exception as error:
                    leave_out(plugin.name, kind, entry.name, repr(error))
    return taken


def check_names(entry: str, names: Iterable[str], taken: Iterable[str]) -> None:
    if any(not re.fullmatch(rf"{re.escape(entry)}\.\w+", name) for name in names):
        raise ValueError(f"the names of its actions must start with `{entry}.`")
    if any(name.startswith(f"{entry}.") for name in ("daemon.", *taken)):
        raise ValueError("that name is taken")


def leave_out(plugin: str, kind: Kind, part: str, reason: str) -> None:
    problems[f"{plugin} {kind} {part}"] = f"Left out {part} of the plugin {plugin}: {reason}"
