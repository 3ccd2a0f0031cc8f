"""The `test` task that a project declares for mise or Make, where it can stand in for a manager's own command."""

import re
import shlex

from jarvis.workspace.detection.make import makefile_in
from jarvis.workspace.detection.parts import Part, Repository, in_folder
from jarvis.workspace.detection.shell import commands_in, hides_failure, without_variables
from jarvis.workspace.detection.tree import join
from jarvis.workspace.documents import Table, parse_toml, table_at, text_at, texts_at
from jarvis.workspace.toolchains.pins import MISE_FILES

_SHELL_WORDS = frozenset({"echo", "printf", "cd", "export", "set", "test", "[", "true", "mkdir", "rm", "cp", "touch"})
_CANNOT_WORK = re.compile(
    r"\b(docker|docker-compose|podman|sudo|curl|wget|tox|nox|hatch|pre-commit|pipx|uvx|npx|rustup|git|open|xdg-open)\b"
    r"|\b(install|sync|get|venv|tidy|generate|clippy|fmt|nextest|llvm-cov|tarpaulin|miri)\b|\+nightly"
    r"|--watch|-bench|-fuzz|-html|--fix|--write|\$\(|`|@latest|(?<!\|)\|(?!\|)|;"
)
_RUNS_ANOTHER = re.compile(r"(?:uv|poetry) run (?:-\S+ )*(\S+)|python3? -m (\S+)")
_ALWAYS_IN_PYTHON = ("unittest", "doctest", "compileall")


def declared_check(repository: Repository, folder: str, parts: list[Part]) -> tuple[str, list[Part]] | None:
    """Return the folder's own test task, and the parts whose tests it runs."""
    programs = {program for part in parts for program in part.programs}
    candidates = {}
    script = _mise_script(_mise_tasks(repository, folder), "test", set()) or []
    mises = " && ".join(script)
    if _does_something(script):
        candidates[mises] = script
    makefile = makefile_in(repository.tree, folder)
    if repository.has_program("make"):
        for target in ("test", "tests"):
            candidates[f"make {target}"] = makefile.lines_of(target)
    for command, lines in candidates.items():
        if not all(_works(line, repository, folder, programs) for line in lines):
            continue
        covered = [part for part in parts if part.runner and any(re.search(part.runner, line) for line in lines)]
        if covered:
            return command, covered
        if command == mises and not any(part.check for part in parts):
            return command, []
    return None


def _mise_tasks(repository: Repository, folder: str) -> Table:
    tasks: Table = {}
    for name in MISE_FILES:
        tasks = table_at(repository.tree.table(join(folder, name), parse_toml), "tasks") | tasks
    return tasks


def _mise_script(tasks: Table, name: str, seen: set[str]) -> list[str] | None:
    """Spell out a task and those that it depends on, since mise itself needs its state in the real home.

    It is None for a task that only mise can run.
    """
    if name in seen:
        return []
    seen.add(name)
    if name not in tasks:
        return None
    lines: list[str] = []
    for other in texts_at(tasks, name, "depends"):
        earlier = _mise_script(tasks, other, seen)
        if earlier is None:
            return None
        lines += earlier
    variables = [f"{key}={shlex.quote(str(value))}" for key, value in table_at(tasks, name, "env").items()]
    for script in texts_at(tasks, name) or texts_at(tasks, name, "run"):
        if "{{" in script or script.startswith("#!") or re.search(r"\bmise\b", script):
            return None
        for line in script.replace("\\\n", " ").splitlines():
            line = line.strip()
            if not line or line.startswith("#"):
                continue
            if variables:
                line = f"export {' '.join(variables)} && {line}"
            lines.append(in_folder(text_at(tasks, name, "dir"), line))
    return lines


def _works(line: str, repository: Repository, folder: str, programs: set[str]) -> bool:
    if line.startswith("-") or hides_failure(line):
        return False
    for words in commands_in(line.strip("()")):
        words = without_variables(words)
        if not words or words[0] in _SHELL_WORDS:
            continue
        if _CANNOT_WORK.search(line):
            return False
        inner = _RUNS_ANOTHER.match(" ".join(words))
        if inner and (inner[1] or inner[2]) not in (*programs, *_ALWAYS_IN_PYTHON):
            return False
        if any(word.startswith("--cov") for word in words) and "pytest-cov" not in programs:
            return False
        program = words[0].removeprefix("./").removeprefix(".venv/bin/").removeprefix("node_modules/.bin/")
        if program in programs or repository.tree.has(join(folder, program)):
            continue
        if "/" in program or not repository.has_program(program):
            return False
    return True


def _does_something(lines: list[str]) -> bool:
    return any(words[0] not in _SHELL_WORDS for line in lines for words in commands_in(line))
