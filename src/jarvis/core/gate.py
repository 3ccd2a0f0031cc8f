"""The one way to run an action: check the caller, check the input, run it, audit it."""

import time
from collections.abc import Iterable
from typing import Any, Literal

import msgspec

from jarvis.core.actions import Action, actions_of
from jarvis.core.errors import ForbiddenError, InvalidError, JarvisError, NotFoundError
from jarvis.core.journal import Journal
from jarvis.core.redact import redact
from jarvis.core.settings import SettingsFile

_AUDITED_CHARACTERS = 2000


class Caller(msgspec.Struct, frozen=True):
    """Who asks. An agent is any process that descends from a watched session."""

    role: Literal["user", "agent"]
    via: str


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

    def add(self, features: Iterable[object]) -> None:
        for feature in features:
            for declared in actions_of(type(feature)):
                self.actions[declared.name] = declared
                self._features[declared.name] = feature

    async def run(self, name: str, given: Any, caller: Caller) -> Any:
        if not (declared := self.actions.get(name)):
            raise NotFoundError(f"There is no action called {name!r}. GET /api/actions lists them.")
        outcome = "failed"
        try:
            if caller.role == "agent":
                self._check_agent(name)
            try:
                params = msgspec.convert(given, declared.params, strict=False)
            except msgspec.ValidationError as error:
                raise InvalidError(f"Bad input for {name}: {error}") from error
            result = await declared.method(self._features[name], params)
            outcome = "ok"
            return result
        except JarvisError as error:
            outcome = f"{error.code}: {error}"
            raise
        finally:
            if declared.risk == "control" or (declared.risk == "private" and (given or outcome != "ok")):
                # A setting's value can be a secret of any shape.
                hidden = declared.risk == "private" and isinstance(given, dict)
                shown = {field: value for field, value in given.items() if field != "value"} if hidden else given
                text = redact(msgspec.json.encode(shown).decode())[:_AUDITED_CHARACTERS]
                self._journal.audit(Audit(time.time(), caller, name, text, outcome[:_AUDITED_CHARACTERS]))

    def _check_agent(self, name: str) -> None:
        risk = self.actions[name].risk
        if risk == "private":
            raise ForbiddenError(f"This call comes from inside an agent's session, and {name} is for the user alone.")
        if risk == "control" and name not in self._settings.current().agents_may:
            raise ForbiddenError(
                "This call comes from inside an agent's session, which may only read. "
                f'Run it in a terminal of your own, or add "{name}" to agents_may in {self._settings.path}.'
            )
