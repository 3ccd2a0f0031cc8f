"""The files that define a check, and what in a diff a judge should look at twice."""

import glob
import json
import os
import re
import tomllib
from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from jarvis.core.errors import JarvisError
from jarvis.core.plural import counted
from jarvis.fleet.tickets.model import Ticket
from jarvis.runs.folders import definitions_of
from jarvis.workspace.git import git

_ALWAYS = (".jarvis/*", ".ci/*", ".github/workflows/*", ".gitlab-ci.yml", ".circleci/*")
_OF_NODE = (
    *("package.json", "*/package.json", ".npmrc", "bunfig.toml", "pnpm-workspace.yaml", "turbo.json"),
    *("*jest.config.*", "*vitest.config.*", "*.mocharc*", "ava.config.*"),
)
_RECIPES = {
    "make": ("Makefile", "makefile", "GNUmakefile", "*.mk"),
    "just": ("justfile", "Justfile", ".justfile"),
    "task": ("Taskfile.y*ml",),
    "tox": ("tox.ini", "tox.toml"),
    "nox": ("noxfile.py",),
    "rake": ("Rakefile",),
    "mise": ("mise.toml", ".mise.toml"),
    "cargo": ("Cargo.toml", "*/Cargo.toml", ".cargo/config*"),
    "pytest": ("pytest.ini", "conftest.py", "*/conftest.py", "pyproject.toml", "setup.cfg", "tox.ini"),
    **dict.fromkeys(("mvn", "mvnw"), ("pom.xml", "*/pom.xml", ".mvn/*")),
    **dict.fromkeys(("npm", "npx", "pnpm", "yarn", "bun"), _OF_NODE),
}
_DEPENDENCIES = re.compile(r"dependenc|^(overrides|resolutions|version|install_requires)$", re.IGNORECASE)
_MAVEN_DEPENDENCIES = re.compile(r"</?dependencies>|<dependency>.*?</dependency>|\s+", re.DOTALL)
_LFS_POINTER = "\n+oid sha256:"
_READERS = ("test", "[", "grep", "cat", "diff", "cmp", "ls", "wc", "head", "tail", "rg", "echo")
_TEST_FILE = re.compile(r"(^|/)(tests?|specs?|__tests__)/|(^|/)test_|[._-](test|spec)s?\.\w+$", re.IGNORECASE)
_TEST_SETTINGS = re.compile(
    r"(^|/)(conftest\.py|pytest\.ini|tox\.ini|(jest|vitest|playwright)\.config\.\w+|\.coveragerc)$"
)
_ASSERTION = re.compile(r"assert|expect\s*\(|should\b|require\.|t\.(Error|Fatal)|\bdef test|\b(it|test)\s*\(")
_SKIP = re.compile(r"\b(skip\w*|xfail|xit|xdescribe)\b|\.only\b|#\[ignore|@(Disabled|Ignore)", re.IGNORECASE)


def guarded_among(files: Iterable[str], ticket: Ticket) -> list[str]:
    """Those that a check runs or is set up by. A file that it only reads, as `grep` does, is what it checks."""
    protected = (*ticket.rules.protect, *map(glob.escape, definitions_of(Path(ticket.repository))))  # moved since, too
    patterns = [*_ALWAYS, *(each for pattern in protected for each in (pattern, f"{pattern.rstrip('/')}/*"))]
    for check in ticket.checks:
        folder = ""
        for command in re.split(r"[;&|()\n]+", check):
            words = [word.strip("'\"") for word in command.replace("!", " ").split()] or [""]
            if words[0] == "cd" and words[1:]:
                folder = os.path.join(folder, words[1])
            elif words[0] not in _READERS:
                named = (name for word in words for name in (word, *_RECIPES.get(os.path.basename(word), ())))
                patterns += [os.path.normpath(os.path.join(folder, name)) for name in named]
    # On a Mac's disk, MAKEFILE is the Makefile.
    return [file for file in files if any(fnmatchcase(file.casefold(), pattern.casefold()) for pattern in patterns)]


def changes_more_than_dependencies(repository: str, base: str, commit: str, file: str) -> bool:
    """Return false for a manifest that differs only in its dependencies, which defines the same check. It blocks."""
    if os.path.basename(file) not in ("package.json", "pyproject.toml", "Cargo.toml", "pom.xml"):
        return True
    try:
        before, after = (
            _without_dependencies(file, git(repository, "show", f"{each}:{file}")) for each in (base, commit)
        )
    except (JarvisError, ValueError):  # it is new, deleted or broken
        return True
    return bool(before != after)


def _without_dependencies(file: str, text: str) -> Any:
    if file.endswith(".xml"):
        return _MAVEN_DEPENDENCIES.sub("", text)
    return _pruned(json.loads(text) if file.endswith(".json") else tomllib.loads(text))


def _pruned(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    kept = {
        key: item if key == "scripts" else _pruned(item) for key, item in value.items() if not _DEPENDENCIES.search(key)
    }
    return {key: item for key, item in kept.items() if item != {}}


def flags_of(diff: str, ticket: Ticket) -> tuple[str, ...]:
    flags = [f"It changes {file}, which defines a check or CI." for file in guarded_among(ticket.files, ticket)]
    flags += [
        f"{file} is new in the worktree, but was taken for a tool's output and left out." for file in ticket.left_out
    ]
    for part in re.split(r"(?m)^diff --git ", diff)[1:]:
        head, _, body = part.partition("\n@@")
        file = head.partition("\n")[0].rpartition(" b/")[2]
        added, removed = ([line for line in body.split("\n") if line.startswith(sign)] for sign in "+-")
        if ("\nBinary files " in head and "\ndeleted file mode" not in head) or _LFS_POINTER in body:
            flags.append(f"The diff does not show what is in {file}. Read that file itself.")
        if _TEST_SETTINGS.search(file):
            flags.append(f"It changes {file}, which sets up the tests.")
        if _TEST_FILE.search(file) and "\ndeleted file mode" in head:
            flags.append(f"It deletes the test file {file}.")
        elif _TEST_FILE.search(file):
            kept = {line[1:].strip() for line in added}
            if lost := [line for line in removed if _ASSERTION.search(line) and line[1:].strip() not in kept]:
                lines, example = counted(len(lost), "test line"), lost[0][1:].strip()[:120]
                flags.append(f"It removes or alters {lines} in {file}, such as: {example}")
            if any(map(_SKIP.search, added)):
                flags.append(f"It skips or narrows tests in {file}.")
    return tuple(flags[:100])
