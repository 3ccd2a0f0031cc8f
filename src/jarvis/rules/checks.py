"""Recognises a project's tests, linters and type checks."""

import json
import os
import re
from collections.abc import Iterator, Sequence

from jarvis.core.reading import read_bytes
from jarvis.rules.model import Effect, NotUnderstoodError
from jarvis.rules.options import possible_paths
from jarvis.rules.places import Place

# The words that start a check, and a pattern of the one-dash options that are harmless for it.
_TOOLS = {
    "pytest": r"[vqxsl]+|[kmW]|n(\d*|auto)|r[a-zA-Z]+",
    "unittest": r"[vqfbksp]",
    "mypy": r"[pmv]",
    "pyright": r"p",
    "ty check": r"[qv]",
    "ruff check": r"[qv]",
    "ruff format": r"q",
    "black": r"q",
    "isort": r"q",
    "flake8": r"q",
    "pylint": r"[Ej]",
    "tsc": r"p",
    "vue-tsc": r"p",
    "eslint": r"f",
    "prettier": r"[cl]",
    "biome check": r"v",
    "biome lint": r"v",
    "jest": r"[ti]",
    "vitest": r"t",
    "mocha": r"[gb]",
    "playwright test": r"[gx]",
    "bun test": r"t",
    "deno test": r"q",
    "deno check": r"q",
    "deno lint": r"q",
    "node --test": r"",
    "cargo test": r"[pqvj]",
    "cargo nextest run": r"[pqvE]",
    "cargo check": r"[pqvj]",
    "cargo clippy": r"[pqvDWA]|Dwarnings",
    "cargo fmt": r"p",
    "go test": r"v|run|count|race|short|timeout|tags|cover|failfast|bench|benchmem|json|p|parallel|skip|list",
    "go vet": r"tags",
    "gofmt": r"[lds]",
    "golangci-lint run": r"v",
    "mvn test": r"[qBo]|pl|Dtest",
    "gradle test": r"q",
    "gradlew test": r"q",
    "dotnet test": r"v",
    "swift test": r"v",
    "mix test": r"",
    "rspec": r"e",
    "rubocop": r"",
    "phpunit": r"",
    "shellcheck": r"[xseS]",
}
_LONG_OPTIONS = re.compile(
    r"--(verbose|quiet|silent|check|check-only|diff|list-different|tb|maxfail|no-header|no-cov|cov|co|collect-only|lf"
    r"|ff|last-failed|durations|timeout|deselect|ignore|ignore-glob|disable-warnings|strict|ignore-missing-imports"
    r"|show-error-codes|no-error-summary|select|statistics|output-format|no-fix|noEmit|skipLibCheck|pretty|project|ext"
    r"|max-warnings|run|reporter|bail|runInBand|testPathPatterns?|testNamePattern|passWithNoTests|no-coverage|coverage"
    r"|grep|filter|all|all-targets|all-features|no-default-features|features|workspace|package|lib|bins?|tests?|doc"
    r"|release|locked|offline|no-run|no-fail-fast|nocapture|exact|ignored|test-threads|message-format|no-color|color"
    r"|capture|workers|list|version|max-line-length|)"
)
# Without one of these options, the tool rewrites files.
_NEEDS = {
    **dict.fromkeys(("ruff format", "black", "cargo fmt"), ("--check", "--diff")),
    **dict.fromkeys(("tsc", "vue-tsc"), ("--noEmit",)),
    "isort": ("--check", "--check-only", "--diff"),
}
_BUILD_TOOLS = ("mvn test", "gradle test", "gradlew test")  # their operands are further goals, such as deploy
_FIXES = re.compile(r"--(fix|write|update\w*|snapshot-update|apply|autocorrect)(?!=false)")
_TASK = re.compile(r"(tests?|lint|check|type-?check|check-types|vet)([:_-][\w:-]+)?|(format|fmt)[:_-]check")
_CHANGES = re.compile(r"fix|write|update|deploy|publish|release|install|clean|reset|prod|push|watch|setup")
_HARMFUL = re.compile(r"\b(publish|deploy|push|curl|wget|ssh|scp|sudo|rm)\b")
_FILE_BYTES = 1 << 20


