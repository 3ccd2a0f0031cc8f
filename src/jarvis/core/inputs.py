"""Checking the input of an action or a setting. What people type is understood, and a refusal says what would work."""

import ast
import copy
import os
import re
from collections.abc import Iterator
from typing import Any, NamedTuple, TypeVar

import msgspec

from jarvis.core.errors import FieldError
from jarvis.core.typed import SECONDS, read_clock, read_number, read_span

T = TypeVar("T")

_MOST_MENDS = 50
_FAULT = re.compile(r"(?P<what>.*?)(?: - at `(?:key` in `)?\$(?P<path>.*)`)?", re.DOTALL)
_STEP = re.compile(r"\.(\w+)|\[(\d+)\]|(\[\.\.\.\])")
_NOT_A_NUMBER = re.compile(r"Expected `(int|float)(?: \| null)?`, got")
_BOUND = re.compile(r"Expected `\w+`( of length)? ([<>]=?) (\S+)")
_BOUNDS = {">": "above", ">=": "at_least", "<": "below", "<=": "at_most"}
_KINDS = {"str": "text", "bool": "true or false", "array": "a list", "object": "names with their values"}
_ADVICE = {
    "required": "is needed",
    "unknown": "is not known here",
    "number": "must be a number, such as 20 or 2.5",
    "whole": "must be a whole number, such as 20",
    "span": "must be a length of time, such as 90s, 20m or 1h30m",
    "above": "must be above {}",
    "at_least": "must be {} or more",
    "below": "must be below {}",
    "at_most": "must be {} or less",
    "too_long": "is too long: the limit is {}",
    "too_short": "is too short: it needs at least {}",
    "choice": "must be one of: {}",
    "clock": "must be a time of day, such as 22:00 or 10pm",
    "path": "must be a full path, such as ~/code/shop",
    "address": "must be an address, such as {}://example.com",
    "name": "must be made of letters, digits, dots and dashes, with no spaces",
    "form": "is not in the form that it takes",
    "kind": "must be {}",
}


class _Fault(NamedTuple):
    reason: str
    detail: str = ""
    mended: Any = None
    """What the user meant, if that is clear."""


def understood(given: Any, shape: type[T], *, strict: bool) -> tuple[T, Any]:
    """Return the input as `shape`, and as plain data in which `$70`, `10pm` and the like have been rewritten."""
    for _ in range(_MOST_MENDS):
        try:
            return msgspec.convert(given, shape, strict=strict), given
        except msgspec.ValidationError as error:
            given = _mended(given, shape, error)
    raise FieldError("Too many of the values are not in the form that they take.", "", "form")


def in_words(error: msgspec.ValidationError, shape: type) -> str:
    """Return what is wrong with a value in a file, which must be written in its exact form."""
    words = str(error)
    try:
        _mended(None, shape, error)
    except FieldError as refusal:
        words = str(refusal)
    # The looser forms work only where they are typed.
    words = words.replace(_ADVICE["span"], _ADVICE["number"]).replace(" or 10pm", "").replace("as ~/", "as /")
    return f"{words.removesuffix('.')}."


def _mended(given: Any, shape: type, error: msgspec.ValidationError) -> Any:
    """Return the input with the faulty value rewritten, or raise the refusal."""
    found = _FAULT.fullmatch(str(error))
    assert found
    what = found["what"]
    steps = [name or hidden or int(index) for name, index, hidden in _STEP.findall(found["path"] or "")]
    names = [step for step in steps if isinstance(step, str) and step != "[...]"]
    named = re.match(r"Object (missing required|contains unknown) field `(.*)`", what, re.DOTALL)
    if named:
        names.append(named[2])
        fault = _Fault("required" if named[1].startswith("missing") else "unknown", named[2])
    else:
        fault = _fault_of(what, _at(given, steps), names, shape)
    if fault.mended is not None and steps and fault.mended != _at(given, steps):
        given = copy.deepcopy(given)
        _at(given, steps[:-1])[steps[-1]] = fault.mended
        return given
    field = ".".join(names)
    if fault.reason not in _ADVICE:  # a check of our own, which has its own words
        raise FieldError(what, field, fault.reason) from error
    advice = _ADVICE[fault.reason].format(fault.detail)
    subject = field or "The input"
    if field and not named and isinstance(steps[-1], int):
        subject = f"Each item of {field}"
    raise FieldError(f"{subject} {advice}.", field, fault.reason, fault.detail) from error


def _at(given: Any, steps: list[str | int]) -> Any:
    """Return the value at a path. msgspec does not say which of a dictionary's values it means, so that gives None."""
    for step in steps:
        try:
            given = given[step]
        except (LookupError, TypeError):
            return None
    return given


