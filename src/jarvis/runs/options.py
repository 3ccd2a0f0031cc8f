"""The settings that an agent, a TODO or a primitive gives its runs."""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import asdict, replace

from jarvis.core.errors import FieldError
from jarvis.core.jsonfile import mended
from jarvis.core.typed import read_span
from jarvis.harness.runner import Job
from jarvis.harness.toolnames import TOOLS
from jarvis.runs.documents import LineError, line_of_key

_TOOL = re.compile(r"[^\s,(]+(?:\([^)]*\))?")
_NO_EFFECT = ("color", "print", "verbose", "outputformat", "p")


class Options(Struct, frozen=True):
    lane: str | None = None
    model: str | None = None
    effort: str | None = None
    tools: tuple[str, ...] = ()
    denied_tools: tuple[str, ...] = ()
    budget_usd: float | None = None
    max_turns: int | None = None
    timeout_seconds: float | None = None
    check: str | None = None
    schema: dict[str, Any] | None = None

    def over(self, base: "Options") -> "Options":
        """Return `base` with whatever is set here in its place. Denied tools add up."""
        given = {name: value for name, value in asdict(self).items() if value}
        return replace(base, **given | {"denied_tools": (*base.denied_tools, *self.denied_tools)})

    def job(self, prompt: str, cwd: Path, **more: Any) -> Job:
        names = ("model", "effort", "tools", "denied_tools", "budget_usd", "max_turns", "schema")
        return Job(prompt=prompt, cwd=str(cwd), **{name: getattr(self, name) for name in names}, **more)


class Fields:
    """The keys of a file, in any letter case and with any dashes. A key that has been taken leaves `rest`."""

    def __init__(self, values: dict[str, Any], text: str, first_line: int = 1) -> None:
        self.rest = dict(values)
        self._text = text
        self._first_line = first_line

    def take(self, read: Callable[[Any], Any], *names: str) -> Any:
        """Take the key that has one of these names, and return its value as `read` converts it."""
        taken = None
        for key in [key for key in self.rest if bare(key) in names]:
            value = self.rest.pop(key)
            if value not in (None, ""):
                try:
                    taken = read(value)
                except ValueError as error:
                    line = self._first_line + line_of_key(self._text, key) - 1
                    raise LineError(line, f"{key} {error}.") from error
        return taken

    def nested(self, values: dict[str, Any]) -> "Fields":
        return Fields(values, self._text, self._first_line)

    def limits(self) -> Options:
        """Take the options that cannot widen what a run may do."""
        model = self.take(text, "model")
        if model == "inherit":
            model = None
        self.take(str, *_NO_EFFECT)
        return Options(
            model=model,
            effort=self.take(lambda value: text(value).lower(), "effort"),
            denied_tools=self.take(_tools, "disallowedtools", "deniedtools") or (),
            budget_usd=self.take(_dollars, "budget", "budgetusd", "maxbudgetusd"),
            max_turns=self.take(_count, "maxturns"),
            timeout_seconds=self.take(_seconds, "timeout", "timeoutseconds"),
        )

    def options(self) -> Options:
        return replace(
            self.limits(),
            lane=self.take(text, "lane"),
            tools=self.take(_tools, "tools", "allowedtools") or (),
            check=self.take(text, "check"),
            schema=self.take(_schema, "schema", "outputschema"),
        )

    def parameters(self) -> tuple[dict[str, str], tuple[str, ...]]:
        """Return what is left as values for the prompt, and a warning for each flag. No flag reaches a harness."""
        flags = [key for key in self.rest if key.startswith("-") or bare(key) in ("tools", "allowedtools")]
        values = {key: _shown(value) for key, value in self.rest.items() if key not in flags}
        return values, tuple(f"The parameter {flag} was ignored: parameters never widen permissions." for flag in flags)

    def unknown(self) -> tuple[str, ...]:
        return tuple(f"The key {key} is unknown, and was ignored." for key in self.rest)


def text(value: Any) -> str:
    if not isinstance(value, str):
        raise ValueError("must be text")
    return value.strip()


def texts(value: Any) -> tuple[str, ...]:
    """Read a list of texts, or one text with commas."""
    if not isinstance(value, list):
        value = text(value).split(",")
    return tuple(each for each in map(text, value) if each)


def mapping(value: Any) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise ValueError("must be names with their values")
    return value


def bare(key: str) -> str:
    """Return a key without its letter case, dashes and spaces."""
    return re.sub(r"[-_ ]", "", key).lower()


def _shown(value: Any) -> str:
    if isinstance(value, str):
        return value
    return json.dumps(value, ensure_ascii=False)


def _tools(value: Any) -> tuple[str, ...]:
    spellings = {name.lower(): name for name in TOOLS}
    if not isinstance(value, list):
        value = [value]
    typed = " ".join(map(text, value))
    if typed.count("(") != typed.count(")") or "(" in _TOOL.sub("", typed):  # it would read as the whole tool
        raise ValueError("must have each pattern in brackets right after its tool, such as Bash(git *)")
    listed = _TOOL.findall(typed)
    return tuple(re.sub(r"^\w+", lambda name: spellings.get(name[0].lower(), name[0]), tool) for tool in listed)


def typed_tools(typed: str) -> tuple[str, ...]:
    """Read the tools that were typed into a form."""
    try:
        return _tools(typed)
    except ValueError as error:
        raise FieldError(f"The tools {error}.", "tools", "tools") from error


def _number(value: Any, pattern: str, example: str) -> tuple[float, str]:
    """Return a number and its unit. In `pattern`, N stands for the number and the one group for the unit."""
    found = re.fullmatch(pattern.replace("N", r"(\d{1,9}(?:\.\d+)?)"), str(value).strip().lower())
    if not found or not float(found[1]):
        raise ValueError(f"must be above zero, such as {example}")
    return float(found[1]), found[2]


def _dollars(value: Any) -> float:
    return _number(value, r"\$?N\s*(\$|usd|)", "2.50")[0]


def _count(value: Any) -> int:
    return max(int(_number(value, "N()", "20")[0]), 1)


def _seconds(value: Any) -> float:
    return read_span(str(value)) or _number(value, "N()", "90s, 30m or 1h30m")[0]


def _schema(value: Any) -> dict[str, Any]:
    import jsonschema

    try:
        if isinstance(value, str):
            value = mended(json.loads(value))
        schema = mapping(value)
        jsonschema.Draft202012Validator.check_schema(schema)
    except (json.JSONDecodeError, jsonschema.SchemaError, RecursionError, OverflowError) as error:
        raise ValueError(
            f"must be a JSON Schema, in YAML as JSON after `|`: {getattr(error, 'message', error)}"
        ) from error
    return schema
