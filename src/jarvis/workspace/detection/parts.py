"""What each ecosystem's detector is given, and what it gives back."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from jarvis.workspace.detection.tree import Tree
from jarvis.workspace.detection.workflows import Step, steps_of
from jarvis.workspace.toolchains.owner import Owner, find_program, real
from jarvis.workspace.toolchains.search_path import search_path


class Repository:
    def __init__(self, checkout: Path, revision: str, environment: Mapping[str, str]) -> None:
        self.checkout = real(checkout)
        self.tree = Tree(checkout, revision)
        self.owner = Owner(environment)

    @cached_property
    def path(self) -> list[Path]:
        """The folders in which the recipe's commands will find programs."""
        return search_path(self.checkout, self.owner, in_checkout=False)

    @cached_property
    def steps(self) -> list[Step]:
        """What the project's CI runs."""
        return steps_of(self.tree)

    def has_program(self, name: str) -> bool:
        return find_program(name, self.path) is not None


@dataclass
class Part:
    """One package manager's project. Its commands run in `folder`, and its paths are relative to it."""

    folder: str
    manager: str
    evidence: str
    ecosystem: str = ""
    is_dormant: bool = False
    """The owner does not work in it, so it is installed and tested only by a check of a change to it."""
    install: list[str] = field(default_factory=list)
    check: str | None = None
    members: list[str] = field(default_factory=list)
    """The other folders that it installs, relative to the root."""
    runner: str = ""
    """A regular expression for the commands that run all of its tests, by which a `test` task may replace `check`."""
    programs: set[str] = field(default_factory=set)
    """The programs that its install provides."""
    inputs: list[str] = field(default_factory=list)
    requirements: list[str] = field(default_factory=list)
    bins: list[str] = field(default_factory=list)
    build_caches: list[str] = field(default_factory=list)
    hosts: list[str] = field(default_factory=list)


def in_folder(folder: str, command: str) -> str:
    """Return a command that runs `command` in a subfolder, and leaves the shell where it was."""
    if not folder:
        return command
    if folder.startswith("-"):
        folder = f"./{folder}"
    return f"(cd {shlex.quote(folder)} && {command})"
