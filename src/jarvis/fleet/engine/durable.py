"""How the engine's workflows and steps are declared to DBOS."""

import functools
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, ParamSpec, TypeVar, get_type_hints

import msgspec
from dbos import DBOS

P = ParamSpec("P")
T = TypeVar("T")
_Workflow = Callable[[Any], Coroutine[Any, Any, Any]]

_RECOVERIES = 1000  # each restart of the daemon is one


def workflow(stored_as: str) -> Callable[[Callable[[Any], Awaitable[object]]], _Workflow]:
    """Declare a workflow under a name that must never change. Its `job` and its result are stored as plain JSON."""

    def declare(work: Callable[[Any], Awaitable[object]]) -> _Workflow:
        shape = get_type_hints(work)["job"]

        @functools.wraps(work)
        async def stored(given: Any) -> Any:
            return msgspec.to_builtins(await work(msgspec.convert(given, shape)))

        return DBOS.workflow(name=stored_as, max_recovery_attempts=_RECOVERIES)(stored)

    return declare


def step(work: Callable[P, Awaitable[T]]) -> Callable[P, Awaitable[T]]:
    """Declare a step. Its result is stored as plain JSON under the function's name, which must never change."""
    shape: type[T] = get_type_hints(work)["return"]

    @functools.wraps(work)
    async def stored(*args: P.args, **kwargs: P.kwargs) -> T:
        async def encoded() -> Any:
            return msgspec.to_builtins(await work(*args, **kwargs))

        return msgspec.convert(await DBOS.run_step_async({"name": work.__name__}, encoded), shape)

    return stored
