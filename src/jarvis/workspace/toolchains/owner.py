"""The owner's home folder and environment variables."""

import os
from collections.abc import Mapping
from pathlib import Path


class Owner:
    def __init__(self, environment: Mapping[str, str]) -> None:
        self.environment = environment
        self.home = real(Path(environment.get("HOME") or Path.home()))
        self.config = self.folder("XDG_CONFIG_HOME", ".config")
        self.data = self.folder("XDG_DATA_HOME", ".local/share")
        self.cache = self.folder("XDG_CACHE_HOME", ".cache")
        self.application_support = self.home / "Library/Application Support"
        self.path = [Path(folder) for folder in os.get_exec_path(environment) if os.path.isabs(folder)]

    def named(self, variable: str) -> Path | None:
        """Return the absolute path that a variable holds, if it holds one."""
        value = self.environment.get(variable, "")
        if os.path.isabs(value):
            return Path(value)
        return None

    def folder(self, variable: str, *defaults: str | Path) -> Path:
        """Return the path that a variable holds, or else the first default that exists under the home folder."""
        named = self.named(variable)
        if named:
            return named
        for default in defaults:
            if os.path.exists(self.home / default):
                return self.home / default
        return self.home / defaults[0]


def real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def children(folder: Path) -> list[Path]:
    """List a folder. One that cannot be listed is empty."""
    try:
        return [folder / name for name in sorted(os.listdir(folder))]
    except (OSError, ValueError):
        return []


def is_program(path: Path) -> bool:
    return os.path.isfile(path) and os.access(path, os.X_OK)


def find_program(name: str, folders: list[Path]) -> Path | None:
    for folder in folders:
        if is_program(folder / name):
            return folder / name
    return None
