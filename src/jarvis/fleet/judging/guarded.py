"""The files that define a check, and what in a diff a judge should look at twice."""

import glob
import json
import os
import re
import tomllib
from collections.abc import Iterable, Iterator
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
    """Return the files that a check runs or is set up by, or that the project protects."""
    patterns = list(_ALWAYS)
    definitions = [glob.escape(folder) for folder in definitions_of(Path(ticket.repository))]  # they may have moved
    for pattern in (*ticket.rules.protect, *definitions):
        patterns += [pattern, f"{pattern.rstrip('/')}/*"]
    for check in ticket.checks:
        patterns += _patterns_of(check)
    # On a Mac's disk, MAKEFILE is the Makefile.
    return [file for file in files if any(fnmatchcase(file.casefold(), pattern.casefold()) for pattern in patterns)]


def _patterns_of(check: str) -> list[str]:
    """Return the files that a check names, and their programs' config. What `grep` only reads does not count."""
    patterns = []
    folder = ""
    for command in re.split(r"[;&|()\n]+", check):
        words = [word.strip("'\"") for word in command.replace("!", " ").split()]
        if not words or words[0] in _READERS:
            continue
        if words[0] == "cd" and len(words) > 1:
            folder = os.path.join(folder, words[1])
            continue
        for word in words:
            for name in (word, *_RECIPES.get(os.path.basename(word), ())):
                patterns.append(os.path.normpath(os.path.join(folder, name)))
    return patterns


def changes_more_than_dependencies(repository: str, base: str, commit: str, file: str) -> bool:
    """Return false for a manifest that differs only in its dependencies, which defines the same check. It blocks."""
    if os.path.basename(file) not in ("package.json", "pyproject.toml", "Cargo.toml", "pom.xml"):
        return True
    try:
        before = _without_dependencies(file, git(repository, "show", f"{base}:{file}"))
        after = _without_dependencies(file, git(repository, "show", f"{commit}:{file}"))
    except (JarvisError, ValueError):  # it is new, deleted or broken
        return True
    return bool(before != after)


def _without_dependencies(file: str, text: str) -> Any:
    if file.endswith(".xml"):
        return _MAVEN_DEPENDENCIES.sub("", text)
    if file.endswith(".json"):
        return _pruned(json.loads(text))
    return _pruned(tomllib.loads(text))


def _pruned(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    kept = {}
    for key, item in value.items():
        if key == "scripts":
            kept[key] = item
        elif not _DEPENDENCIES.search(key):
            kept[key] = _pruned(item)
    return {key: item for key, item in kept.items() if item != {}}


def flags_of(diff: str, ticket: Ticket) -> tuple[str, ...]:
    """Return what a judge should look at twice in a ticket's diff."""
    flags = [f"It changes {file}, which defines a check or CI." for file in guarded_among(ticket.files, ticket)]
    flags += [
        f"{file} is new in the worktree, but was taken for a tool's output and left out." for file in ticket.left_out
    ]
    for file, head, hunks in _files_in(diff):
        if ("\nBinary files " in head and "\ndeleted file mode" not in head) or _LFS_POINTER in hunks:
            flags.append(f"The diff does not show what is in {file}. Read that file itself.")
    flags += weakened_tests(diff)
    new_tests = ticket.current_new_tests
    if new_tests and not new_tests.fail_without_source:
        flags.append(
            f"Its tests in {', '.join(new_tests.files)} also pass without its other changes, so they prove nothing."
        )
    return tuple(flags[:100])


def is_test_file(name: str) -> bool:
    return bool(_TEST_FILE.search(name))


def weakened_tests(diff: str) -> list[str]:
    """Return a sentence for each way in which a diff deletes, skips or alters tests, or changes how they are run."""
    warnings = []
    for file, head, hunks in _files_in(diff):
        if _TEST_SETTINGS.search(file):
            warnings.append(f"It changes {file}, which sets up the tests.")
        if is_test_file(file) and "\ndeleted file mode" in head:
            warnings.append(f"It deletes the test file {file}.")
        elif is_test_file(file):
            warnings += _weakened_in(file, hunks)
    return warnings[:100]


def _files_in(diff: str) -> Iterator[tuple[str, str, str]]:
    """Yield the name, the header and the hunks of each file in a diff that has no renames."""
    for part in re.split(r"(?m)^diff --git ", diff)[1:]:
        head, _, hunks = part.partition("\n@@")
        both_names = head.partition("\n")[0]
        name = both_names[len(both_names) // 2 + 1 :]  # the two are the same, whatever they hold
        yield name.strip('"').removeprefix("b/"), head, hunks


def _weakened_in(file: str, hunks: str) -> list[str]:
    lines = hunks.split("\n")
    added = {line[1:].strip() for line in lines if line.startswith("+")}
    removed = [line[1:].strip() for line in lines if line.startswith("-")]
    lost = [line for line in removed if _ASSERTION.search(line) and line not in added]
    flags = []
    if lost:
        flags.append(f"It removes or alters {counted(len(lost), 'test line')} in {file}, such as: {lost[0][:120]}")
    if any(_SKIP.search(line) for line in added):
        flags.append(f"It skips or narrows tests in {file}.")
    return flags
