"""Makefiles: what a target would run, and the project that has nothing but a Makefile."""

import re

from jarvis.workspace.detection.parts import Part, Repository
from jarvis.workspace.detection.shell import commands_in, hides_failure, without_variables
from jarvis.workspace.detection.tree import Tree, join

MANIFESTS = ("GNUmakefile", "makefile", "Makefile")
_TEST_TARGETS = ("test", "tests", "check", "test-unit", "unit-test", "unittest")

_VARIABLE = re.compile(r"(?:export\s+|override\s+)?([\w.-]+)\s*([:?+!]*)=\s*(.*)")
_RULE = re.compile(r"([^\s:=#][^:=#]*)::?([^=;#]*)(?:;(.*)|#.*)?")
_REFERENCE = re.compile(r"(?<!\$)\$[({]([\w.-]+)[)}]")
_DEEPEST_REFERENCE = 5
_LONGEST_LINE = 10_000
_CANNOT_WORK = re.compile(r"\b(docker|docker-compose|podman|vagrant|kubectl|sudo)\s")
_TESTS_NOTHING = ("echo", "printf", "true", "exit", ":")


class Makefile:
    def __init__(self, text: str) -> None:
        self.default = ""
        self._variables = {"MAKE": "make", "CURDIR": ".", "PWD": "."}
        self._prerequisites: dict[str, list[str]] = {}
        self._recipes: dict[str, list[str]] = {}
        targets: list[str] = []
        for line in text.replace("\\\n", " ").splitlines():
            variable = _VARIABLE.fullmatch(line.strip())
            rule = _RULE.fullmatch(line)
            if line.startswith("\t"):
                for target in targets:
                    self._recipes[target].append(line.strip())
            elif variable:
                self._assign(variable[1], variable[2], variable[3].partition("#")[0].strip())
            elif rule:
                targets = self._expanded(rule[1]).split()
                for target in targets:
                    self._add_rule(target, rule[2], rule[3])

    def has(self, target: str) -> bool:
        return target in self._recipes

    def lines_of(self, target: str) -> list[str]:
        """Return the lines that making a target would run, those of its prerequisites first."""
        lines: list[str] = []
        self._collect(target, set(), lines)
        return lines

    def prerequisites_of(self, target: str) -> list[str]:
        return self._expanded(" ".join(self._prerequisites.get(target, []))).split()

    def _add_rule(self, target: str, prerequisites: str, first_line: str | None) -> None:
        self._prerequisites.setdefault(target, []).append(prerequisites)
        self._recipes.setdefault(target, [])
        if first_line:
            self._recipes[target].append(first_line.strip())
        if not self.default and not target.startswith(".") and "%" not in target:
            self.default = target

    def _assign(self, name: str, operator: str, value: str) -> None:
        if operator == "+":
            self._variables[name] = f"{self._variables.get(name, '')} {value}"
        elif operator == "!":
            self._variables[name] = f"$(shell {value})"
        elif operator != "?" or name not in self._variables:
            self._variables[name] = value

    def _collect(self, target: str, seen: set[str], lines: list[str]) -> None:
        if target in seen or not self.has(target) or len(seen) > 200:
            return
        seen.add(target)
        for prerequisite in self.prerequisites_of(target):
            self._collect(prerequisite, seen, lines)
        for line in self._recipes[target]:
            line = self._expanded(line).lstrip("@+ ")
            again = re.fullmatch(r"make ([\w ]+[\w-]*)", line)
            if again:
                for other in again[1].split():
                    self._collect(other, seen, lines)
            elif line and not line.startswith("#"):
                lines.append(line)

    def _expanded(self, text: str) -> str:
        for _ in range(_DEEPEST_REFERENCE):
            text = _REFERENCE.sub(lambda found: self._variables.get(found[1], ""), text)[:_LONGEST_LINE]
        return text


def makefile_in(tree: Tree, folder: str) -> Makefile:
    """Read a folder's Makefile, with the tracked files that it includes."""
    for name in MANIFESTS:
        text = tree.text(join(folder, name))
        if text:
            included = re.findall(r"(?m)^-?include\s+(\S+)\s*$", text)
            return Makefile("\n".join([text, *(tree.text(join(folder, other)) for other in included)]))
    return Makefile("")


def detect(repository: Repository, folder: str) -> Part | None:
    """Describe a project whose Makefile has a test target that can work here, and can fail."""
    makefile = makefile_in(repository.tree, folder)
    for target in _TEST_TARGETS:
        lines = makefile.lines_of(target)
        if not makefile.has(target) or any(_CANNOT_WORK.search(line) for line in lines):
            continue
        if not any(_can_fail(line) for line in lines):
            continue
        check = f"make {target}"
        builds_first = makefile.default in ("all", "build") and not makefile.prerequisites_of(target)
        if builds_first and not any(_CANNOT_WORK.search(line) for line in makefile.lines_of(makefile.default)):
            check = f"make && {check}"
        name = next(name for name in MANIFESTS if repository.tree.has(join(folder, name)))
        return Part(folder, "Make", name, check=check)
    return None


def _can_fail(line: str) -> bool:
    if line.startswith("-") or hides_failure(line):
        return False
    commands = [without_variables(words) for words in commands_in(line)]
    return any(words and words[0] not in _TESTS_NOTHING for words in commands)
