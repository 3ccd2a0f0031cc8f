"""How the engine's workflows and steps are declared to DBOS."""

import functools
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, ParamSpec, TypeVar, get_type_hints

import msgspec
from dbos import DBOS

P = ParamSpec("P")
T = TypeVar("T")

_RECOVERIES = 1000  # each restart of the daemon is one


def workflow(work: Callable[[Any], Awaitable[object]]) -> Callable[[Any], Coroutine[Any, Any, Any]]:
    """It is started with its `job` as plain JSON, and its result is stored as such."""
    shape = get_type_hints(work)["job"]

    @functools.wraps(work)
    async def stored(given: Any) -> Any:
        return msgspec.to_builtins(await work(msgspec.convert(given, shape)))

    return DBOS.workflow(name=work.__name__, max_recovery_attempts=_RECOVERIES)(stored)


def step(work: Callable[P, Awaitable[T]]) -> Callable[P, Awaitable[T]]:
    """Its result is stored as plain JSON, under the function's name."""
    shape: type[T] = get_type_hints(work)["return"]

    @functools.wraps(work)
    async def stored(*args: P.args, **kwargs: P.kwargs) -> T:
        async def encoded() -> Any:
            return msgspec.to_builtins(await work(*args, **kwargs))

        return msgspec.convert(await DBOS.run_step_async({"name": work.__name__}, encoded), shape)

    return stored
