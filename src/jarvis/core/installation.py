"""How this Jarvis was installed: from where (PEP 610), by which program and with which extras."""

import functools
import shlex
import sys
import tomllib
from collections.abc import Iterator
from importlib.metadata import Distribution, PackageNotFoundError, distribution, distributions
from pathlib import Path
from urllib.parse import unquote, urlsplit

import msgspec
from packaging.requirements import Requirement

from jarvis.core.errors import JarvisError
from jarvis.core.files import read_text

DISTRIBUTION = "jarvis-mission-control"
# What `uv tool` and pipx keep in an environment that they manage.
UV_RECORD = "uv-receipt.toml"
PIPX_RECORD = "pipx_metadata.json"


class Vcs(msgspec.Struct):
    vcs: str
    commit_id: str
    requested_revision: str | None = None


class Folder(msgspec.Struct):
    editable: bool = False


class Origin(msgspec.Struct):
    url: str
    vcs_info: Vcs | None = None
    dir_info: Folder | None = None
    subdirectory: str | None = None

    @property
    def path(self) -> Path:
        """The path of a local folder or wheel."""
        return Path(unquote(urlsplit(self.url).path))

    @property
    def address(self) -> str:
        """The source, in the form that an installer takes."""
        address = self.url
        if self.vcs_info:
            url = self.url.replace("file:///", "file://localhost/", 1)  # pip 23 refuses a git URL with no host
            address = f"{self.vcs_info.vcs}+{url}"
            if self.vcs_info.requested_revision:
                address += f"@{self.vcs_info.requested_revision}"
        if self.subdirectory:
            address += f"#subdirectory={self.subdirectory}"
        return address


def installation() -> Distribution:
    try:
        return distribution(DISTRIBUTION)
    except PackageNotFoundError as error:
        raise JarvisError("This Jarvis runs from its source files, and was never installed.") from error


def origin_of(installed: Distribution) -> Origin:
    recorded = installed.read_text("direct_url.json")
    if not recorded:
        raise JarvisError(
            "Jarvis was installed by name, and nothing records from which index. Another index could hold a stranger's "
            "package of that name, so upgrade it with the command that installed it."
        )
    return msgspec.json.decode(recorded, type=Origin)


def is_from_uv(installed: Distribution) -> bool:
    return (installed.read_text("INSTALLER") or "").strip() == "uv"


def extras_of(installed: Distribution) -> Iterator[str]:
    """Yield the extras that were chosen. pip does not record them, so one counts if all of its packages are there."""
    requirements = [Requirement(line) for line in installed.requires or ()]
    for extra in installed.metadata.get_all("Provides-Extra") or ():
        needed = (each.name for each in requirements if each.marker and each.marker.evaluate({"extra": extra}))
        if all(any(distributions(name=name)) for name in needed):
            yield extra


def requirement(address: str | None, editable: Path | None, extras: set[str]) -> list[str]:
    """Return an installer's arguments for Jarvis from that address, or from that clone in place."""
    chosen = f"[{','.join(sorted(extras))}]" if extras else ""
    if editable:
        return ["--editable", f"{editable}{chosen}"]
    return [f"{DISTRIBUTION}{chosen} @ {address}"]


@functools.cache
def how_to_add(extra: str) -> str:
    """Return a sentence that tells the user how to install an extra."""
    environment = Path(sys.prefix)
    try:
        command = command_adding(extra, installation(), environment)
    except JarvisError:
        return f"Install Jarvis again the way you did, with `[{extra}]` after its name."
    receipt = tomllib.loads(read_text(environment / UV_RECORD) or "")
    has_plugins = len(receipt.get("tool", {}).get("requirements", ())) > 1
    if has_plugins:
        return f"Run `{command}`, and repeat your `--with` options, or uv removes them."
    return f"Run `{command}`."


def command_adding(extra: str, installed: Distribution, environment: Path) -> str:
    """Return the command that adds an extra, from the same source and with the other extras.

    The name alone could fetch a stranger's package from an index.
    """
    origin = origin_of(installed)
    editable = None
    if origin.dir_info and origin.dir_info.editable:
        editable = origin.path
    wanted = requirement(origin.address, editable, {*extras_of(installed), extra})
    python = str(environment / "bin" / "python")
    if (environment / UV_RECORD).exists():
        installer = ["uv", "tool", "install"]
    elif (environment / PIPX_RECORD).exists():
        installer = ["pipx", "install", "--force"]
    elif is_from_uv(installed):
        installer = ["uv", "pip", "install", "--python", python]
    else:
        installer = [python, "-m", "pip", "install"]
    return shlex.join([*installer, *wanted])
