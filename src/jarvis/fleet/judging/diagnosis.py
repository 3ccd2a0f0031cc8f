"""Telling a check that cannot run from one that runs and fails. All of it is pure."""

import difflib
import re
from collections.abc import Sequence
from pathlib import PurePosixPath

_LAST_LINES = 12
_QUOTE = "['\"`‘’]?"
_NAME = rf"{_QUOTE}(?P<name>[^\s'\"`‘’:]+){_QUOTE}"
_SHELL = r"(?m)^(?:\S*sh: |[^\n:]+: (?:line )?\d+: )"  # it gives its own name, or its script's

_NO_PROGRAM = (
    rf"{_SHELL}{_NAME}: (?:command )?not found",
    rf"(?m)^(?:\S*env|make(?:\[\d+\])?): {_NAME}: (?:No such file|Command not found)",
    rf"(?:Failed to spawn|[Cc]ommand not found): {_NAME}",
    r"(?m)^`(?P<name>[\w-]+)` not found",  # the hook that pre-commit writes
    rf"python[\d.]*: No module named {_NAME}",
)
_NO_TASK = (
    rf"(?:Missing script:|Script not found|find a script named|No rule to make target) {_NAME}",
    rf"(?:no such command:|Unknown command:|Unknown lifecycle phase|no task) {_NAME}",
    rf"Command {_NAME} not found",
    rf"(?m)^go {_NAME}: unknown command",
)
_NO_OPTION = (rf"(?:unrecognized arguments:|flag provided but not defined:|unexpected argument|bad option:) {_NAME}",)
_NO_FILE = (
    rf"(?:file or directory not found:|can't open file|cannot open|can't cd to) {_NAME}",
    rf"(?m)^\S*sh: (?:line \d+: )?(?:cd: )?{_NAME}: No such file",
)
_NO_PACKAGE = (
    rf"ModuleNotFoundError: No module named {_NAME}",
    r"Cannot find (?:module|package) '(?P<name>[@\w][^'\s]*)'",
    r"no required module provides package (?P<name>[^\s;]+)",
)
_NOT_EXECUTABLE = (rf"{_SHELL}{_NAME}: Permission denied",)
_SYNTAX_ERROR = re.compile(r"(?m)^/bin/sh: (?:-c: )?(?:line )?\d+: (?:[Ss]yntax error|unexpected EOF)")
_NO_SERVICE = re.compile(
    r"(?s)(?=.*(?:[Cc]onnection refused|ECONNREFUSED)).*?(?:localhost|127\.0\.0\.1|::1)\W[^\n]{0,40}?"
    r"\b(?P<port>5432|3306|6379|27017|9200|5672|11211|9092)\b"
)
_PROGRAMS = (
    *("pytest", "python", "python3", "uv", "poetry", "tox", "mypy", "ruff", "npm", "npx", "pnpm", "yarn", "bun"),
    *("node", "jest", "vitest", "mocha", "cargo", "go", "mvn", "gradle", "make", "just", "grep"),
)
_TASKS = ("test", "tests", "check", "build", "lint", "verify")


def why_it_cannot_run(output: str, brief: str, files: Sequence[str]) -> str | None:
    """Return the cause and its fix, or None if the check ran. What the brief names, the ticket may be there to add."""
    ending = "\n".join(output.strip().split("\n")[-_LAST_LINES:])
    if _SYNTAX_ERROR.search(ending):
        return "The shell cannot read it."

    name = _missing(_NO_PROGRAM, ending, brief)
    if name and "/" not in name:
        return f"There is no program called {name}. {_instead(name, _PROGRAMS) or _install(name)}"
    name = name or _missing(_NO_FILE, ending, brief)
    if name:
        return _misspelt_path(name, files)
    name = _missing(_NO_TASK, ending, brief)
    if name:
        return f"The project has no script or target called {name}. {_instead(name, _TASKS)}".strip()
    name = _missing(_NO_OPTION, ending, brief)
    if name:
        return f"Its program has no option {name}. A plugin may be missing."
    name = _missing(_NOT_EXECUTABLE, ending, brief)
    if name:
        return f"{name} is not executable. Commit it after `chmod +x`."

    name = _missing(_NO_PACKAGE, output, brief)
    if name and not _is_in_own_package(name, files):
        return f"It needs {name}, which is not installed. {_install(name)}"
    service = _NO_SERVICE.match(output)
    if service:
        port = service["port"]
        return f'It cannot reach port {port}. Start that service, and put `"services": [{port}]` in .jarvis/fleet.json.'
    return None


def _missing(patterns: Sequence[str], output: str, brief: str) -> str | None:
    """Return the name that the output calls missing, unless the brief has it too."""
    for pattern in patterns:
        found = re.search(pattern, output)
        if found:
            name = found["name"].rstrip(".,")
            word = re.escape(PurePosixPath(name).name)
            if re.search(rf"(?i)(?<![\w-]){word}(?![\w-])", brief):
                return None
            return name
    return None


def _install(name: str) -> str:
    return f"Add {name} to the project's dependencies, or install it, or give a `setup` in .jarvis/fleet.json."


def _instead(name: str, known: Sequence[str]) -> str:
    close = difflib.get_close_matches(name, known, n=1, cutoff=0.7)
    if not close or name in known:
        return ""
    return f"Did you mean {close[0]}?"


def _misspelt_path(name: str, files: Sequence[str]) -> str | None:
    """Report a missing file only if one that exists is spelt almost the same. Any other may be the ticket's to add."""
    existing = {place for file in map(PurePosixPath, files) for place in (file, *file.parents)}
    path = PurePosixPath(name)
    absent = next((place for place in (*reversed(path.parents), path) if place not in existing), None)
    if absent is None:
        return None
    siblings = {_telling_part(place): place for place in existing if place.parent == absent.parent}
    close = difflib.get_close_matches(_telling_part(absent), siblings, n=1, cutoff=0.8)
    if not close:
        return None
    return f"There is no {absent}. Did you mean {siblings[close[0]]}?"


def _telling_part(path: PurePosixPath) -> str:
    return re.sub(r"^test_|[._-](test|spec)$", "", path.stem)


def _is_in_own_package(module: str, files: Sequence[str]) -> bool:
    package, is_inner, _ = module.partition(".")
    return bool(is_inner) and any(package in PurePosixPath(file).parts for file in files)