def effect_of(words: Sequence[str], place: Place) -> Effect | None:
    """Return the effect of a checking tool or of a task that is named like a check, or None for any other command."""
    for length in (3, 2, 1):
        tool = " ".join(words[:length])
        if tool in _TOOLS and len(tool.split()) == length:
            return _tool(tool, words[length:])
    match words:
        case ["npm" | "pnpm" | "yarn" | "bun", "run", name, *rest] if _is_check(name):
            return _task(_scripts(name, place), rest)
        case ["npm", "test" as name, *rest] | ["pnpm" | "yarn", name, *rest] if _is_check(name):
            return _task(_scripts(name, place), rest)
        case ["make" | "just" as runner, *names] if names and all(map(_is_check, names)):
            return _task("\n".join(recipe for name in names for recipe in _recipes(runner, name, place)), [])
        case ["mise", "run", name, *rest] if _is_check(name) and ":::" not in rest:
            return _task("", rest)
    return None


def is_installed(program: str, place: Place) -> bool:
    """Return whether the project has a program from npm, so that npx will not download one of that name."""
    return any(os.path.exists(f"{folder}/node_modules/.bin/{program}") for folder in (place.folder, place.root))


def _is_check(name: str) -> bool:
    return bool(_TASK.fullmatch(name)) and not _CHANGES.search(name)


def _tool(tool: str, arguments: Sequence[str]) -> Effect:
    paths = possible_paths(arguments)
    needed = _NEEDS.get(tool)
    if any(map(_FIXES.match, arguments)) or (needed and not set(needed) & set(arguments)) or "false" in arguments:
        return Effect("write", f"{tool} rewrites files", paths)
    operands = [word for word in arguments if not word.startswith("-")]
    if tool in _BUILD_TOOLS and operands and "--tests" not in arguments[:1]:
        raise NotUnderstoodError("it names further goals")
    if (tool in _BUILD_TOOLS and len(operands) > 1) or (tool == "vitest" and "init" in operands):
        raise NotUnderstoodError("it does more than run tests")
    _check_options(arguments, _TOOLS[tool])
    return Effect("check", paths=paths)


def _task(script: str, arguments: Sequence[str]) -> Effect:
    if _FIXES.search(script) or any(map(_FIXES.match, arguments)):
        return Effect("write", "the task rewrites files", possible_paths(arguments))
    if _HARMFUL.search(script):
        raise NotUnderstoodError("the project's task does more than check")
    _check_options(arguments, "[tkvq]|run")
    return Effect("check", paths=possible_paths(arguments))


def _check_options(arguments: Sequence[str], short: str) -> None:
    for word in arguments:
        name = word.partition("=")[0]
        if word.startswith("@") or "://" in word or re.match(r"(npm|jsr):", word):
            raise NotUnderstoodError(f"{word} brings in more than the command shows")
        if word.startswith("--cov-report=term"):
            continue
        if name.startswith("-") and not _LONG_OPTIONS.fullmatch(name) and not re.fullmatch(short, name[1:]):
            raise NotUnderstoodError(f"Jarvis does not know the option {name}")


def _scripts(name: str, place: Place) -> str:
    """Return what npm would run for a script, with the scripts that it runs before and after."""
    try:
        scripts = json.loads(_text(place, "package.json") or "{}").get("scripts", {})
        return "\n".join(scripts.get(prefix + name, "") for prefix in ("pre", "", "post"))
    except (ValueError, AttributeError, TypeError) as error:
        raise NotUnderstoodError("package.json cannot be read") from error


def _recipes(runner: str, name: str, place: Place) -> Iterator[str]:
    for file in ("Makefile", "GNUmakefile") if runner == "make" else ("justfile", "Justfile"):
        yield from re.findall(rf"^{re.escape(name)}[ :].*(?:\n[ \t].*)*", _text(place, file), re.MULTILINE)


def _text(place: Place, name: str) -> str:
    for folder in (place.folder, place.root):
        if os.path.isfile(f"{folder}/{name}"):
            return read_bytes(f"{folder}/{name}", _FILE_BYTES).decode(errors="replace")
    return ""
