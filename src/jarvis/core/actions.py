"""Actions: everything that a surface can ask for, declared once by its feature."""

import inspect
from collections.abc import Awaitable, Callable
from typing import Any, ClassVar, Literal, NamedTuple, TypeVar, get_type_hints

from msgspec import Struct

Risk = Literal["read", "control", "private"]
"""read: changes nothing. control: steers a session or changes state. private: for the user alone, always."""

Method = TypeVar("Method", bound=Callable[[Any, Any], Awaitable[Any]])


class Params(Struct, frozen=True, forbid_unknown_fields=True):
    """The base of every action's input, and the input of an action that takes nothing."""

    unaudited: ClassVar[tuple[str, ...]] = ()
    """Fields that are left out of the audit log."""
    only_reads: ClassVar[bool] = False
    """For a private action that changes nothing: only a call that fails is audited."""


class Action(NamedTuple):
    name: str
    risk: Risk
    summary: str
    params: type[Params]
    result: Any
    method: Callable[[Any, Any], Awaitable[Any]]
    roles: tuple[str, ...]
    """The kinds of run that may call it, whatever its risk."""


_declared: dict[object, tuple[str, Risk, tuple[str, ...]]] = {}


def action(name: str, risk: Risk, roles: tuple[str, ...] = ()) -> Callable[[Method], Method]:
    """Declare a method `(self, params) -> result` as an action. Its docstring is the description that users see."""

    def declare(method: Method) -> Method:
        _declared[method] = (name, risk, roles)
        return method

    return declare


def declared_names() -> set[str]:
    """Return the name of every action in the modules that this process has imported."""
    return {name for name, _, _ in _declared.values()}


def actions_of(feature: type) -> list[Action]:
    """Return the actions that a feature's class declares."""
    found = []
    for method in filter(inspect.isfunction, vars(feature).values()):
        if method in _declared:
            hints = get_type_hints(method)
            summary = " ".join((method.__doc__ or "").split())
            name, risk, roles = _declared[method]
            found.append(Action(name, risk, summary, hints["params"], hints["return"], method, roles))
    return found
