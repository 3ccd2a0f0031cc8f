"""The versions of tools that a folder's files ask for."""

import re
from pathlib import Path

from jarvis.workspace.documents import (
    list_at,
    parse_assignments,
    parse_json,
    parse_toml,
    read_table,
    read_text,
    table_at,
    text_at,
)
from jarvis.workspace.toolchains.owner import Owner

Pins = dict[str, list[str]]
"""Versions by tool, under mise's names for tools. The first version is the preferred one."""

MISE_FILES = (
    "mise.local.toml",
    ".mise.local.toml",
    "mise.toml",
    ".mise.toml",
    "mise/config.toml",
    ".mise/config.toml",
    ".config/mise.toml",
    ".config/mise/config.toml",
)
VERSION_FILES = {
    ".nvmrc": "node",
    ".node-version": "node",
    ".python-version": "python",
    ".go-version": "go",
    ".java-version": "java",
    ".bun-version": "bun",
}
_OTHER_NAMES = {"nodejs": "node", "golang": "go"}


def tool_name(name: str) -> str:
    name = name.removeprefix("core:")
    return _OTHER_NAMES.get(name, name)


def pins_in(folder: Path) -> Pins:
    """Read a folder's pins. Where two files name one tool, the first one read wins."""
    pins: Pins = {}
    for name in MISE_FILES:
        pins = _mise_pins(folder / name) | pins
    for line in _lines(folder / ".tool-versions"):
        tool, *versions = line.split()
        pins.setdefault(tool_name(tool), versions)
    for name, tool in VERSION_FILES.items():
        versions = _lines(folder / name)
        if versions:
            pins.setdefault(tool, versions)
    for tool, version in read_table(folder / ".sdkmanrc", parse_assignments).items():
        pins.setdefault(tool, [version])
    volta = table_at(read_table(folder / "package.json", parse_json), "volta")
    for tool in ("node", "yarn", "pnpm"):
        if text_at(volta, tool):
            pins.setdefault(tool, [volta[tool]])
    return pins


def pins_above(project: Path, owner: Owner) -> Pins:
    """Read the pins that a project inherits from the folders above it, and from mise's own settings."""
    pins: Pins = {}
    for folder in project.parents:
        pins = pins_in(folder) | pins
    settings = owner.folder("MISE_CONFIG_DIR", owner.config / "mise") / "config.toml"
    return _mise_pins(settings) | pins_in(owner.home) | pins


def _mise_pins(path: Path) -> Pins:
    tools = table_at(read_table(path, parse_toml), "tools")
    pins: Pins = {}
    for tool in tools:
        versions = []
        for entry in list_at(tools, tool):
            if isinstance(entry, dict):
                versions.append(text_at(entry, "version"))
            else:
                versions.append(str(entry))
        pins[tool_name(tool)] = versions
    return pins


def _lines(path: Path) -> list[str]:
    lines = [re.sub(r"#.*", "", line).strip() for line in read_text(path).splitlines()]
    return [line for line in lines if line]