def _fault_of(what: str, value: Any, names: list[str], shape: type) -> _Fault:
    typed = value.strip() if isinstance(value, str) else ""
    number = _NOT_A_NUMBER.match(what)
    if number:
        return _number_fault(typed, "".join(names[-1:]), is_whole=number[1] == "int")
    bound = _BOUND.match(what)
    if bound:
        return _bound_fault(bound)
    if what.startswith("Expected `str` matching regex "):
        return _pattern_fault(ast.literal_eval(what.partition(" regex ")[2]), typed)
    if what.startswith("Invalid enum value"):
        choices = _choices(shape, names)
        meant = next((choice for choice in choices if choice.lower() == typed.lower()), None)
        if choices:
            return _Fault("choice", ", ".join(choices), meant)
        return _Fault("kind", "one of the values that it lists")
    kind = re.match(r"Expected `(\w+)", what)
    if kind and kind[1] == "object" and names:
        return _Fault("kind", _KINDS["object"] + _known_names(shape, names))
    if kind:
        return _Fault("kind", _KINDS.get(kind[1], "a value of another kind"))
    return _Fault("other")


def _number_fault(typed: str, name: str, *, is_whole: bool) -> _Fault:
    reason = "whole" if is_whole else "number"
    number = read_number(typed)
    unit = next((word for word in name.split("_") if word in SECONDS), None)
    if unit and number is None:
        seconds = read_span(typed)
        if seconds is None:
            return _Fault("span")
        number = seconds / SECONDS[unit]
    if number is not None and number.is_integer():
        return _Fault(reason, mended=int(number))
    return _Fault(reason, mended=number)


def _bound_fault(bound: re.Match[str]) -> _Fault:
    is_length, sign, limit = bound.groups()
    limit = limit.removesuffix(".0")
    if not is_length:
        return _Fault(_BOUNDS[sign], limit)
    if sign.startswith("<"):
        return _Fault("too_long", limit)
    if limit == "1":
        return _Fault("required")
    return _Fault("too_short", limit)


def _pattern_fault(pattern: str, typed: str) -> _Fault:
    """Tell what kind of text a pattern stands for by trying an example of each kind on it."""

    def takes(example: str) -> bool:
        return bool(re.search(pattern, example))

    if takes("a-name"):
        return _Fault("name", mended=typed or None)
    if takes("22:00"):
        return _Fault("clock", mended=read_clock(typed))
    if takes("/folder"):
        return _Fault("path", mended=os.path.expanduser(typed) or None)
    for scheme in ("https", "postgresql"):
        if takes(f"{scheme}://example.com"):
            if not typed or "://" in typed:
                return _Fault("address", scheme, typed or None)
            if re.match(r"(localhost|127\.0\.0\.1|\[::1\])(:|/|$)", typed) and takes("http://localhost"):
                return _Fault("address", scheme, f"http://{typed}")
            return _Fault("address", scheme, f"{scheme}://{typed}")
    return _Fault("form", mended=typed or None)


def _choices(shape: type, names: list[str]) -> list[str]:
    """Return the values that the field at this path may have."""
    from msgspec import inspect

    for kind in _kinds_at(shape, names):
        if isinstance(kind, inspect.LiteralType):
            return [str(value) for value in kind.values]
    return []


def _known_names(shape: type, names: list[str]) -> str:
    """Return the end of a sentence that shows how the object at this path is written, if its names are fixed."""
    from msgspec import inspect

    for kind in _kinds_at(shape, names):
        if isinstance(kind, inspect.DictType):
            break
        if isinstance(kind, inspect.StructType) and kind.fields:
            known = [field.encode_name for field in kind.fields]
            return f', as in {{"{known[0]}": ...}}. The names are: {", ".join(known)}'
    return ""


def _kinds_at(shape: type, names: list[str]) -> Iterator[object]:
    """Yield the type of the field at this path, and then the types inside it."""
    from msgspec import inspect

    kinds: list[inspect.Type] = [inspect.type_info(shape)]
    rest = list(names)
    while kinds:
        kind = kinds.pop()
        if not rest:
            yield kind
        if isinstance(kind, inspect.StructType) and rest:
            name = rest.pop(0)
            kinds = [field.type for field in kind.fields if field.encode_name == name]
        elif isinstance(kind, inspect.UnionType):
            kinds += kind.types
        elif isinstance(kind, inspect.Metadata):
            kinds.append(kind.type)
        elif isinstance(kind, inspect.CollectionType):
            kinds.append(kind.item_type)
        elif isinstance(kind, inspect.DictType):
            kinds.append(kind.value_type)
