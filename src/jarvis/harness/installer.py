"""How one harness is set up. A harness's `installer` part is a subclass of `Installer`."""

import contextlib
import functools
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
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
    """Return the first version number in the text, or an empty one, which sorts before any release."""
    found = re.search(r"\d+\.\d+\.\d+", text)
    if not found:
        return ()
    return tuple(map(int, found[0].split(".")))


def version_of(*command: str, timeout: float = 10) -> Version:
    """Return the version that a program reports, or an empty one if it reports none."""
    with contextlib.suppress(JarvisError):
        return version_in(commands.run(*command, "--version", timeout=timeout))
    return ()


def prints(words: str, *command: str) -> bool:
    """Return whether a command succeeds and prints these words."""
    with contextlib.suppress(JarvisError):
        return words in commands.run(*command, timeout=10)
    return False


def is_older(version: Version, release: Version) -> bool:
    """Return whether a version is known to be older than a release. An unknown one counts as current."""
    return bool(version) and version < release


class Check(NamedTuple):
    """The health of one part."""

    part: str
    status: Literal["ok", "warning", "broken"]
    detail: str
    fix: str | None = None


class Installer(ABC):
    """Sets up one config folder of a harness. `program` is None if the program was not found."""

    folder_variable: ClassVar[str]
    """The environment variable that moves the config folder."""
    interactive_commands: ClassVar[tuple[str, ...]] = ()
    """Subcommands that open a session in the terminal."""
    headless_words: ClassVar[tuple[str, ...]]
    """Arguments that, wherever they stand, mean that no session opens in the terminal."""
    connection_variables: ClassVar[tuple[str, ...]] = ()
    """The variables that say how it reaches its model. Doctor warns of any that the daemon lacks."""

    def __init__(self, home: Home, folder: Path, program: str | None) -> None:
        self.home = home
        self.folder = folder
        self.program = program

    @staticmethod
    @abstractmethod
    def current_folder() -> Path:
        """Return the config folder that the harness would use in this environment."""

    @staticmethod
    def is_program(path: str) -> bool:
        """Return whether a program that has the harness's name is the harness. Others may have that name too."""
        return True

    @property
    def variable_value(self) -> Path:
        """What `folder_variable` must be set to for this folder."""
        return self.folder

    @functools.cached_property
    def version(self) -> Version:
        if not self.program:
            return ()
        return version_of(self.program)

    @abstractmethod
    def patches(self) -> list[Patch]:
        """Return every change to the user's files, with the optional ones. The first must register the hooks."""

    def activate(self) -> None:  # noqa: B027
        """Do what is left once the patches are written. It may change their files."""

    def deactivate(self) -> None:  # noqa: B027
        """Tell running sessions that the patches are gone."""

    @abstractmethod
    def checks(self) -> list[Check]:
        """Return checks of what else could keep the hooks or runs from working, once the patches are in place."""


def ask_versions(installers: Iterable[Installer]) -> None:
    """Ask the programs for their versions all at once, since one can take seconds to start."""

    def ask(installer: Installer) -> None:
        if installer.program:
            installer.version = version_of(installer.program)

    with ThreadPoolExecutor() as pool:
        list(pool.map(ask, [each for each in installers if "version" not in vars(each)]))


def installer_of(harness: str) -> type[Installer]:
    record = find(harness)
    return record.load(record.installer, "set up")
