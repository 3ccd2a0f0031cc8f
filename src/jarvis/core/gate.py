"""The one way to run an action: check the caller, check the input, run it, audit it."""

import time
from collections.abc import Awaitable, Callable, Iterable
from contextvars import ContextVar
from typing import Any, Literal

import msgspec

from jarvis.core.actions import Action, Params, actions_of
from jarvis.core.errors import ForbiddenError, JarvisError, NotFoundError
from jarvis.core.inputs import understood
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
    """Return the caller of the action that is being run."""
    return _caller.get()


class CallSubject(msgspec.Struct, frozen=True):
    """What a call was about, in words that still mean something once its ids are gone."""

    text: str
    project: str | None = None
    session: str | None = None
    title: str | None = None
    ran_in: str | None = None
    """Set when the text is a command: the folder that it was to run in."""


_described: ContextVar[list[CallSubject]] = ContextVar("described")


def describe_call(text: str, **facts: str | None) -> None:
    """Say, for the audit log, what the action that is being run is about."""
    about = CallSubject(redact(text)[:_AUDITED_CHARACTERS], **facts)
    _described.get([]).append(msgspec.structs.replace(about, title=about.title and redact(about.title)))


class Audit(msgspec.Struct, frozen=True):
    at: float
    caller: Caller
    action: str
    params: str
    outcome: str
    about: CallSubject | None = None


CallListener = Callable[[Caller, str, Any, Any], Awaitable[None]]
"""It is given the caller, the action's name, its input and its result."""

Forwarder = Callable[[Action, Params], Awaitable[Any] | None]
"""It takes over a call that is meant for another machine, and returns None for any other."""


class Gate:
    """The registry of actions, through which every call passes."""

    def __init__(self, journal: Journal, settings: SettingsFile) -> None:
        self._journal = journal
        self._settings = settings
        self._features: dict[str, object] = {}
        self._listeners: list[CallListener] = []
        self._forwarders: list[Forwarder] = []
        self.actions: dict[str, Action] = {}

    def listen(self, listener: CallListener) -> None:
        """Tell `listener` of each successful call, before the caller gets the result."""
        self._listeners.append(listener)

    def forward(self, forwarder: Forwarder) -> None:
        """Offer each call to `forwarder`, once it has passed the checks here."""
        self._forwarders.append(forwarder)

    def add(self, features: Iterable[object]) -> None:
        for feature in features:
            for declared in actions_of(type(feature)):
                self.offer(declared, feature)

    def offer(self, declared: Action, feature: object) -> None:
        self.actions[declared.name] = declared
        self._features[declared.name] = feature

    async def run(self, name: str, given: Any, caller: Caller) -> Any:
        """Run an action for a caller who is allowed to, and audit the attempt."""
        declared = self._find(name)
        outcome = "failed"
        described: list[CallSubject] = []
        outer = _described.set(described)
        try:
            reason = self.refusal(declared, caller)
            if reason:
                raise ForbiddenError(reason)
            result = await self.perform(name, given, caller)
            outcome = "ok"
            for listener in self._listeners:
                await listener(caller, name, given, result)
            return result
        except JarvisError as error:
            outcome = f"{error.code}: {error}"
            raise
        finally:
            _described.reset(outer)
            changes = bool(given) and not declared.params.only_reads
            if declared.risk == "control" or (declared.risk == "private" and (changes or outcome != "ok")):
                entry = Audit(time.time(), caller, name, _audited_input(declared, given), outcome[:_AUDITED_CHARACTERS])
                self._journal.audit(msgspec.structs.replace(entry, about=next(iter(described), None)))

    async def perform(self, name: str, given: Any, caller: Caller) -> Any:
        """Check the input and call the action, without checking the caller.

        Use it only for a call that `run` has let through, here or in the daemon that a plugin's process serves.
        """
        declared = self._find(name)
        params, _ = understood(given, declared.params, strict=False)
        outer = _caller.set(caller)
        try:
            for forwarder in self._forwarders:
                forwarded = forwarder(declared, params)
                if forwarded is not None:
                    return await forwarded
            return await declared.method(self._features[name], params)
        finally:
            _caller.reset(outer)

    def _find(self, name: str) -> Action:
        declared = self.actions.get(name)
        if not declared:
            raise NotFoundError(f"There is no action called {name!r}. GET /api/actions lists them.")
        return declared

    def refusal(self, declared: Action, caller: Caller) -> str | None:
        """Return why this caller may not call the action, or None if it may."""
        name = declared.name
        kind = caller.run.kind if caller.run else None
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


def _audited_input(declared: Action, given: Any) -> str:
    """Return a call's input as JSON, without its secrets."""
    secret_fields = ["token", *declared.params.unaudited]
    if declared.risk == "private":
        secret_fields += ["value", "audio"]  # a setting's value can be a secret of any shape
    if isinstance(given, dict):
        given = {field: value for field, value in given.items() if field not in secret_fields}
    return redact(msgspec.json.encode(given).decode())[:_AUDITED_CHARACTERS]
