"""The settings that an agent, a TODO or a primitive gives its runs."""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import asdict, replace

from jarvis.core.jsonfile import mended
from jarvis.harness.runner import Job
from jarvis.harness.toolnames import TOOLS
from jarvis.runs.documents import LineError, line_of_key

_UNITS = {"": 1, "s": 1, "m": 60, "h": 3600}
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
        given = {name: value for name, value in asdict(self).items() if value}
        return replace(base, **given | {"denied_tools": (*base.denied_tools, *self.denied_tools)})

    def job(self, prompt: str, cwd: Path, **more: Any) -> Job:
        names = ("model", "effort", "tools", "denied_tools", "budget_usd", "max_turns", "schema")
        return Job(prompt=prompt, cwd=str(cwd), **{name: getattr(self, name) for name in names}, **more)


class Fields:
    """The keys of a file, in any letter case and with any dashes. What is taken leaves `rest`."""

    def __init__(self, values: dict[str, Any], text: str, first_line: int = 1) -> None:
        self.rest = dict(values)
        self._text = text
        self._first_line = first_line

    def take(self, read: Callable[[Any], Any], *names: str) -> Any:
        taken = None
        for key in [key for key in self.rest if _bare(key) in names]:
            if (value := self.rest.pop(key)) not in (None, ""):
                try:
                    taken = read(value)
                except ValueError as error:
                    line = self._first_line + line_of_key(self._text, key) - 1
                    raise LineError(line, f"{key} {error}.") from error
        return taken

    def nested(self, values: dict[str, Any]) -> "Fields":
        return Fields(values, self._text, self._first_line)

    def limits(self) -> Options:
        """All that cannot widen what a run may do."""
        model = self.take(text, "model")
        self.take(str, *_NO_EFFECT)
        return Options(
            model=None if model == "inherit" else model,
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
        """What is left: values for the prompt, and a warning for each flag. No flag reaches a harness."""
        flags = [key for key in self.rest if key.startswith("-") or _bare(key) in ("tools", "allowedtools")]
        values = {key: _shown(value) for key, value in self.rest.items() if key not in flags}
        return values, tuple(f"The parameter {flag} was ignored: parameters never widen permissions." for flag in flags)

    def unknown(self) -> tuple[str, ...]:
        return tuple(f"The key {key} is unknown, and was ignored." for key in self.rest)


def text(value: Any) -> str:
    if not isinstance(value, str):
        raise ValueError("must be text")
    return value.strip()


def texts(value: Any) -> tuple[str, ...]:
    return tuple(filter(None, map(text, value if isinstance(value, list) else text(value).split(","))))


def mapping(value: Any) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise ValueError("must be names with their values")
    return value


def _bare(key: str) -> str:
    return re.sub(r"[-_ ]", "", key).lower()


def _shown(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _tools(value: Any) -> tuple[str, ...]:
    spellings = {name.lower(): name for name in TOOLS}
    typed = " ".join(map(text, value)) if isinstance(value, list) else text(value)
    if typed.count("(") != typed.count(")") or "(" in _TOOL.sub("", typed):  # it would read as the whole tool
        raise ValueError("must have each pattern in brackets right after its tool, such as Bash(git *)")
    listed = _TOOL.findall(typed)
    return tuple(re.sub(r"^\w+", lambda name: spellings.get(name[0].lower(), name[0]), tool) for tool in listed)


def _number(value: Any, pattern: str, example: str) -> tuple[float, str]:
    found = re.fullmatch(pattern.replace("N", r"(\d{1,9}(?:\.\d+)?)"), str(value).strip().lower())
    if not found or not float(found[1]):
        raise ValueError(f"must be above zero, such as {example}")
    return float(found[1]), found[2]


def _dollars(value: Any) -> float:
    return _number(value, r"\$?N\s*(\$|usd|)", "2.50")[0]


def _count(value: Any) -> int:
    return max(int(_number(value, "N()", "20")[0]), 1)


def _seconds(value: Any) -> float:
    amount, unit = _number(value, r"N\s*(s|sec|seconds?|m|min|minutes?|h|hours?|)", "90s, 30m or 2h")
    return amount * _UNITS[unit[:1]]


def _schema(value: Any) -> dict[str, Any]:
    import jsonschema

    try:
        schema = mapping(mended(json.loads(value)) if isinstance(value, str) else value)
        jsonschema.Draft202012Validator.check_schema(schema)
    except (json.JSONDecodeError, jsonschema.SchemaError, RecursionError, OverflowError) as error:
        raise ValueError(
            f"must be a JSON Schema, in YAML as JSON after `|`: {getattr(error, 'message', error)}"
        ) from error
    return schema
