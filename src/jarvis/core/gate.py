"""The one way to run an action: check the caller, check the input, run it, audit it."""

import time
from collections.abc import Awaitable, Callable, Iterable
from contextvars import ContextVar
from typing import Any, Literal

import msgspec

from jarvis.core.actions import Action, Params, actions_of
from jarvis.core.errors import ForbiddenError, InvalidError, JarvisError, NotFoundError
from jarvis.core.journal import Journal
from jarvis.core.redact import redact
from jarvis.core.settings import SettingsFile

_AUDITED_CHARACTERS = 2000
_ONLY_THEIR_ROLE = ("worker", "judge", "chief")


class CallingRun(msgspec.Struct, frozen=True):
    id: str
    kind: str
    subject: str


class Caller(msgspec.Struct, frozen=True):
    """Who asks. An agent is any process that descends from a watched session or a run, or that says it is one."""

    role: Literal["user", "agent"]
    via: str
    run: CallingRun | None = None
    only: tuple[str, ...] | None = None
    """For a confined plugin: the actions that it declared."""


RunAction = Callable[[str, Any, Caller], Awaitable[Any]]
"""`Gate.run`, for a feature that calls other features' actions."""

_caller: ContextVar[Caller] = ContextVar("caller")


def current_caller() -> Caller:
    """Of the action that is being run."""
    return _caller.get()


class Audit(msgspec.Struct, frozen=True):
    at: float
    caller: Caller
    action: str
    params: str
    outcome: str


class Gate:
    def __init__(self, journal: Journal, settings: SettingsFile) -> None:
        self._journal = journal
        self._settings = settings
        self._features: dict[str, object] = {}
        self.actions: dict[str, Action] = {}
        self.elsewhere: Callable[[Action, Params], Awaitable[Any] | None] = lambda *_: None
        """Takes over a call that is for another machine, once it has passed the checks here."""
        self.watchers: list[Callable[[Caller, str, Any, Any], Awaitable[None]]] = []
        """Each is told of a call's name, input and result, before the caller is."""

    def add(self, features: Iterable[object]) -> None:
        for feature in features:
            for declared in actions_of(type(feature)):
                self.offer(declared, feature)

    def offer(self, declared: Action, feature: object) -> None:
        self.actions[declared.name] = declared
        self._features[declared.name] = feature

    async def run(self, name: str, given: Any, caller: Caller) -> Any:
        declared, outcome = self._find(name), "failed"
        try:
            if reason := self.refusal(declared, caller):
                raise ForbiddenError(reason)
            result = await self.perform(name, given, caller)
            outcome = "ok"
            for tell in self.watchers:
                await tell(caller, name, given, result)
            return result
        except JarvisError as error:
            outcome = f"{error.code}: {error}"
            raise
        finally:
            if declared.risk == "control" or (declared.risk == "private" and (given or outcome != "ok")):
                # A setting's value can be a secret of any shape.
                secret = ("token", *declared.params.unaudited, *("value", "audio") * (declared.risk == "private"))
                shown = (
                    {field: value for field, value in given.items() if field not in secret}
                    if isinstance(given, dict)
                    else given
                )
                text = redact(msgspec.json.encode(shown).decode())[:_AUDITED_CHARACTERS]
                self._journal.audit(Audit(time.time(), caller, name, text, outcome[:_AUDITED_CHARACTERS]))

    async def perform(self, name: str, given: Any, caller: Caller) -> Any:
        """Only for a call that `run` has let through, here or in the daemon that a plugin's process serves."""
        declared = self._find(name)
        try:
            params = msgspec.convert(given, declared.params, strict=False)
        except msgspec.ValidationError as error:
            raise InvalidError(f"Bad input for {name}: {error}") from error
        outer = _caller.set(caller)
        try:
            return await (self.elsewhere(declared, params) or declared.method(self._features[name], params))
        finally:
            _caller.reset(outer)

    def _find(self, name: str) -> Action:
        if not (declared := self.actions.get(name)):
            raise NotFoundError(f"There is no action called {name!r}. GET /api/actions lists them.")
        return declared

    def refusal(self, declared: Action, caller: Caller) -> str | None:
        name, kind = declared.name, caller.run and caller.run.kind
        if caller.only is not None and name not in caller.only:
            return f"{name} is not among the calls in this plugin's manifest."
        if caller.only is not None and declared.risk == "private":
            return f"{name} is for the user alone, and never for a plugin."
        if caller.role == "user" or kind in declared.roles:
            return None
        if kind in _ONLY_THEIR_ROLE:
            return f"A {kind} may not call {name}."
        if declared.risk == "private":
            return f"This call comes from inside an agent's session, and {name} is for the user alone."
        if declared.risk == "control" and kind == "assistant":  # whatever `agents_may` lets other agents do
            return f"The assistant may not call {name}. It can only propose things, for the user to confirm."
        if declared.risk == "control" and name not in self._settings.current().agents_may:
            return (
                "This call comes from inside an agent's session, which may only read. "
                f'Run it in a terminal of your own, or add "{name}" to agents_may in {self._settings.path}.'
            )
        return None
