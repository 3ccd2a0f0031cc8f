"""The settings that a project already has for other tools' worktrees: what to run in a new one, and what to copy."""

import posixpath
import re
import shlex
import sys
from collections.abc import Callable
from dataclasses import dataclass, field

from jarvis.core.errors import InvalidError
from jarvis.workspace.detection.parts import Repository
from jarvis.workspace.detection.tree import join
from jarvis.workspace.documents import (
    Parser,
    Table,
    list_at,
    parse_json,
    parse_toml,
    parse_yaml,
    read_text,
    text_at,
    texts_at,
    value_at,
)

CONFIG_FILES = (
    ".worktreeinclude",
    ".conductor/settings.toml",
    ".conductor/settings.local.toml",
    "conductor.json",
    ".cursor/worktrees.json",
    ".codex/environments/environment.toml",
    ".config/wt.toml",
    ".workmux.yaml",
    ".superset/config.json",
    "orca.yaml",
)
ROOT_VARIABLES = (
    "CONDUCTOR_ROOT_PATH",
    "ROOT_WORKTREE_PATH",
    "CODEX_SOURCE_TREE_PATH",
    "WM_PROJECT_ROOT",
    "SUPERSET_ROOT_PATH",
    "ORCA_ROOT_PATH",
)
_WORKSPACE_VARIABLES = (
    "CONDUCTOR_WORKSPACE_PATH",
    "CODEX_WORKTREE_PATH",
    "WM_WORKTREE_PATH",
    "SUPERSET_WORKSPACE_PATH",
    "ORCA_WORKTREE_PATH",
)
_NAME_VARIABLES = ("CONDUCTOR_WORKSPACE_NAME", "SUPERSET_WORKSPACE_NAME", "WM_HANDLE")
_WORKTRUNK_VALUES = {
    "repo_path": "${ROOT_WORKTREE_PATH}",
    "primary_worktree_path": "${ROOT_WORKTREE_PATH}",
    "base_worktree_path": "${ROOT_WORKTREE_PATH}",
    "worktree_path": "${WM_WORKTREE_PATH}",
    "worktree_name": "${WM_HANDLE}",
}


@dataclass
class WorktreeConfig:
    sources: list[str] = field(default_factory=list)
    setup: list[str] = field(default_factory=list)
    patterns: list[str] = field(default_factory=list)
    """What to copy, in the syntax of .gitignore."""


def script_variables(root: str, workspace: str, port: int | None) -> dict[str, str]:
    """Return the variables that other tools give to a project's setup script."""
    variables = dict.fromkeys(ROOT_VARIABLES, root)
    variables |= dict.fromkeys(_WORKSPACE_VARIABLES, workspace)
    variables |= dict.fromkeys(_NAME_VARIABLES, posixpath.basename(workspace))
    variables["CONDUCTOR_IS_LOCAL"] = "1"
    if port is not None:
        variables["CONDUCTOR_PORT"] = str(port)
    return variables


def worktree_config_of(repository: Repository) -> WorktreeConfig:
    """Read every tool's settings. The setup is that of the first tool with one, as they do the same job."""
    config = WorktreeConfig()
    included = _text(repository, ".worktreeinclude")
    if included.strip():
        config.sources.append(".worktreeinclude")
    for path, parse, read in _TOOLS:
        try:
            document = parse(_text(repository, path))
        except (ValueError, RecursionError) as error:
            raise InvalidError(f"{path} cannot be read: {error}. Correct it, then try again.") from error
        setup, patterns = read(document, repository)
        setup = [command.strip() for command in setup if command.strip()]
        if path.startswith(".conductor/") and (included.strip() or config.patterns):
            patterns = []
        if patterns or (setup and not config.setup):
            config.sources.append(path)
        config.setup = config.setup or setup
        config.patterns += patterns
    config.patterns += included.splitlines()
    return config


def _text(repository: Repository, path: str) -> str:
    """Return the tracked file, or else the one that the owner keeps in the checkout."""
    if repository.tree.has(path):
        return repository.tree.text(path)
    return read_text(repository.checkout / path)


_Found = tuple[list[str], list[str]]
"""Setup commands, and patterns to copy."""


def _conductor(document: Table, repository: Repository) -> _Found:
    patterns = "\n".join(texts_at(document, "file_include_globs")).splitlines()
    return texts_at(document, "scripts", "setup"), patterns


def _cursor(document: Table, repository: Repository) -> _Found:
    key = "setup-worktree"
    if value_at(document, "setup-worktree-unix"):
        key = "setup-worktree-unix"
    script = text_at(document, key)
    if not script:
        return texts_at(document, key), []
    for path in (join(".cursor", script), join("", script)):
        if repository.tree.has(path):
            interpreter = re.match(r"#!(.+)", repository.tree.text(path))
            if interpreter:
                return [f"{interpreter[1].strip()} {shlex.quote(path)}"], []
            return [f"bash {shlex.quote(path)}"], []
    return [script], []


def _codex(document: Table, repository: Repository) -> _Found:
    script = text_at(document, "setup", sys.platform, "script").strip()
    return [script or text_at(document, "setup", "script")], []


def _worktrunk(document: Table, repository: Repository) -> _Found:
    """Take the hooks that finish before work starts. Of `post-start`, which may start servers, take only copies."""
    commands = _hook_commands(document, "pre-start") or _hook_commands(document, "post-create")
    commands += [
        command for command in _hook_commands(document, "post-start") if re.match(r"(cp|ln) [^;&|]*$", command)
    ]
    filled = []
    for command in commands:
        command = re.sub(r"\{\{\s*(\w+)\s*\}\}", lambda found: _WORKTRUNK_VALUES.get(found[1], found[0]), command)
        if not re.search(r"\{[{%]|\bwt\s", command):
            filled.append(command)
    return filled, []


def _hook_commands(document: Table, name: str) -> list[str]:
    commands = []
    for hook in list_at(document, name):
        if isinstance(hook, dict):
            commands += [text_at(hook, step) for step in hook]
        elif isinstance(hook, str):
            commands.append(hook)
    return commands


def _workmux(document: Table, repository: Repository) -> _Found:
    listed = texts_at(document, "files", "copy") + texts_at(document, "files", "symlink")
    patterns = [f"/{join('', pattern)}" for pattern in listed if pattern != "<global>"]
    return [command for command in texts_at(document, "post_create") if command != "<global>"], patterns


def _superset(document: Table, repository: Repository) -> _Found:
    return texts_at(document, "setup"), []


_TOOLS: tuple[tuple[str, Parser, Callable[[Table, Repository], _Found]], ...] = (
    (".conductor/settings.local.toml", parse_toml, _conductor),
    (".conductor/settings.toml", parse_toml, _conductor),
    ("conductor.json", parse_json, _conductor),
    (".cursor/worktrees.json", parse_json, _cursor),
    (".codex/environments/environment.toml", parse_toml, _codex),
    (".config/wt.toml", parse_toml, _worktrunk),
    (".workmux.yaml", parse_yaml, _workmux),
    (".superset/config.json", parse_json, _superset),
    # Orca keeps its script where Conductor does.
    ("orca.yaml", parse_yaml, _conductor),
)
