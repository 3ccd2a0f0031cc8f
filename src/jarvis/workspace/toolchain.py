"""The compilers, interpreters and package managers that a project's owner uses. Finding them blocks."""

import os
from collections.abc import Mapping
from pathlib import Path

from msgspec import Struct


class Toolchain(Struct, frozen=True, kw_only=True):
    path: tuple[str, ...] = ()
    """The folders of PATH."""
    readable: tuple[str, ...] = ()
    """All that its programs need to read outside the system's folders."""
    variables: dict[str, str] = {}
    """What its programs need when HOME is an empty folder, such as RUSTUP_HOME and the registries' addresses."""
    hosts: tuple[str, ...] = ()
    """The registries that the user's own settings name."""
    files: dict[str, str] = {}
    """Settings that no variable can hold, without their secrets, by their path under HOME."""
    credentials: dict[str, str] = {}
    """The user's files that sign in to registries, by their path under HOME. No agent's code may see them."""


def toolchain_of(project: Path, environment: Mapping[str, str], *, in_checkout: bool = False) -> Toolchain:
    """Find the project's toolchain, given its owner's environment.

    A virtual environment, and anything else in the user's checkout, is left out unless the work is `in_checkout`.
    """
    return Toolchain(path=tuple(os.get_exec_path(environment)))
