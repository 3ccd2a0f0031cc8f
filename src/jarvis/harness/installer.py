"""How one harness is set up. A harness's `installer` module holds `create`, its subclass of `Installer`."""

import contextlib
import functools
import re
from abc import ABC, abstractmethod
from pathlib import Path
from typing import ClassVar, Literal, NamedTuple

from jarvis.core import commands
from jarvis.core.errors import JarvisError
from jarvis.core.home import Home
from jarvis.harness import find
from jarvis.harness.patches import Patch

Version = tuple[int, ...]

TASK_TOOLS = "task-tools"
STATUSLINE = "statusline"


def version_in(text: str) -> Version:
    """Empty, and so older than any release, when there is none."""
    return tuple(map(int, found[0].split("."))) if (found := re.search(r"\d+\.\d+\.\d+", text)) else ()


def version_of(*command: str, timeout: float = 10) -> Version:
    with contextlib.suppress(JarvisError):
        return version_in(commands.run(*command, "--version", timeout=timeout))
    return ()


class Check(NamedTuple):
    """The health of one part."""

    part: str
    status: Literal["ok", "warning", "broken"]
    detail: str
    fix: str | None = None


class Installer(ABC):
    """For one config folder of the harness. `program` is None where the program was not found."""

    folder_variable: ClassVar[str]
    """The environment variable that moves the config folder."""
    interactive_commands: ClassVar[tuple[str, ...]] = ()
    """Subcommands that open a session in the terminal."""
    headless_words: ClassVar[tuple[str, ...]]
    """Arguments that, wherever they stand, mean that no session opens in the terminal."""

    def __init__(self, home: Home, folder: Path, program: str | None) -> None:
        self.home = home
        self.folder = folder
        self.program = program

    @staticmethod
    @abstractmethod
    def current_folder() -> Path:
        """The config folder that the harness would use in this environment."""

    @functools.cached_property
    def version(self) -> Version:
        return version_of(self.program) if self.program else ()

    @abstractmethod
    def patches(self) -> list[Patch]:
        """Every change to the user's files, the optional ones too. The first registers the hooks."""

    def activate(self) -> None:  # noqa: B027
        """Do what is left once the patches are written. It may change their files."""

    def deactivate(self) -> None:  # noqa: B027
        """Tell running sessions that the patches are gone."""

    @abstractmethod
    def checks(self) -> list[Check]:
        """What else could keep the hooks from working, when the patches are in place."""


def installer_of(harness: str) -> type[Installer]:
    record = find(harness)
    return record.load(record.installer, "set up")
